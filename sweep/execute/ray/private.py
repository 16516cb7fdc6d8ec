"""Starts a private Ray instance. Apply its `settings` before importing this module."""

from typing import Any

import ray
from ray._private.node import Node
from ray._private.parameter import RayParams

OBJECT_STORE_BYTES = 1 << 30


class _NodeWithoutApi(Node):
    def start_api_server(self, **_: Any) -> None:
        pass


def start(cpus: int, scratch: str) -> None:
    """As `ray.init("local")`, less the autoscaler, log monitor and API server that it insists on.

    Actors need none of the three, which take two fifths of the start.
    """
    parameters = RayParams(
        num_cpus=cpus,
        num_gpus=0,
        object_store_memory=OBJECT_STORE_BYTES,
        temp_dir=scratch,
        include_dashboard=False,
        include_log_monitor=False,  # type: ignore[arg-type]
        no_monitor=True,
        dashboard_agent_listen_port=0,  # any, since another instance may have the usual one
    )
    head = _NodeWithoutApi(parameters, head=True, shutdown_at_exit=False)
    ray.init(head.address, log_to_driver=False)
