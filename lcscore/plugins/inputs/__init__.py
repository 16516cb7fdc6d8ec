"""Keeps a user's code to the inputs that its runs' ids cover.

Before a run, `data_files`, `flow` and `packages` find what the code reads, and `unseeded` refuses
generators without a seed. The run then goes on in `isolation`: among `copies` of those files, under
a `guard` that refuses any other.
"""
