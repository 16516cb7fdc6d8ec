import re
import sys
import urllib.request
from uuid import uuid4

import pytest

from tests.sweep.support import Process, results_of


@pytest.fixture(scope="session")
def results():
    """The tables of twenty small runs, run by run."""
    return results_of("trials=100", "seeds=20")


@pytest.fixture(scope="session")
def s3_endpoint():
    # In a process of its own: Arrow holds the GIL while a new client waits for others' requests.
    with Process([sys.executable, "-um", "moto.server", "-H", "127.0.0.1", "-p", "0"]) as server:
        endpoint = server.wait_for(lambda: re.search(r"(http://127.0.0.1:\d+)\D", server.output))[1]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.open(urllib.request.Request(f"{endpoint}/bucket", method="PUT")).close()
        yield endpoint


@pytest.fixture
def s3(s3_endpoint, monkeypatch):
    """A new prefix on a local S3 server."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_endpoint)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "testing")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "testing")
    return f"s3://bucket/{uuid4().hex} 实验 (a=1)"


@pytest.fixture(params=["local", "s3"])
def out(request, tmp_path):
    return request.getfixturevalue("s3") if request.param == "s3" else str(tmp_path / "out")
