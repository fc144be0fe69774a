"""String algorithms, without I/O or torch."""
