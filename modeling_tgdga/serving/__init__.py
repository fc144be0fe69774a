"""The HTTP server of `tgdga serve`. It requires the `serving` extra. See docs/guides/serving.md."""
