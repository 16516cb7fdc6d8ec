import pytest

import lcscore
from tests.sweep.conftest import cli  # noqa: F401


@pytest.fixture(autouse=True)
def forget_plugins():
    with lcscore.using_plugins([]):
        yield
