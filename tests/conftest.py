"""Keeps every test on this machine, whatever the developer's shell points at."""

import os

for name in [name for name in os.environ if name.startswith(("RAY_", "AWS_"))]:
    del os.environ[name]
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
