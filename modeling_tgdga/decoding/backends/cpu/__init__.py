"""The CPU back end: int8 linear layers, reusable cache buffers and worker threads."""
