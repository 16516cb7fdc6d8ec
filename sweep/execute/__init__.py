"""Does a plan's runs: one scheduler, and executors that only start workers and carry messages."""
