"""A user's own learners, problems and Gymnasium environments.

`source` reads the code without running it, `importer` runs it, and `registry` makes its classes
known by name. `inputs` keeps it to the files and packages that its runs' ids cover. The other
modules catch its mistakes, and name the line that made them.
"""
