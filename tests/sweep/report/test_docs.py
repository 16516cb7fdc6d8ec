"""The code in the manual runs as printed."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

import sweep
from sweep import plots
from sweep.cli.main import main

pytestmark = pytest.mark.usefixtures("runs_in_process")

DOCS = Path(__file__).parents[3] / "docs"


def code(page, language):
    text = (DOCS / page).read_text(encoding="utf-8")
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE))


def test_from_a_results_folder_to_a_paper(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(shlex.split(code("paper.md", "bash"))[1:]) == 0
    exec(code("paper.md", "python"), {})
    assert pd.read_csv("table.csv")["Against the best"].iloc[[0, 3]].tolist() == ["best", "worse"]
    assert sweep.load("results/paper-confirm").runs["seed"].min() == 30


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    grid = ["beta=0.1,0.2", "mu=0.02,0.1", "seeds=3", "trials=2000", "executor.workers=1"]
    return sweep.run(*grid, out=tmp_path_factory.mktemp("docs"), quiet=True)


@pytest.mark.parametrize("page", ["analysis.md", "report.md"])
def test_each_example_gives_a_frame_or_a_figure(page, results):
    examples = [line for line in code(page, "python").splitlines() if "results." in line]
    assert len(examples) > 5
    for example in examples:
        answer = eval(example, {"results": results, "plots": plots})
        assert answer.axes[0].has_data() if isinstance(answer, Figure) else len(answer)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    for page in [*DOCS.parent.glob("*.md"), *DOCS.glob("*.md")]:
        text = page.read_text(encoding="utf-8")
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {file}#{anchor}"


def test_a_labs_configs_work_as_printed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in re.findall(
        r"# (lab/\S+)\n(.*?)(?=# lab/|defaults: \[mux20)", code("configs.md", "yaml"), re.S
    ):
        Path(name).parent.mkdir(parents=True), Path(name).write_text(text)
    for line in code("configs.md", "sh").splitlines():
        assert main(shlex.split(line, comments=True)[1:]) == 0
    runs = sweep.load("results/lab").runs.query("algorithm == 'small_xcs'")
    assert (
        runs[["problem", "population_size", "trials"]].values.tolist()
        == [["short_mux", 200, 500]] * 2
    )
