"""The relay process: it connects to Ray, and then carries the driver's messages to the actors."""

import os
import pickle
import shutil
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NoReturn

import psutil

from sweep.execute.child import listen
from sweep.execute.ray import settings

ORPHAN_SECONDS = 8.0
HANGUP = None

Inbox = SimpleQueue[bytes | Callable[[], None] | None]


def main() -> None:
    inbox: Inbox = SimpleQueue()
    joined = threading.Event()  # then we owe the cluster, or its actors, a goodbye
    terminated: SimpleQueue[None] = SimpleQueue()  # safe in a signal handler, unlike an Event
    speaking = threading.Lock()
    scratch = sys.argv[2]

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

    def tell(message: object) -> None:
        with speaking:
            driver.send(message)

    def give_up(what: str, cause: str) -> NoReturn:
        with suppress(ConnectionError):
            tell(f"{what}: {cause}")
        leave()

    def on_sigterm() -> None:
        terminated.get()
        on_hangup()

    threading.Thread(target=on_sigterm, daemon=True).start()
    driver = listen(inbox.put, on_hangup)
    if not isinstance(first := inbox.get(), bytes):
        leave()
    address, cpus = pickle.loads(first)
    is_private = address == "local"
    home = str(Path.home()) if is_private else None
    refused = partial(
        give_up, "cannot start Ray" if is_private else f"cannot join Ray at {address}"
    )
    try:
        if is_private:
            settings.for_private_instance(scratch)
            from sweep.execute.ray import private

            private.start(cpus)
        else:
            settings.for_cluster()
            from sweep.execute.ray import cluster

            cluster.join(address, refused, partial(give_up, f"lost Ray at {address}"))
        joined.set()
    except Exception as error:
        refused(str(error).strip())
    # `ray job stop` signals us as well as the driver. Ray's own handler would raise SystemExit,
    # perhaps in the middle of the goodbye that takes back our request for CPUs.
    signal.signal(signal.SIGTERM, lambda *_: terminated.put(None))
    try:
        _serve(tell, inbox, home)
    except Exception:
        traceback.print_exc()
        leave(1)
    leave()


def _serve(tell: Callable[[object], None], inbox: Inbox, home: str | None) -> None:
    import ray

    from sweep.execute.ray.pool import ActorPool, NoUsableNodeError

    pool = ActorPool(inbox.put, home)
    looked = time.monotonic()
    try:
        tell("")  # no refusal
        # The setup is a message of its own, which stays pickled: it may hold a large table.
        if not isinstance(setup := inbox.get(), bytes):
            return
        pool.configure(setup)
        del setup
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
                tell(pool.events)
                pool.events = []
    except NoUsableNodeError as error:
        tell(str(error))
    except ConnectionError:
        pass  # the driver is gone
    finally:
        pool.close()
        if home is None:  # a private instance is simply killed
            ray.shutdown()
