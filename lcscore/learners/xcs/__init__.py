"""XCS, the accuracy-based classifier system: its formulas, their update, and its cycle."""
