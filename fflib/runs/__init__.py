"""A run or a sweep of a recipe, and their files."""
