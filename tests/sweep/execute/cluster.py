"""A real Ray cluster on loopback, each node under a process of its own."""

import re
import secrets
import shutil
import socket
import sys
import tempfile
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

from packaging.version import Version

import lcscore
from tests.needs import require
from tests.sweep.support import ENVIRONMENTS, ROOT, Process

# What `ray.cluster_utils` does. No public name will do: it keeps all nodes under one process, and
# `ray start` adds no node to a cluster that is kept to loopback.
NODE = """
import signal
from ray._private.node import Node
from ray._private.parameter import RayParams
any_port = dict(min_worker_port=0, max_worker_port=0, dashboard_agent_listen_port=0)
small = dict(num_gpus=0, object_store_memory=200 << 20, include_dashboard=False)
node = Node(RayParams(**any_port, **small, **{parameters}), head={head})
print(node.node_id, "node is up", flush=True)
signal.pause()
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Cluster:
    """A head without CPUs. Its nodes are not told where our code is."""

    def __init__(self, under=()):
        require("bash")  # by which Ray starts a worker that is sent code
        self.folder = Path(tempfile.mkdtemp(prefix="lcs", dir="/tmp"))  # short, for Ray's sockets
        # With this file in HOME and these variables, Ray stays on this machine.
        (self.folder / "ray_bootstrap_config.yaml").write_text("{}")
        self.env = {
            "HOME": str(self.folder),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "",  # or the head would report that reports are off
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(16),
            "RAY_TMPDIR": str(self.folder),
            "LCS_SWEEP_CACHE": str(lcscore.cache_folder().parent),
        }
        port = free_port()
        self.address = f"127.0.0.1:{port}"
        self._nodes, self._under = [], under
        head = self._start(gcs_server_port=port, num_cpus=0)
        if Version(metadata.version("ray")) < Version("2.54"):
            self.env["HEAD_NODE_ID"] = re.search(r"(\w+) node is up", head.output)[1]
            self.env["RAY_RUNTIME_ENV_HOOK"] = "tests.sweep.execute.on_the_head.hook"

    def add_node(self, first_on_path=None, cpus=1, **env):
        return self._start(first_on_path, env, gcs_address=self.address, num_cpus=cpus)

    @contextmanager
    def head_frozen(self):
        """Its connections stay open and say nothing, as when a machine loses its power."""
        (gcs,) = (process for process in self._nodes[0].family() if process.name() == "gcs_server")
        gcs.suspend()
        try:
            yield
        finally:
            gcs.resume()

    def driver(self, code):
        join = f"ray.init('{self.address}', logging_level='ERROR', log_to_driver=False)"
        program = f"import ray; {join}\n{code}"
        return Process([sys.executable, "-c", program], self.env | {"PYTHONPATH": ROOT})

    def python(self, code):
        """What some code prints as a driver on the cluster."""
        return self.driver(code).finish()

    def close(self):
        for node in reversed(self._nodes):
            node.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _start(self, first_on_path=None, own_env=None, **parameters):
        env = {
            **self.env,
            **(own_env or {}),
            "PYTHONPATH": ":".join(map(str, filter(None, [first_on_path, ENVIRONMENTS]))),
            "RAY_health_check_period_ms": "500",  # notice a lost node sooner
        }
        code = NODE.format(parameters=parameters, head="gcs_address" not in parameters)
        node = Process([*self._under, sys.executable, "-c", code], env, cwd=self.folder)
        self._nodes.append(node)
        node.wait_to_say("node is up")
        return node
