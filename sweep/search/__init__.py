"""Sweeps that steer themselves. A search reads stored runs, and submits more plans."""
