"""The one node of a private instance."""

from typing import Any

from ray._private.node import Node
from ray._private.parameter import RayParams

OBJECT_STORE_BYTES = 1 << 30


class BareHead(Node):
    """What `ray.init("local")` starts, less an autoscaler, a log monitor and an API server.

    Actors need none of the three, which take two fifths of the start. `ray.init` cannot omit them.
    """

    def __init__(self, cpus: int, folder: str) -> None:
        parameters = RayParams(
            num_cpus=cpus,
            num_gpus=0,
            object_store_memory=OBJECT_STORE_BYTES,
            temp_dir=folder,
            include_dashboard=False,
            include_log_monitor=False,
            no_monitor=True,
            dashboard_agent_listen_port=0,  # any, since another instance may have the usual one
        )
        super().__init__(parameters, head=True, shutdown_at_exit=False)

    def start_api_server(self, **_: Any) -> None:
        pass
