"""The parts that hold a learner's rules, and that draw from them and update them quickly.

A part keeps only its own state. Its methods are given the learner, because the types of the rules
and of their conditions are the learner's, and a plugin may replace them.
"""
