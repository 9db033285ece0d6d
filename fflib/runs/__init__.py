"""A run of a recipe, and its files: models and checkpoints."""
