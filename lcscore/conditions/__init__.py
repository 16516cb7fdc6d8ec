"""The two kinds of conditions, `Ternary` and `Intervals`, and the indexes that match them fast."""
