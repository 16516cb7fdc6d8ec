"""The trial loop, its records and the check of the greedy policy."""
