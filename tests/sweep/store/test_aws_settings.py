"""A bucket is sought where the user's AWS settings say, and nowhere else."""

import shutil

import botocore.session
import pytest

from sweep.store.aws_settings import endpoint_and_region
from tests.needs import require
from tests.sweep.execute.trace import Trace
from tests.sweep.support import lcs_sweep, stored

CONFIG = """
[default]
endpoint_url = http://127.0.0.1:1
region = eu-west-1

# A comment.
[profile lab]
services = own
endpoint_url = http://127.0.0.1:2
region = eu-west-2

[profile "my lab"]
services = other
endpoint_url = http://127.0.0.1:3/%20

[profile ignoring]
endpoint_url = http://127.0.0.1:4
ignore_configured_endpoint_urls = True

[profile plain]
region = eu-west-3
s3 =
  max_concurrent_requests = 2

[services own]
sts =
  endpoint_url = http://127.0.0.1:5
s3 =
  endpoint_url = http://127.0.0.1:6

[services other]
sts =
  endpoint_url = http://127.0.0.1:7
"""
CREDENTIALS = "[keys]\nendpoint_url = http://127.0.0.1:8\n[plain]\nregion = eu-north-1"


@pytest.fixture
def aws(tmp_path, monkeypatch):
    """The folder `.aws` in a home of the test's own."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("AWS_CONFIG_FILE")
    monkeypatch.delenv("AWS_SHARED_CREDENTIALS_FILE")
    (folder := tmp_path / ".aws").mkdir()
    (folder / "config").write_text(CONFIG)
    (folder / "credentials").write_text(CREDENTIALS)
    return folder


@pytest.mark.parametrize("profile", [None, "default", "lab", "my lab", "ignoring", "plain", "keys"])
@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"AWS_ENDPOINT_URL": "http://127.0.0.1:10", "AWS_DEFAULT_REGION": "us-west-1"},
        {"AWS_ENDPOINT_URL": "http://127.0.0.1:10", "AWS_ENDPOINT_URL_S3": "http://127.0.0.1:11"},
        {"AWS_ENDPOINT_URL": "http://127.0.0.1:10", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "true"},
        {"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false"},
        {"AWS_DEFAULT_PROFILE": "lab"},
    ],
)
def test_the_precedence_is_that_of_the_aws_clis_library(aws, monkeypatch, profile, variables):
    for name, value in (variables | ({"AWS_PROFILE": profile} if profile else {})).items():
        monkeypatch.setenv(name, value)
    session = botocore.session.Session()
    unused = session.create_client("s3", aws_access_key_id="a", aws_secret_access_key="b")
    endpoint = None if unused.meta.endpoint_url.endswith(".com") else unused.meta.endpoint_url
    assert endpoint_and_region() == (endpoint, session.get_config_variable("region"))


def test_another_file_and_the_older_way_to_name_an_endpoint(aws, monkeypatch):
    (aws / "other").write_text("[profile default]\ns3 =\n  endpoint_url = http://127.0.0.1:9")
    monkeypatch.setenv("AWS_CONFIG_FILE", "~/.aws/other")
    assert endpoint_and_region() == ("http://127.0.0.1:9", None)
    shutil.rmtree(aws)
    assert endpoint_and_region() == (None, None)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("[profile other]", "profile lab does not exist"),
        ("[profile lab]\nservices = gone", "needs a section [services gone]"),
        ("[profile lab]\nhunter2", "config is not a valid file"),
        ("[profile lab]\nendpoint_url = http://KEY:hunter2@127.0.0.1:9", "holds credentials"),
    ],
)
def test_faulty_settings_are_refused_and_not_repeated(aws, s3, cli, monkeypatch, config, cause):
    if "services" in config or "endpoint_url" in config:
        monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setenv("AWS_PROFILE", "lab")
    (aws / "config").write_text(config)
    output = cli("status", s3, status=2)
    assert cause in output and "hunter2" not in output


def test_a_sweep_contacts_only_its_profiles_endpoint(s3, s3_endpoint, tmp_path, monkeypatch):
    require("strace")
    (config := tmp_path / "config").write_text(f"[profile lab]\nendpoint_url = {s3_endpoint}")
    trace = Trace(tmp_path)
    with monkeypatch.context() as patch:
        patch.delenv("AWS_ENDPOINT_URL")
        patch.setenv("AWS_CONFIG_FILE", str(config))
        patch.setenv("AWS_PROFILE", "lab")
        assert endpoint_and_region()[0] == s3_endpoint  # before anything could go elsewhere
        lcs_sweep("run", "trials=5", "--out", s3, under=trace.command).finish()
    assert trace.contacted() == {("127.0.0.1", int(s3_endpoint.rpartition(":")[2]))}
    assert stored(s3) == 1
