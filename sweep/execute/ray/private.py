"""Starts a private Ray instance. Apply its `settings` before importing this module."""

import ray
from ray._private.node import Node

OBJECT_STORE_BYTES = 1 << 30
# Actors need none of these, which take two fifths of the start. `ray.init` has no switch for them.
IDLE_SERVICES = ("start_api_server", "start_monitor", "start_log_monitor")


def start(cpus: int, scratch: str) -> None:
    for service in IDLE_SERVICES:  # if Ray renames one, the start is only slower
        setattr(Node, service, lambda *_, **__: None)
    ray.init(
        "local",
        num_cpus=cpus,
        num_gpus=0,
        include_dashboard=False,
        log_to_driver=False,
        object_store_memory=OBJECT_STORE_BYTES,
        _temp_dir=scratch,
    )
