"""The public functions, one for each command. Each loads torch only if it needs a model."""
