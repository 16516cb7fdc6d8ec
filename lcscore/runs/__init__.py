"""A learner on a problem: the trial loop, its records, and checkpoints. Start at trials.py."""
