"""Locations show no secrets, and a colleague's folder runs no code unasked."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pyarrow as pa
import pytest

import sweep
from sweep.errors import InputError
from sweep.store import StoreReader
from sweep.store.folder import check_location
from tests.sweep.store.filling import fill
from tests.sweep.support import TABLES

pytestmark = pytest.mark.usefixtures("runs_in_process")

RELEASE = Path(__file__).with_name("release-0.1.1")


@pytest.mark.parametrize(
    "uri",
    [
        "s3://KEY:hunter2@bucket/x",
        "s3://KEY:abc/hunter2@bucket/x",
        "s3://KEY:a?b#c hunter2@bucket/x",
        "s3://KEY%3Ahunter2%40bucket/x",
        "s3://AKIAIOSFODNN7EXAMPLE/hunter2@bucket/x",
        "s3://KEY:hunter2/bucket/x",
        "s3:/KEY:hunter2@bucket/x",
        " S3A://KEY:hunter2@bucket/x",
        "s3://bucket/x?access_key=KEY&secret_key=hunter2",
        "s3://bucket/x?endpoint_override=http://KEY:hunter2@127.0.0.1:9",
        "s3://bucket/x?sk=hunter2",
        "https://KEY:hunter2@127.0.0.1/bucket",
    ],
)
def test_credentials_in_a_location_are_refused_unseen(s3, cli, tmp_path, uri):
    for words in (["run", "--out"], ["run", "--dry-run", "--out"], ["status"], ["report"]):
        assert "hunter2" not in cli(*words, uri, status=2)
    for place in (uri, Path(uri)):
        for attempt in (sweep.load, lambda place: sweep.run(out=place)):
            with pytest.raises(InputError) as caught:
                attempt(place)
            assert "hunter2" not in str(caught.value)
    assert not list(tmp_path.iterdir())


def test_credentials_in_the_wrong_place_are_not_repeated(s3, cli, monkeypatch):
    uri = "s3://KEY:abc/hunter2@bucket/x"
    for words in ([uri], ["run", uri], ["run", f"out={uri}"], ["run", f"--output={uri}"]):
        assert "hunter2" not in cli(*words, status=2)
    for words, values in [([f"out={uri}"], {}), ([], {"problem": "table", "path": uri})]:
        with pytest.raises(InputError, match="must hold no credentials"):
            sweep.run(*words, **values)
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://KEY:hunter2@127.0.0.1:9")
    assert "hunter2" not in cli("status", s3, status=2)


def test_manifests_neither_keep_nor_show_credentials(tmp_path):
    uri = "s3://bucket/x?endpoint_override=KEY:hunter2@127.0.0.1:9"
    manifest = {"study": "", "command": f"run --out '{uri}'", "started": "", "versions": {}}
    with sweep.store.StoreWriter(tmp_path, print) as store:
        store.record_launch(manifest | {"config": {"notes": [uri]}}, store.run_ids())
    (path,) = tmp_path.glob("manifests/*.json")
    assert "hunter2" not in path.read_text()
    path.write_text(json.dumps(manifest))  # as 0.1.1 would have
    assert "hunter2" not in str(StoreReader(tmp_path).manifests())


@pytest.mark.parametrize(
    "uri",
    ["s3://bucket/me@lab/12:30", "s3://b/keys?endpoint_override=127.0.0.1:9000&scheme=http", "a@b"],
)
def test_ordinary_locations_are_not_taken_for_credentials(uri):
    assert not sweep.wording.has_credentials(uri)
    check_location(uri)


def test_a_missing_bucket_is_named(s3, cli):
    assert "s3://absent/a" in cli("run", "--out", "s3://absent/a", status=2)


@pytest.fixture
def abroad(s3, s3_endpoint, monkeypatch):
    """Puts the bucket in eu-west-1: a request signed for another region gets AWS's 301."""

    class Gate(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        names_region = True

        def answer(self):
            if "/eu-west-1/s3/" in self.headers["Authorization"]:
                self.send_response(200 if "list-type" in self.path else 404)
            else:
                self.send_response(301)
                if self.names_region:
                    self.send_header("x-amz-bucket-region", "eu-west-1")
            body = b"<ListBucketResult/>" if "list-type" in self.path else b""
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_HEAD = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Gate) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_REGION", "us-east-1")
        yield Gate
        server.shutdown()


def test_a_bucket_in_another_region_is_found_or_the_fix_is_named(abroad, cli):
    assert StoreReader.exists("s3://bucket/a") is False
    abroad.names_region = False
    assert "Set AWS_REGION" in cli("status", "s3://bucket/a", status=2)
    assert StoreReader.exists("s3://bucket/a?region=eu-west-1") is False


def tampered(folder, **values):
    """Store a Gymnasium run with these values, and return its id."""
    store = StoreReader(RELEASE)
    run = next(row for row in store.table("runs").to_pylist() if row["env"])
    tables = {table: store.table(table, run_ids=[run["run_id"]]) for table in TABLES}
    fill(folder, [tables | {"runs": pa.Table.from_pylist([run | values], tables["runs"].schema)}])
    return run["run_id"]


def test_a_stored_module_needs_allow_code_and_is_never_taken_from_this_machine(
    tmp_path, cli, monkeypatch
):
    (tmp_path / "their_module.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    run = tampered(tmp_path / "theirs", env="their_module:Theirs-v0")
    assert "--allow-code" in cli("rerun", "theirs", run, status=2)
    for words in (["status"], ["report"], ["rules", run]):
        cli(words[0], "theirs", *words[1:])
    assert "their_module" not in sys.modules
    assert "core version" in cli("rerun", "theirs", run, "--allow-code", status=2)
    assert "their_module" not in sys.modules


def test_stored_options_reach_an_unknown_environment_only_with_allow_code(tmp_path, cli):
    run = tampered(tmp_path / "theirs", env="Ant-v5", env_options="xml_file:model.xml")
    assert "--allow-code" in cli("rerun", "theirs", run, status=2)


@pytest.mark.parametrize("name", ["../problem/mux6", "${oc.env:HOME}", "of_a_later_release"])
def test_a_stored_name_never_reaches_hydra(tmp_path, cli, name):
    run = tampered(tmp_path / "theirs", algorithm=name)
    assert "has no algorithm" in cli("rerun", "theirs", run, status=2)
