"""The kinds of conditions, such as `Ternary` and `Intervals`, and the indexes that match them."""
