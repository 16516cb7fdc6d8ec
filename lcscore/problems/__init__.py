"""The problems. Each module declares its parameters and a `Family`."""
