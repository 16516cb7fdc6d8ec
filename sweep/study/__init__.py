"""A study file and command-line overrides, composed into one checked `Study`."""
