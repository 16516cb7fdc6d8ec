"""The relay process: it connects to Ray, and then carries the driver's messages to the actors."""

import os
import pickle
import shutil
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NoReturn

import psutil

from sweep.execute.child import listen
from sweep.execute.ray import connect

LONGEST_TEMP_FOLDER = 30  # Ray's sockets go below it, and a socket's path has at most 107 bytes
ORPHAN_SECONDS = 8.0
HANGUP = None

Inbox = SimpleQueue[bytes | Callable[[], None] | None]


def main() -> None:
    inbox: Inbox = SimpleQueue()
    joined = threading.Event()  # then we owe the cluster a goodbye
    temp = tempfile.gettempdir()
    scratch = tempfile.mkdtemp(
        "", "lcs", temp if len(os.fsencode(temp)) <= LONGEST_TEMP_FOLDER else "/tmp"
    )

    def leave(status: int = 0) -> NoReturn:
        """Our descendants are the private instance, which has nothing worth a slow shutdown."""
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(status)

    def on_hangup() -> None:
        if joined.is_set():
            inbox.put(HANGUP)
            time.sleep(ORPHAN_SECONDS)  # the main thread may be stuck in Ray
        leave()

    def give_up(cause: str) -> NoReturn:
        action = "start Ray" if address == "local" else f"join Ray at {address}"
        with suppress(ConnectionError):
            driver.send(f"cannot {action}: {cause}")
        leave()

    driver = listen(inbox.put, on_hangup)
    if not isinstance(first := inbox.get(), bytes):
        leave()
    address, cpus = pickle.loads(first)
    home = str(Path.home()) if address == "local" else None
    try:
        if address == "local":
            connect.start_private(cpus, scratch)
        else:
            connect.join(address, give_up)
            joined.set()
    except Exception as error:
        give_up(str(error).strip())
    try:
        _serve(driver, inbox, home)
    except Exception:
        traceback.print_exc()
        leave(1)
    leave()


def _serve(driver: Connection, inbox: Inbox, home: str | None) -> None:
    import ray

    from sweep.execute.ray.pool import ActorPool, NoUsableNodeError

    pool = ActorPool(inbox.put, home)
    looked = time.monotonic()
    try:
        driver.send("")  # no refusal
        while True:
            with suppress(Empty):
                item = inbox.get(timeout=1)
                if item is HANGUP:
                    break
                if isinstance(item, bytes):
                    method, *arguments = pickle.loads(item)
                    getattr(pool, method)(*arguments)
                else:
                    item()
            if time.monotonic() - looked > 1:
                pool.look_after()
                looked = time.monotonic()
            if pool.events and (inbox.empty() or len(pool.events) >= 16):
                driver.send(pool.events)
                pool.events = []
    except NoUsableNodeError as error:
        driver.send(str(error))
    except ConnectionError:
        pass  # the driver is gone
    pool.close()
    ray.shutdown()
