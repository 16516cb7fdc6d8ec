"""Real sweeps' reports, in a real browser."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

import sweep
from sweep.analysis.groups import parameters
from sweep.report import markup, write_report
from sweep.report import page as report_page

pytestmark = pytest.mark.usefixtures("runs_in_process")

AWKWARD = "=<img src=x onerror=alert(1)> $a_$ '\"é"


@pytest.fixture
def visit(browser):
    """Open a report, and afterwards require that it had no error and fetched nothing."""
    page = browser.new_page()
    problems = []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda r: r.url.endswith("/report.html") or problems.append(r.url))

    def open_report(results):
        page.goto(Path(write_report(results)).resolve().as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        return page

    yield open_report
    page.close()
    assert problems == []


def column(page, heading, within="article table"):
    table = page.locator(within).first
    position = table.locator("th").all_text_contents().index(heading) + 1
    cells = table.locator(f"tr:visible td:nth-child({position})")
    return cells.evaluate_all("cells => cells.map(cell => cell.firstChild?.data ?? '')")


def figures(page):
    return page.locator("img").evaluate_all("images => images.map(image => image.alt)")


def test_a_grid_has_every_part_and_its_table_sorts(run, visit):
    grid = ["theta=2,5,20,100,1000", "mu=0.01,0.05,0.1,0.2", "seeds=12", "trials=2000"]
    results = run(*grid)
    page, ranking = visit(results), results.ranking()
    finding = page.locator(".finding").inner_text()
    assert ranking["cell"][0] in finding
    assert "flatters" in finding
    assert "theta explains" in finding
    assert "theta=2 (low end)" in finding
    assert figures(page) == [
        "The best cells",
        "Time against rule count",
        "Learning curves",
        "Rule count",
        "Time to converge",
        "The classic plot",
        "theta and mu",
        "Importance",
        "One parameter at a time",
    ]
    assert f"lcs-sweep {sweep.__version__}" in page.locator("summary").inner_text()

    def sort_by(heading):
        page.locator("article table").first.get_by_text(heading, exact=True).click()
        return column(page, heading)

    assert sort_by("theta") == ["2"] * 4 + ["5"] * 4 + ["20"] * 4 + ["100"] * 4
    assert sort_by("theta")[0] == "1000"  # from a row that was hidden
    page.get_by_text("Show all 20 rows").click()
    times = list(map(markup.whole, ranking["ert"]))
    assert times[-1] == "∞"
    assert (sort_by("ERT"), sort_by("ERT")) == (times, times[::-1])

    with page.expect_download() as download:
        page.locator("article").get_by_text("Download CSV").first.click()
    assert pd.read_csv(download.value.path())["ert"].tolist() == pytest.approx(
        ranking["ert"].tolist()
    )


def test_dragging_and_the_keyboard_select_cells_in_the_plot_and_the_table(run, visit):
    results = run("theta=2,3,5,1000", "mu=0.05,0.1", "seeds=4", "trials=4000")
    page = visit(results)
    box = page.locator(".explorer")

    def selected():
        cells = sorted(zip(column(page, "theta"), column(page, "mu"), strict=True))
        assert box.locator("polyline:not(.out)").count() == len(cells)
        assert box.get_by_role("status").inner_text() == f"{len(cells)} of 8 cells selected"
        return cells

    def drag(axis, start, stop):
        line = box.locator(f"[data-axis={axis}] line")
        box.locator("svg").scroll_into_view_if_needed()
        x, y, _, height = line.bounding_box().values()
        page.mouse.move(x, y + (1 - start) * height)
        page.mouse.down()
        page.mouse.move(x, y + (1 - stop) * height, steps=3)
        page.mouse.up()

    drag("theta", 0.8, 0.2)
    assert selected() == [(theta, mu) for theta in "35" for mu in ("0.05", "0.1")]
    box.locator("th").get_by_text("ERT").click()
    drag("mu", 0.6, 1.1)
    assert selected() == [("3", "0.1"), ("5", "0.1")]

    box.get_by_role("slider", name="least theta").focus()
    page.keyboard.press("ArrowUp")
    assert selected() == [("5", "0.1")]
    page.keyboard.press("Tab")
    page.keyboard.press("End")
    assert selected() == [("1000", "0.1"), ("5", "0.1")]
    assert page.locator(":focus").get_attribute("aria-valuetext") == "1000"
    page.keyboard.press("Escape")
    assert len(selected()) == 4

    box.get_by_text("Select the safe ranges").click()
    assert {theta for theta, _ in selected()} == {"2", "3", "5"}
    box.get_by_text("Select all").click()
    assert len(selected()) == 8


def test_a_large_report_holds_a_spread_of_cells_and_links_to_them_all(run, visit, monkeypatch):
    monkeypatch.setattr(report_page, "MOST_ROWS", 20)
    monkeypatch.setattr(markup, "MOST_EMBEDDED", 10_000)
    results = run("mu=range(0.01,0.31,0.002)", "problem=mux3", "trials=200", "window=50", "seeds=1")
    folder = Path(results.store.location)
    write_report(results.where("mu > 0.1"))
    page = visit(results)
    page.locator(".explorer").get_by_text("Show all 20 rows").click()
    assert column(page, "#")[:3] + column(page, "#")[-1:] == ["1", "2", "3", "150"]
    (file,) = (folder / "report-tables").iterdir()  # that of the first report is gone
    assert folder / page.locator(".explorer a").get_attribute("href") == file
    assert pd.read_csv(file)["rank"].tolist() == list(range(1, 151))
    assert "and 50 more" in page.locator("details").text_content()
    file.write_text("edited")
    write_report(results.where("mu > 0.1"))
    assert file.read_text() == "edited"


def test_mixed_algorithms_with_one_seed_and_nothing_converged(run, visit):
    grid = ["algorithm=xcs,bucket_brigade", "beta=0.1,0.2", "seeds=1", "trials=100", "window=50"]
    page = visit(run(*grid))
    finding = page.locator(".finding").inner_text()
    assert "No run converged within 100 trials" in finding
    assert "too few seeds" in finding
    assert sorted(column(page, "beta")) == ["", "0.1", "0.2"]
    assert page.locator(".rules").count() == 2


def test_budgets_are_reported_apart_even_without_curves_or_rules(run, visit):
    page = visit(run("trials=100,200", "seeds=2", "save_curves=false", "save_population=false"))
    assert column(page, "task", "table") == ["mux6 trials=100", "mux6 trials=200"]
    assert page.locator(".finding dt").all_text_contents().count("Only cell") == 2
    assert "no curves" in page.inner_text("body")


def test_failures_and_missing_runs_are_told(run, visit):
    results = run("trials=100000000", "record_every=100000", "seeds=1", "executor.time_limit=0.01")
    page = visit(results)
    assert "1 run failed" in page.locator(".caution").inner_text()
    assert "No run has finished" in page.inner_text("body")
    assert results.failures["error"].item() in page.locator(".failures").text_content()


def test_the_rerun_command_repeats_the_best_cell_on_fresh_seeds(run, visit, tmp_path):
    """Awkward text has to survive the page, the shell and Hydra on the way."""
    data = tmp_path / f"{AWKWARD}, a=1.csv"
    data.write_text("a,b,class\n" + "0,0,x\n0,1,y\n1,0,y\n1,1,x\n" * 20)
    study = tmp_path / "study.yaml"
    fixed = {"problem": "table", "path": str(data), "trials": 200, "mam": False, "seed": [1, 20]}
    grid = {"beta": [0.1 + 0.2, 1e-7], "selection": ["tournament"]}
    study.write_text(yaml.safe_dump({"description": AWKWARD, **fixed, "grid": grid}))
    results = run(study, folder=AWKWARD)
    page = visit(results)
    assert page.locator("header p").first.text_content() == AWKWARD
    assert "no target" in page.locator(".finding").inner_text()

    page.locator(".command").click()  # which selects it all
    command = page.evaluate("getSelection().toString()")
    script = command.replace("lcs-sweep", shlex.join([sys.executable, "-m", "sweep"]), 1)
    environment = {**os.environ, "PYTHONPATH": str(Path(sweep.__file__).parents[1])}
    subprocess.run(script, shell=True, check=True, cwd=tmp_path, env=environment)
    best, fresh = results.top(1).runs, sweep.load(tmp_path / f"{AWKWARD}-confirm").runs
    settings = ["algorithm", "problem", "core_version", "input_digest", *parameters(best)]
    settings.remove("path")  # which the report shortens; the digest shows that it is the same file
    pd.testing.assert_frame_equal(fresh[settings].drop_duplicates(), best[settings].head(1))
    assert fresh["seed"].tolist() == list(range(21, 51))
