import pytest

from sweep import waiting as module
from sweep.waiting import counted, waiting
from tests.sweep.support import wait_for


def test_a_long_wait_shows_its_steps(capsys, monkeypatch):
    monkeypatch.setattr(module, "PATIENCE", 0)
    monkeypatch.setattr(module, "LINE_SECONDS", 0.01)
    with waiting("Writing"), waiting("Drawing"):
        for number in counted(range(3), "task"):
            if number == 2:
                wait_for(lambda: "Writing · drawing · 2/3 tasks" in capsys.readouterr().err)


def test_a_short_one_shows_nothing_even_if_it_fails(capsys, monkeypatch):
    monkeypatch.setattr(module, "PATIENCE", 1000)
    with pytest.raises(KeyError), waiting("Writing"):
        raise KeyError
    assert capsys.readouterr() == ("", "")
