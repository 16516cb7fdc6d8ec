"""Starts a private Ray instance. Apply its `settings` before importing this module."""

from contextlib import suppress
from ipaddress import ip_address

import psutil
import ray

OBJECT_STORE_BYTES = 1 << 30


def start(cpus: int) -> None:
    ray.init(
        "local",
        num_cpus=cpus,
        num_gpus=0,
        include_dashboard=False,
        log_to_driver=False,
        object_store_memory=OBJECT_STORE_BYTES,
    )
    # A later Ray may ignore the setting that keeps it to loopback.
    if exposed := [address for address in _listening() if not is_loopback(address)]:
        raise RuntimeError(
            f"Ray {ray.__version__} listens on {exposed[0]}, where other machines could reach it, "
            "so it was stopped. Install another release of Ray, or use executor=local"
        )


def is_loopback(address: str) -> bool:
    return ip_address(address.removeprefix("::ffff:")).is_loopback  # IPv4 on an IPv6 socket


def _listening() -> list[str]:
    """The addresses at which we and our descendants, the instance, wait for TCP or UDP."""
    relay = psutil.Process()
    addresses = []
    for process in relay, *relay.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            addresses += [c.laddr.ip for c in process.net_connections() if c.laddr and not c.raddr]
    return addresses
