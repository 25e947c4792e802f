"""What a light field is for. Each function takes any light field, and loads torch only if it needs a model."""
