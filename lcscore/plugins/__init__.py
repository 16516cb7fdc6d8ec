"""A user's own learners and problems: their source, its import, its checks, and their names."""
