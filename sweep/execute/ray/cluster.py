"""Joins a cluster, and watches its head. Apply its `settings` before importing this module."""

import json
import os
import re
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import ray
from ray.exceptions import RayError

from sweep.execute.child import HASH_SEED

PACKAGES = [str(Path(__file__).parents[3] / name) for name in ("sweep", "lcscore")]
JOB_CONFIG = "RAY_JOB_CONFIG_JSON_ENV_VAR"
ANSWER_SECONDS = 8.0
HEAD_SECONDS = 45.0  # under the minute after which Ray ends a process that cannot reconnect
HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
HEADS_ANSWERS = (b"\x00", b"\x15", b"")  # how a frame begins; under TLS, an alert or a hang-up

GiveUp = Callable[[str], None]


def join(address: str, refused: GiveUp, lost: GiveUp) -> None:
    """Join, and ship our two packages. If the head is silent, a thread calls back with a cause."""
    if "://" in address:
        raise ConnectionError(
            "give the head's own HOST:PORT (port 6379 as a rule), on a machine of the cluster. "
            "From elsewhere, use `ray job submit`"
        )
    if address == "auto":
        shut_out = f"the Ray that last ran on this machine gave no answer in {ANSWER_SECONDS:g} s"
    else:
        silence = f"no answer from a Ray head in {ANSWER_SECONDS:g} s. Is {address} its address?"
        with _deadline(ANSWER_SECONDS, refused, silence):
            _knock(address)
        shut_out = (
            f"Ray found no node here in {ANSWER_SECONDS:g} s, so this machine is no node of that "
            f"cluster. Run the command on one, add this machine with `ray start --address={address}"
            " --num-cpus=0`, or use `ray job submit`"
        )
    threading.Thread(target=_watch, args=(refused, shut_out, lost), daemon=True).start()
    runtime_env = {
        "py_modules": PACKAGES + _jobs_modules(),
        "env_vars": {"PYTHONHASHSEED": str(HASH_SEED)},
    }
    try:
        ray.init(address, log_to_driver=False, runtime_env=runtime_env)
    except ConnectionError as error:
        # Ray hides the cause, such as a wrong token, behind this error and below a traceback.
        cause = str(error.__context__ or error)
        raise ConnectionError(re.split(r"(?m)^[\w.]+Error: ", cause)[-1]) from None


def _jobs_modules() -> list[str]:
    """Those of the Ray job that we are in, if any. Ray would replace its list with ours."""
    job = json.loads(os.environ.get(JOB_CONFIG, "{}"))
    return (job.get("runtime_env") or {}).get("py_modules") or []


def _knock(address: str) -> None:
    """Return once a gRPC server answers. Ray itself would retry any other port for minutes."""
    target = urlsplit(f"//{address}")
    if not (target.hostname and target.port):
        raise ValueError("an address is HOST:PORT, or auto")
    with socket.create_connection((target.hostname, target.port)) as head:
        head.sendall(HTTP2_GREETING)
        with suppress(ConnectionResetError):
            if head.recv(1) not in HEADS_ANSWERS:
                raise ConnectionError("what answers there is no Ray head (port 6379 as a rule)")


def _watch(refused: GiveUp, shut_out: str, lost: GiveUp) -> None:
    # `ray.init` would look for our node for a minute. Once it has found it, `ray.nodes` works,
    # so the upload of our code, which comes later and may be slow, is under no deadline.
    with _deadline(ANSWER_SECONDS, refused, shut_out):
        _hear_from_head()
    # Ray notices a connection that closes, but not a head that loses its power or network.
    while True:
        time.sleep(HEAD_SECONDS / 5)
        with _deadline(HEAD_SECONDS, lost, f"its head has not answered for {HEAD_SECONDS:g} s"):
            _hear_from_head()


def _hear_from_head() -> None:
    while True:
        with suppress(RayError):
            ray.nodes()
            return
        time.sleep(0.2)


@contextmanager
def _deadline(seconds: float, give_up: GiveUp, cause: str) -> Iterator[None]:
    timer = threading.Timer(seconds, give_up, [cause])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
