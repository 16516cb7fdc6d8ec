"""XCS, the accuracy-based classifier system."""
