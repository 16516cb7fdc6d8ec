"""Gymnasium environments as problems: making one, surveying it, and encoding what it shows."""
