"""Keeps a user's code to the inputs that its runs' ids cover.

Before a run, `data_files` and `packages` find what the code reads, helped by `flow` and `patterns`,
and `unseeded` refuses what else would vary. The run then goes on in `isolation`: among `copies` of
those files and with its modules' `plain_names`, under a `guard` that refuses any other file.
"""
