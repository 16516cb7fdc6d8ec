"""Keeps a user's code to the inputs that its runs' ids cover.

Before a run, `data_files` (with `flow`) and `packages` find what the code reads, and `unseeded`
refuses what else would vary. The run then takes place in `isolation`: among `copies` of those
files, and under a `guard` that refuses any other file.
"""
