"""Saving a run between two trials, and going on from there in any process."""

from lcscore.checkpoint.state import Standing, can_save, restore, save, standing

__all__ = ["Standing", "can_save", "restore", "save", "standing"]
