"""Sweeps on real Ray actors: a private instance, and a cluster whose nodes come and go."""

import json
import os
import re
import shutil
import signal
import socket
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import psutil
import pytest

import lcscore
from sweep.execute.ray.executor import LONGEST_TEMP_FOLDER
from tests.needs import OWN_NETWORK, OWN_PROCESSES, needs_ray, require, require_namespace
from tests.plugins.environment import WORDS, install, write, write_environment
from tests.sweep.execute.cluster import Cluster, free_port, in_the_relay, on_path
from tests.sweep.execute.trace import Trace
from tests.sweep.support import Trouble, assert_same_results, is_gone, lcs_sweep, stored, wait_for

pytestmark = needs_ray

ONE_ACTOR = "executor=ray", "executor.workers=1"
# Ray shows requests and waiting actors in public only through its dashboard.
REQUESTED_CPUS = """
import json
from ray.experimental.internal_kv import _internal_kv_get
print("CPUs:", len(json.loads(_internal_kv_get(b"autoscaler_resource_request"))))
"""
OTHER_JOB = """
import signal
holder = ray.remote(num_cpus=3)(type("Holder", (), {"ready": lambda self: None})).remote()
ray.get(holder.ready.remote())
print("holding", flush=True)
signal.pause()
"""
WAITING_ACTORS = "print(len(ray._private.state.actors(actor_state_name='PENDING_CREATION')))"
OTHER_NUMBERS = """
import sys
if any("default_worker" in word for word in sys.orig_argv[:2]):
    import lcscore
    lcscore.fingerprint = lambda learner: "other"
"""
OTHER_RAY = """
import sys
if "relay" in sys.orig_argv[2]:
    import ray
    ray.__version__ = "2.0.1"
"""
EXPOSED_AGENT = """
import socket, sys
if any(word.endswith("agent.py") for word in sys.orig_argv[:3]):
    exposed = socket.create_server(("0.0.0.0", 0))
"""
OWN_ENVIRONMENT = """
import gymnasium
gymnasium.register("Own-v0", "gymnasium.envs.toy_text:FrozenLakeEnv")
"""


@pytest.fixture(scope="module")
def cluster():
    cluster = Cluster()
    yield cluster
    cluster.close()


def test_private_instance_gives_the_same_numbers_and_stays_on_loopback(undisturbed, tmp_path):
    """Ray's sockets must also fit below the longest temporary folder that is used."""
    grid, expected = undisturbed
    out, trace = tmp_path / "données 实验 (a=1)", Trace(tmp_path)
    with TemporaryDirectory(prefix="t" * (LONGEST_TEMP_FOLDER - 13), dir="/tmp") as temp:
        assert len(temp) == LONGEST_TEMP_FOLDER
        lcs_sweep(
            *("run", *grid, "executor=ray", "executor.workers=3", "--out", out),
            env={"TMPDIR": temp},
            under=trace.command if shutil.which("strace") else [],
        ).finish()
        assert not os.listdir(temp)
    assert_same_results(out, expected)
    require("strace")
    trace.assert_stayed_on_loopback()


def test_a_joined_cluster_gives_the_same_numbers_and_stays_on_loopback(undisturbed, tmp_path):
    require("strace")
    (grid, expected), out, trace = undisturbed, tmp_path / "out", Trace(tmp_path)
    with closing(Cluster(under=trace.command)) as cluster:
        cluster.add_node()
        words = "run", *grid, "executor=ray", f"executor.address={cluster.address}", "--out", out
        lcs_sweep(*words, env=cluster.env, under=trace.command).finish()
    assert_same_results(out, expected)
    trace.assert_stayed_on_loopback()


def test_a_private_instance_that_listens_beyond_loopback_is_stopped(tmp_path):
    alone = require_namespace(OWN_NETWORK, "ip link set lo up")  # so nobody can reach the listener
    env, out = {"PYTHONPATH": on_path(tmp_path / "site", EXPOSED_AGENT)}, tmp_path / "out"
    family = set()
    with lcs_sweep("run", *ONE_ACTOR, "--out", out, env=env, under=alone) as driver:
        driver.wait_for(lambda: family.update(driver.family()) or "cannot start" in driver.output)
        wait_for(lambda: all(map(is_gone, family)))
        assert "listens on 0.0.0.0" in driver.finish(2)
    assert len(family) > 3
    assert stored(out) == 0


def test_only_loopback_addresses_pass_the_check():
    from sweep.execute.ray.private import is_loopback

    assert all(map(is_loopback, ["127.0.0.1", "127.0.1.1", "::1", "::ffff:127.0.0.1"]))
    others = ["0.0.0.0", "::", "::ffff:0.0.0.0", "192.0.2.1", "::ffff:192.0.2.1", "2001:db8::1"]
    assert not any(map(is_loopback, others))


def test_private_instance_wants_a_token_and_ends_with_a_killed_driver(tmp_path):
    trouble = Trouble(tmp_path, "hang")
    with trouble.launch(*ONE_ACTOR, "--out", tmp_path / "out") as driver:
        driver.wait_for(trouble.pids)
        family = driver.family()
        (gcs,) = (process for process in family if process.name() == "gcs_server")
        port = next(c.laddr.port for c in gcs.net_connections() if c.status == psutil.CONN_LISTEN)
        stranger = lcs_sweep(
            *("run", "executor=ray", f"executor.address=127.0.0.1:{port}"),
            *("--out", tmp_path / "other"),
            env={"RAY_AUTH_MODE": "disabled"},
        )
        assert "token" in stranger.finish(2)
        driver.popen.kill()
        wait_for(lambda: all(map(is_gone, family)))
    assert trouble.closed() == trouble.pids()


def test_a_private_instance_leaves_nothing_when_its_client_crashes(tmp_path):
    """Its temporary folder is too long for Ray's sockets, so it must also find another."""
    trouble, temp = Trouble(tmp_path, "hang"), tmp_path / ("t" * 120)
    temp.mkdir()
    with trouble.launch(*ONE_ACTOR, "--out", tmp_path / "out", env={"TMPDIR": str(temp)}) as driver:
        driver.wait_for(trouble.pids)
        family, (relay,) = driver.family(), driver.popen.children()
        scratch = Path(relay.cmdline()[-1])
        assert list(scratch.glob("ray/session_*"))
        relay.kill()
        assert "connection to Ray was lost" in driver.finish(1)
    wait_for(lambda: all(map(is_gone, family)))
    assert not scratch.exists()


@pytest.fixture
def impatient(tmp_path):
    """An environment in which a sweep waits for an answer for a quarter of the usual 8 s."""
    return in_the_relay(tmp_path, "cluster.ANSWER_SECONDS /= 4")


def refusal_to_join(cluster, out, env, under=()):
    env = cluster.env | {"RAY_ADDRESS": cluster.address} | env
    with lcs_sweep("run", "executor=ray", "--out", out, env=env, under=under) as driver:
        driver.wait_to_say("Joining Ray")
        start = time.monotonic()
        output = driver.finish(2)
    assert time.monotonic() - start < 15
    assert f"cannot join Ray at {env['RAY_ADDRESS']}" in output
    assert stored(out) == 0
    return output


@pytest.mark.parametrize("fault", ["closed port", "silent port", "token", "no token", "version"])
def test_a_cluster_that_cannot_be_joined_is_named_with_the_cause(
    cluster, impatient, tmp_path, fault
):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent_port = {"RAY_ADDRESS": f"127.0.0.1:{silent.getsockname()[1]}"}
        env, cause = {
            "closed port": ({"RAY_ADDRESS": f"127.0.0.1:{free_port()}"}, "Connection refused"),
            "silent port": (silent_port | impatient, "no answer from a Ray head in 2 s"),
            "token": ({"RAY_AUTH_TOKEN": "wrong"}, "token"),
            "no token": ({"RAY_AUTH_MODE": "disabled"}, "token"),
            "version": ({"PYTHONPATH": on_path(tmp_path / "site", OTHER_RAY)}, "Ray: 2.0.1"),
        }[fault]
        assert cause in refusal_to_join(cluster, tmp_path / "out", env)


def test_a_web_server_is_not_taken_for_a_head(cluster, tmp_path):
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        env = {"RAY_ADDRESS": f"127.0.0.1:{server.server_port}"}
        assert "is no Ray head" in refusal_to_join(cluster, tmp_path / "out", env)


@pytest.fixture
def elsewhere(cluster):
    """As on another machine, a command sees neither the cluster's processes nor its files."""
    return require_namespace(OWN_PROCESSES, f"mount -t tmpfs tmpfs {cluster.folder}/ray")


def test_a_machine_outside_the_cluster_is_told_so(cluster, elsewhere, impatient, tmp_path):
    assert "is no node" in refusal_to_join(cluster, tmp_path / "out", impatient, elsewhere)


def test_auto_is_refused_where_no_ray_runs_or_one_has_crashed(
    cluster, elsewhere, impatient, tmp_path
):
    env, out = {"RAY_ADDRESS": "auto", "RAY_TMPDIR": str(tmp_path)}, tmp_path / "out"
    assert "Could not find any running Ray" in refusal_to_join(cluster, out, env, elsewhere)
    (tmp_path / "ray").mkdir(exist_ok=True)
    (tmp_path / "ray/ray_current_cluster").write_text(f"127.0.0.1:{free_port()}")
    assert "gave no answer" in refusal_to_join(cluster, out, env | impatient, elsewhere)


def test_actors_follow_the_cluster_and_nothing_is_lost(cluster, tmp_path):
    trouble, out = Trouble(tmp_path, "hang", seeds=3), tmp_path / "out"
    words = "executor=ray", f"executor.address={cluster.address}", "--out", out
    env = cluster.env | in_the_relay(tmp_path, "pool.PATIENCE_SECONDS = 0.5")
    with trouble.launch(*words, env=env) as driver:
        driver.wait_to_say("Waiting for the cluster: it has no CPUs")
        assert "CPUs: 1" in cluster.python(REQUESTED_CPUS)

        first = cluster.add_node()
        (actor,) = driver.wait_for(trouble.pids)
        assert "py_modules_files" in (trouble.folder / f"pid-{actor}").read_text()
        os.kill(actor, signal.SIGKILL)

        odd = cluster.add_node(on_path(tmp_path / "site", OTHER_NUMBERS))
        second = cluster.add_node()
        driver.wait_to_say("its fingerprint run of xcs gives other numbers")
        for node in (first, second):
            driver.wait_for(lambda node=node: trouble.pids() & {p.pid for p in node.family()})
        assert not trouble.pids() & {process.pid for process in odd.family()}

        first.kill()
        trouble.end()
        driver.finish()
    assert "CPUs: 0" in cluster.python(REQUESTED_CPUS)
    trouble.launch("executor.workers=1", "--out", tmp_path / "calm").finish()
    assert_same_results(out, tmp_path / "calm")
    odd.kill()
    second.kill()


def test_runs_that_raise_crash_or_hang_fail_alone(cluster, tmp_path):
    trouble, out = Trouble(tmp_path, "raise", "crash", "hang"), tmp_path / "out"
    words = "executor=ray", "executor.address=auto", "executor.time_limit=2", "--out", out
    with cluster.add_node(cpus=2):
        output = trouble.launch(*words, env=cluster.env).finish(1)
    for cause in ("lake is dry", "its worker died 3 times", "limit of 2 s, and was killed"):
        assert output.count(cause) == 1
    assert "needs a higher executor.time_limit" in output
    assert stored(out) == Trouble.ORDINARY
    assert len(pd.read_parquet(out / "failures")) == 3


def terminate_at_every_moment(driver):
    """`ray job stop` signals each process of a job. The relay may already be saying goodbye."""
    (relay,) = psutil.Process(driver.popen.pid).children()
    driver.popen.terminate()
    with suppress(psutil.NoSuchProcess):
        while not is_gone(relay):
            relay.terminate()
            time.sleep(0.001)


def test_a_sweep_queues_for_no_busy_cpus_and_frees_the_cluster_however_it_ends(cluster, tmp_path):
    trouble = Trouble(tmp_path, "hang", seeds=9)
    words = "executor=ray", f"executor.address={cluster.address}", "--out", tmp_path / "out"
    wait_for(lambda: "CPU" not in cluster.python("print(ray.cluster_resources())"))
    with cluster.add_node(cpus=4), cluster.driver(OTHER_JOB) as other_job:
        other_job.wait_to_say("holding")
        for ending in ("ctrl-c", "ray job stop", "kill -9"):
            earlier = trouble.pids()
            with lcs_sweep("run", trouble.study, *words, env=cluster.env) as driver:
                (pid,) = driver.wait_for(lambda earlier=earlier: trouble.pids() - earlier)
                family = [psutil.Process(pid), *driver.family()]
                if ending == "ctrl-c":
                    assert int(cluster.python(WAITING_ACTORS).split()[-1]) <= 1
                    driver.popen.send_signal(signal.SIGINT)
                elif ending == "ray job stop":
                    terminate_at_every_moment(driver)
                else:
                    driver.popen.kill()
                wait_for(lambda family=family: all(map(is_gone, family)))
                driver.finish(-9 if ending == "kill -9" else 130)
            assert "CPUs: 0" in cluster.python(REQUESTED_CPUS), ending


def test_a_node_compiles_once_and_a_silent_head_ends_the_sweep_with_its_work_kept(
    cluster, tmp_path
):
    words = "algorithm=q_learning", "seeds=1000000", "save_curves=false", "executor=ray"
    patch = in_the_relay(tmp_path, "cluster.HEAD_SECONDS = 5")
    env, out = cluster.env | patch | {"RAY_ADDRESS": cluster.address}, tmp_path / "out"
    lcscore.compile_learner("q_learning")
    every_tick = "from sweep import progress; progress.LINE_SECONDS = 0"
    with (
        cluster.add_node(cpus=2, LCS_SWEEP_CACHE=str(tmp_path / "cache")),
        lcs_sweep("run", *words, "--out", out, env=env, before=every_tick) as driver,
    ):
        driver.wait_to_say("2 workers")
        driver.wait_for(lambda: stored(out))
        with cluster.head_frozen():
            output = driver.finish(1)
    assert output.count("Compiling q_learning") == 1
    assert list((tmp_path / "cache").glob("*/" + "?" * 24)), "the node kept no kernel"
    assert f"lost Ray at {cluster.address}: its head has not answered" in output
    assert len(pd.read_parquet(out / "runs")) == stored(out)


def test_a_jobs_own_modules_reach_the_workers_beside_ours(cluster, tmp_path):
    package = tmp_path / "lakes"
    package.mkdir()
    (package / "__init__.py").write_text(OWN_ENVIRONMENT)
    # What `ray job submit` tells its entry point. Only the driver has the package on its path.
    job = {"runtime_env": {"py_modules": [str(package)]}, "metadata": {}}
    env = {"RAY_JOB_CONFIG_JSON_ENV_VAR": json.dumps(job), "PYTHONPATH": tmp_path}
    words = "problem=gymnasium", "env=lakes:Own-v0", "trials=5", "max_steps=2", "executor=ray"
    env |= cluster.env | {"RAY_ADDRESS": cluster.address}
    with cluster.add_node():
        lcs_sweep("run", *words, "--out", tmp_path / "out", env=env).finish()
    assert stored(tmp_path / "out") == 1


def test_code_and_data_reach_a_node_unless_it_has_another_version(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_environment(
        "np.loadtxt('pay.txt') * PAY", "import numpy as np, tool\nfrom pay import PAY"
    )
    write("pay.py", "PAY = 2"), write("pay.txt", "3")
    for version in "12":
        install(tmp_path / version, "tool", version)
    # Once the driver has read the files, they are gone.
    forget = "import os, sweep.launch as m; start = m.Launch.start_workers\n"
    forget += "m.Launch.start_workers = lambda *a: [*map(os.remove, NAMES), start(*a)][-1]\n"
    forget += "NAMES = 'paying.py', 'pay.py', 'pay.txt'"
    env = cluster.env | {"RAY_ADDRESS": cluster.address}
    older, same = (env | {"PYTHONPATH": tmp_path / version} for version in "12")
    words = "run", *WORDS, "executor=ray", "--out", "out"
    with cluster.add_node(tmp_path / "2"):
        refusal = lcs_sweep(*words, env=older, cwd=".").finish(1)
        lcs_sweep(*words, env=same, cwd=".", before=forget).finish()
    assert "needs tool==1, but version 2 is installed" in refusal
    assert list(pd.read_parquet("out/runs")["final_performance"]) == [6]


def test_a_node_without_a_package_is_named_and_nothing_runs(cluster, tmp_path):
    without_numba = on_path(tmp_path / "site", "import sys; sys.modules['numba'] = None")
    arguments = ["executor=ray", f"executor.address={cluster.address}", "--out", tmp_path / "out"]
    wait_for(lambda: "CPU" not in cluster.python("print(ray.cluster_resources())"))
    with cluster.add_node(without_numba):
        output = lcs_sweep("run", *arguments, env=cluster.env).finish(1)
    assert re.search("no node can be used: .*numba", output)
