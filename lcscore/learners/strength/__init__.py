"""Strength-based classifier systems: the bucket brigades."""
