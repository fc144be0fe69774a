"""Device-specific implementations of the operations that the fast path needs."""
