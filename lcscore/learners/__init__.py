"""The learning systems. Each is a class, built up in layers whose methods a variant may replace.

The sources that their docstrings cite are listed in docs/learners.md.
"""
