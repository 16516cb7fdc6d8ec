"""The code in the manual runs as printed."""

import re
import shlex
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import sweep
from sweep import plots
from sweep.cli.main import main
from tests.sweep.analysis.test_latex import compiled

pytestmark = pytest.mark.usefixtures("runs_in_process")

DOCS = Path(__file__).parents[3] / "docs"


def code(page, language):
    text = (DOCS / page).read_text(encoding="utf-8")
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE))


def test_from_a_folder_of_tables_to_a_paper(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    saving, analysing = code("paper.md", "python").split("import sweep\n")
    exec(saving, {})
    Path("paper.yaml").write_text(code("paper.md", "yaml"))
    launch, report = (shlex.split(line)[1:] for line in code("paper.md", "sh").splitlines())
    assert main([*launch, "trials=500", "folds=2", "save_curves=false"]) == main(report) == 0
    page = Path("results/paper/report.html").read_text()
    assert page.index("Across 3 tasks") < page.index("<td>forest") < page.index("<h2>cancer")
    exec(analysing, {"sweep": sweep})
    assert "too few tasks" in capsys.readouterr().out
    compiled(tmp_path, code("paper.md", "latex"))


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


def test_the_examples_across_tasks(run):
    grid = "problem=mux3,mux6 algorithm=xcs,ucs mu=0.02,0.1 seeds=2 trials=2000"
    names = {"results": run(*grid.split()), "plots": plots}
    ranks, ranges, figure = (eval(line, names) for line in code("across.md", "python").splitlines())
    assert (ranks["tasks"].tolist(), len(ranges), len(figure.axes)) == ([2, 2], 2, 2)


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
