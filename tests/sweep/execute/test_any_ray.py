"""What lets us allow any recent Ray. None of these tests starts one."""

import ast
import re
import socket
import sys
from contextlib import ExitStack

import pytest

from tests.needs import require
from tests.sweep.execute.test_surroundings import ray_requirement
from tests.sweep.execute.trace import Trace
from tests.sweep.support import ROOT, Process

CONTACTS = """
import sys
from socket import *
refused, first, second = [("127.0.0.1", int(port)) for port in sys.argv[1:]]
assert socket().connect_ex(refused)
socket(type=SOCK_DGRAM).sendto(b"?", first)
socket(type=SOCK_DGRAM).sendmsg([b"?"], [], 0, second)
create_server(("127.0.0.2", 0))
"""


def private_names(source):
    """Those that it imports from Ray, reaches from such an import, or passes as keywords."""
    nodes, used, roots = list(ast.walk(ast.parse(source))), [], set()
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                path = ".".join(filter(None, [getattr(node, "module", None), alias.name]))
                if path.partition(".")[0] == "ray":
                    used.append(path)
                    roots.add(alias.asname or alias.name.partition(".")[0])
    for node in nodes:
        if isinstance(node, ast.Attribute | ast.Call) and ast.unparse(node).startswith(
            tuple(root + mark for root in roots for mark in ".(")
        ):
            is_call = isinstance(node, ast.Call)
            used += [word.arg or "" for word in node.keywords] if is_call else [node.attr]
    return {name for name in used if re.search(r"(^|\.)_(?!_version__)", name)}


def test_the_product_uses_no_private_name_of_ray():
    files = [*ROOT.glob("sweep/**/*.py"), *ROOT.glob("lcscore/**/*.py")]
    assert ROOT / "sweep/execute/ray/pool.py" in files
    assert not {name for file in files for name in private_names(file.read_text())}


@pytest.mark.parametrize(
    "source",
    [
        "import ray._raylet",
        "from ray._private.node import Node",
        "from ray.experimental.internal_kv import _internal_kv_get as get",
        "import ray as r; r.get_runtime_context()._worker",
        "from ray import init; init(_temp_dir='a')",
    ],
)
def test_a_private_name_would_be_found(source):
    assert private_names(source)


def test_the_oldest_ray_that_is_allowed_is_the_one_that_is_tested():
    (bound,) = ray_requirement().specifier
    assert bound.operator == ">="
    assert f"\nOLDEST_RAY := {bound.version}.0\n" in (ROOT / "Makefile").read_text()


def test_a_trace_sees_failed_connections_datagrams_and_listeners(tmp_path):
    require("strace")
    trace = Trace(tmp_path)
    with ExitStack() as stack:
        kinds = socket.SOCK_STREAM, socket.SOCK_DGRAM, socket.SOCK_DGRAM
        ours = [stack.enter_context(socket.socket(type=kind)) for kind in kinds]
        for one in ours:
            one.bind(("127.0.0.1", 0))
        addresses = [one.getsockname() for one in ours]
        ports = [port for _, port in addresses]
        Process([*trace.command, sys.executable, "-c", CONTACTS, *ports]).finish()
    assert trace.contacted() == set(addresses)
    assert trace.listening() == {"127.0.0.2"}
    with pytest.raises(AssertionError, match=r"127\.0\.0\.2"):
        trace.assert_stayed_on_loopback()
