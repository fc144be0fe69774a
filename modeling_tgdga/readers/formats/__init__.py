"""One module for each input format. `registry` lists them."""
