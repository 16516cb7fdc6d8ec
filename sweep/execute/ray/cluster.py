"""Joins a cluster, and watches its head. Apply its `settings` before importing this module."""

import json
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import ray
from ray._private import services
from ray._raylet import GcsClient  # type: ignore[attr-defined]
from ray.exceptions import RpcError

from sweep.execute.child import HASH_SEED

PACKAGES = [str(Path(__file__).parents[3] / name) for name in ("sweep", "lcscore")]
JOB_CONFIG = "RAY_JOB_CONFIG_JSON_ENV_VAR"
ANSWER_SECONDS = 8.0
OWN_NODE_SECONDS = 5  # Ray would look for a minute
HEAD_SECONDS = 45.0  # under the minute after which Ray ends a process that cannot reconnect

GiveUp = Callable[[str], None]


def join(address: str, refused: GiveUp, lost: GiveUp) -> None:
    """Join, and ship our two packages. If the head is silent, a thread calls back with a cause."""
    if "://" in address:
        raise ConnectionError(
            "give the head's own HOST:PORT (port 6379 as a rule), on a machine of the cluster. "
            "From elsewhere, use `ray job submit`"
        )
    address = services.get_ray_address_from_environment(address, None)
    silence = f"no answer from a Ray head in {ANSWER_SECONDS:g} s. Is {address} its address?"
    with _deadline(ANSWER_SECONDS, refused, silence):
        _knock(address)
        head = GcsClient(address=address)  # fails at once on a wrong token
    threading.Thread(target=_watch, args=(head, lost), daemon=True).start()
    try:
        services.get_node_to_connect_for_driver(head, timeout_seconds=OWN_NODE_SECONDS)
    except RuntimeError as error:
        if "No node info found" not in str(error):
            raise
        raise ConnectionError(
            "this machine is no node of that cluster. Run the command on one, add this machine "
            f"with `ray start --address={address} --num-cpus=0`, or use `ray job submit`"
        ) from None
    runtime_env = {
        "py_modules": PACKAGES + _jobs_modules(),
        "env_vars": {"PYTHONHASHSEED": str(HASH_SEED)},
    }
    ray.init(address, log_to_driver=False, runtime_env=runtime_env)


def _jobs_modules() -> list[str]:
    """Those of the Ray job that we are in, if any. Ray would replace its list with ours."""
    job = json.loads(os.environ.get(JOB_CONFIG, "{}"))
    return (job.get("runtime_env") or {}).get("py_modules") or []


def _knock(address: str) -> None:
    """Ray itself would retry a closed port for minutes."""
    target = urlsplit(f"//{address}")
    if not (target.hostname and target.port):
        raise ValueError("an address is HOST:PORT, or auto")
    socket.create_connection((target.hostname, target.port)).close()


def _watch(head: GcsClient, lost: GiveUp) -> None:
    """Ray notices a connection that closes, but not a head that loses its power or network."""
    while True:
        with _deadline(HEAD_SECONDS, lost, f"its head has not answered for {HEAD_SECONDS:g} s"):
            while not _answers(head):
                time.sleep(1)
        time.sleep(HEAD_SECONDS / 5)


def _answers(head: GcsClient) -> bool:
    try:
        head.check_alive([])
    except RpcError:
        return False
    return True


@contextmanager
def _deadline(seconds: float, give_up: GiveUp, cause: str) -> Iterator[None]:
    timer = threading.Timer(seconds, give_up, [cause])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
