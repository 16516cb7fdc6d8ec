import re
from pathlib import Path


def test_the_library_page_runs(capsys):
    page = (Path(__file__).parents[2] / "docs" / "library.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert "[220.0, 218.0, 180.0, 162.0]" in capsys.readouterr().out
