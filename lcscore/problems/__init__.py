"""The problems. Each family is a class, whose kernels a learner reaches by their addresses."""
