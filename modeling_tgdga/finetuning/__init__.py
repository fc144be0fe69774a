"""Training from a recipe: preprocessing, augmentation, the Trainer and the run directory."""
