"""Keeps every test on this machine, whatever the developer's shell points at; and `--no-skips`."""

import os

import pytest

for name in [name for name in os.environ if name.startswith(("RAY_", "AWS_"))]:
    del os.environ[name]
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["AWS_CONFIG_FILE"] = os.environ["AWS_SHARED_CREDENTIALS_FILE"] = os.devnull


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("no_skips"):
        *_, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"--no-skips forbids this. {reason}"
    return report
