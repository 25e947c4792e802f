"""Recipes, lessons and the one loop that trains every model."""
