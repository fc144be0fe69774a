"""Stream the rows of datasets, and resolve their columns."""
