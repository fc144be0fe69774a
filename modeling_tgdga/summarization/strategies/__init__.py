"""One strategy per input type: which generations an input needs, and how they form its result."""
