"""UCS, the supervised classifier system: its formulas, their update, and its cycle."""
