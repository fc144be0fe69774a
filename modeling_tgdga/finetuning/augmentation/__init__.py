"""Random changes to training examples, and synthetic examples."""
