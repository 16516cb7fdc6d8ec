"""Ray's settings, which it reads from the environment once, as it is imported."""

import os
import secrets
from pathlib import Path

ALWAYS = {
    # Ray then never finds its IP by aiming a socket at a public address, on Linux too. A private
    # instance takes loopback, and a driver on a cluster takes the address of its node.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_AUTO_CONNECT": "0",  # no call before `ray.init` may start an instance of its own
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_OVERRIDE_JOB_RUNTIME_ENV": "1",  # or Ray refuses our `py_modules` beside a job's own
}
CLUSTER = {
    "RAY_NUM_REDIS_GET_RETRIES": "3",  # older releases would try a wrong token for 20 s
}
PRIVATE = {
    "RAY_AUTH_MODE": "token",
    "RAY_USAGE_STATS_REPORT_URL": "",  # some heads report even that their reports are off
    "RAY_worker_niceness": "0",  # at Ray's 15, any other program starves the workers
    # Only a dashboard would read these.
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_event_stats": "0",
}


def for_cluster() -> None:
    _apply(CLUSTER)


def for_private_instance(scratch: str) -> None:
    """It listens on loopback only, wants a token that only we know, and contacts no other host."""
    # With this file in HOME, Ray does not ask the clouds' metadata services where it is.
    Path(scratch, "ray_bootstrap_config.yaml").write_text("{}")
    token = secrets.token_hex(32)
    _apply(PRIVATE | {"HOME": scratch, "RAY_TMPDIR": scratch, "RAY_AUTH_TOKEN": token})


def _apply(settings: dict[str, str]) -> None:
    os.environ.update(ALWAYS | settings)
    os.environ.pop("RAY_ADDRESS", None)  # Ray would prefer it to the address that we were given
