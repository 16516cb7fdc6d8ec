"""Starts a private Ray instance, or joins a cluster. It runs in the relay, before `import ray`."""

import os
import secrets
import socket
import threading
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

PACKAGES = [str(Path(__file__).parents[3] / name) for name in ("sweep", "lcscore")]
ANSWER_SECONDS = 8.0
LOOPBACK_ONLY = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"  # "0" has that effect on Linux too
ALWAYS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
PRIVATE = {
    LOOPBACK_ONLY: "0",
    "RAY_AUTH_MODE": "token",
    "RAY_worker_niceness": "0",  # at Ray's 15, any other program starves the workers
    # Only a dashboard would read these.
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_event_stats": "0",
}


def start_private(cpus: int, scratch: str) -> None:
    """It listens on loopback only, wants a token that only we know, and contacts no other host."""
    # With this file in HOME, Ray does not ask the clouds' metadata services where it is.
    Path(scratch, "ray_bootstrap_config.yaml").write_text("{}")
    os.environ.pop("RAY_ADDRESS", None)
    os.environ.update(ALWAYS | PRIVATE, HOME=scratch, RAY_TMPDIR=scratch)
    os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
    import ray

    from sweep.execute.ray.head import BareHead

    ray.init(BareHead(cpus, scratch).address, log_to_driver=False)


def join(address: str, give_up: Callable[[str], None]) -> None:
    """Join, and ship our two packages. `give_up` is called from a thread if no Ray answers."""
    os.environ.update(ALWAYS)
    os.environ.pop("RAY_ADDRESS", None)  # Ray would prefer it to the address that we were given
    if address.startswith(("127.", "localhost:")):
        os.environ.setdefault(LOOPBACK_ONLY, "0")
    import ray
    from ray._private.services import get_ray_address_from_environment
    from ray._raylet import GcsClient  # type: ignore[attr-defined]

    if "://" in address:
        raise ConnectionError(
            "give the head's own HOST:PORT (port 6379 as a rule), on a machine of the cluster. "
            "From elsewhere, use `ray job submit`"
        )
    address = get_ray_address_from_environment(address, None)
    silence = f"no answer from a Ray head in {ANSWER_SECONDS:g} s. Is {address} its address?"
    timer = threading.Timer(ANSWER_SECONDS, give_up, [silence])
    timer.start()
    try:
        _knock(address)
        GcsClient(address=address)  # fails at once on a wrong token
    finally:
        timer.cancel()
    ray.init(address, log_to_driver=False, runtime_env={"py_modules": PACKAGES})


def _knock(address: str) -> None:
    """Ray itself would retry a closed port for minutes."""
    target = urlsplit(f"//{address}")
    if not (target.hostname and target.port):
        raise ValueError("an address is HOST:PORT, or auto")
    socket.create_connection((target.hostname, target.port)).close()
