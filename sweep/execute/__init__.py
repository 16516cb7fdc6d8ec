"""Does a plan's runs: one scheduler, and executors that only start workers and carry messages.

The `scheduler` takes batches from the `backlog`, and an executor (`local` or `ray`) hands each to
a `worker`, which sends back its `rows`. `protocol` defines their messages.
"""
