"""A report goes to people who must not learn who made it, and a folder comes from anyone."""

import base64
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import sweep
from sweep.report import render_report
from sweep.report.paths import Shortener

pytestmark = pytest.mark.usefixtures("runs_in_process")


def all_text(page):
    """With the CSV files and figures that the page holds."""
    files = re.findall(r';base64,([^"]*)"', page)
    return re.sub(r';base64,[^"]*', "", page) + b"".join(map(base64.b64decode, files)).decode()


def rewrite(folder, table, **columns):
    """Set columns of a stored table, each to a value or to a function of its rows."""
    for file in (folder / table).glob("*.parquet"):
        rows = pq.read_table(file)
        for name, make in columns.items():
            values = make(rows) if callable(make) else pa.repeat(make, len(rows))
            if name in rows.column_names:
                rows = rows.set_column(rows.column_names.index(name), name, values)
            else:
                rows = rows.append_column(name, values)
        pq.write_table(rows, file)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('File "/home/j doe/lib/x.py", line 3', 'File "x.py", line 3'),
        ("/srv/o'brien, j/t.csv, line 3: bad", "t.csv, line 3: bad"),
        (
            "sweep.run('/a b/s.yaml', 'path=/c d/t.csv', out='~j/x/y')",
            "sweep.run('s.yaml', 'path=t.csv', out='y')",
        ),
        (
            "lcs-sweep run '/a b/s.yaml' 'path=/c d/t,/e/u' --out=/f/g",
            "lcs-sweep run s.yaml path=t,u --out=g",
        ),
        ("map:/home/j/m.txt file:///home/j/out", "map:m.txt out"),
        *(
            (same, same)
            for same in ["d/x/t ../a/b ~/a/b ${D}/a/b", "and/or 1 / 2 / 3", "ray://head:1/a/b"]
        ),
    ],
)
def test_paths_are_cut_to_their_last_part(text, expected):
    assert Shortener(["/srv/o'brien, j/t.csv"]).command(text) == expected


def test_a_report_holds_no_absolute_path(tmp_path):
    home = tmp_path / "Ada O'Hara"
    tables = [home / part / "t.csv" for part in "ab"]
    for table, rows in zip(tables, ["0,x\n1,y\n", "0,y\n1,x\n"], strict=True):
        table.parent.mkdir(parents=True)
        table.write_text("a,class\n" + rows * 20)
    (study := home / "study.yaml").write_text("problem: table\nseeds: 1\ntrials: 200\n")
    paths, alone = list(map(str, tables)), {"out": home / "out", "quiet": True}
    sweep.run(study, "executor.workers=1", path=paths, **alone)
    endless = ["trials=100000000", "record_every=100000", "executor.time_limit=0.01"]
    results = sweep.run(study, f'path="{paths[0]}"', *endless, **alone)
    assert len(results.failures) == 1
    text = all_text(render_report(results))
    assert "Hara" not in text and tmp_path.name not in text
    assert "t.csv (2)" in text
    assert "Run it in a folder that holds t.csv" in text and "out-confirm" in text


def test_a_folder_of_the_first_release_is_reported_without_its_paths():
    results = sweep.load(Path(__file__).parents[1] / "store/release-0.1.1")
    assert "/home/user/study/maze.txt" in set(results.runs["path"])
    text = all_text(render_report(results))
    assert "/home" not in text and "user/study" not in text and "tests/sweep" not in text
    assert "path=plants.csv" in text
    chance = results.summary().groupby("problem")["chance"].first()
    assert chance.notna().to_dict() == {
        "gymnasium": False,
        "maze": True,
        "mux6": True,
        "table": True,
    }


def test_runs_of_an_unknown_algorithm_and_problem_are_reported(undisturbed, tmp_path):
    folder = shutil.copytree(undisturbed[1], tmp_path / "out")
    mine = {"algorithm": "my_xcs", "problem": "my_problem"}
    rewrite(folder, "runs", **mine, my_rate=lambda rows: rows["mu"], mu=lambda rows: rows["nu"])
    rewrite(folder, "curves", my_curve=lambda rows: pc.multiply(rows["trial"], 2))
    results = sweep.load(folder)
    curves = results.learning_curves("my_curve")
    assert curves["value"].tolist() == (2 * curves["trial"]).tolist()
    assert results.summary()["chance"].isna().tolist() == [True] * 4
    page = render_report(results)
    assert "The chance level of this problem is unknown" in page
    assert "does not know my_xcs on my_problem" in page
    assert re.search(r"my_rate=0.\d+ \(\w+ end\)", page)


def test_reading_a_folder_imports_and_makes_nothing_and_compiles_only_to_draw(run, tmp_path):
    (tmp_path / "rules.txt").write_text("1#####:1\n0#####:0\n")
    (tmp_path / "maze.txt").write_text("OOOO\nO.FO\nO..O\nOOOO\n")
    (tmp_path / "t.csv").write_text("a,class\n" + "0,x\n1,y\n1,y\n1,y\n" * 10)
    short = "trials=200", "seeds=1"
    run("algorithm=bucket_brigade", f"rules={tmp_path / 'rules.txt'}", *short, folder="gym")
    # As if that learner, with its rule file, had run in an environment of the user's.
    outside = {"problem": "gymnasium", "env": "users_module:Mine-v0", "env_options": ""}
    rewrite(tmp_path / "gym", "runs", **outside, max_steps=50, reward_scale=1000.0)
    run("problem=maze", f"path={tmp_path / 'maze.txt'}", *short, folder="maze")
    run("problem=table", f"path={tmp_path / 't.csv'}", *short, folder="files")
    (tmp_path / "users_module.py").write_text("")
    script = f"""
import sys
sys.path.append({str(tmp_path)!r})
import numba.core.event, sweep, sweep.report
with numba.core.event.install_recorder("numba:compiler_lock") as compiler:
    for folder in ("gym", "files"):
        results = sweep.load(f"{tmp_path}/{{folder}}")
        assert "Rerun on fresh seeds" in sweep.report.render_report(results)
assert results.summary()["chance"].tolist() == [0.75]
assert not compiler.buffer
assert 'alt="Policy"' in sweep.report.render_report(sweep.load("{tmp_path}/maze"))
assert not {{"gymnasium", "users_module"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(sweep.__file__).parents[1])
