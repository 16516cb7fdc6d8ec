import urllib.request
from uuid import uuid4

import pytest
from moto.server import ThreadedMotoServer

from tests.sweep.support import results_of


@pytest.fixture(scope="session")
def results():
    """The tables of twenty small runs, run by run."""
    return results_of("trials=100", "seeds=20")


@pytest.fixture(scope="session")
def s3_endpoint():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    direct.open(urllib.request.Request(f"{endpoint}/bucket", method="PUT")).close()
    yield endpoint
    server.stop()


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
