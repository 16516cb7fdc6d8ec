import re
import subprocess

import numpy as np
import pandas as pd
import pytest

from lcscore import InputError
from sweep import analysis
from sweep.analysis import to_latex
from tests.needs import require
from tests.sweep.analysis.synthetic import NEVER, finish, grid

RUNS = finish(grid(6, problem=["mux_6", "p"], beta=[1, 2]), np.repeat([100, 200, 300, NEVER], 6))


def compiled(folder, document):
    (folder / "main.tex").write_text(document)
    command = [require("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "main.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Missing character" not in (folder / "main.log").read_text(errors="replace")


def rows(text):
    return [line.split(r" \\")[0].split(" & ") for line in text.splitlines() if r" \\" in line]


def test_estimates_have_their_intervals_and_each_tasks_best_is_bold():
    table = rows(to_latex(analysis.summary(RUNS), columns=["task", "beta", "success_rate", "ert"]))
    assert table[0] == ["task", r"$\beta$", "success rate", "ERT"]
    assert table[1::2] == [
        [r"mux\_6", "1", "1.000", r"\textbf{100}"],
        [r"mux\_6", "2", "1.000", "200"],
        ["p", "1", r"\textbf{1.000}", r"\textbf{300}"],
        ["p", "2", "0.000", r"$\infty$"],
    ]
    assert table[2][2] == r"{\scriptsize [0.541, 1.000]}"


def test_a_table_of_tasks_by_algorithms():
    scores = pd.DataFrame({"task": list("bbbaa"), "algorithm": list("yxzyx")})
    scores["accuracy"] = [0.9, 0.9001, 0.5, 0.6, 0.7]
    assert rows(to_latex(scores, across="algorithm")) == [
        ["task", "y", "x", "z"],
        ["b", r"\textbf{0.900}", r"\textbf{0.900}", "0.500"],
        ["a", "0.600", r"\textbf{0.700}", "--"],
    ]
    with pytest.raises(InputError, match="one row for each algorithm"):
        to_latex(analysis.summary(RUNS), across="algorithm")


def test_a_wide_frame_keeps_what_tells_its_rows_apart():
    assert rows(to_latex(analysis.survival(RUNS)))[0][:3] == ["task", "cell", "trial"]
    assert rows(to_latex(RUNS[["seed"]].describe()))[1] == ["count", "24"]


def test_text_runs_no_command():
    text = to_latex(pd.DataFrame({r"\input{a}": [r"50% \end{tabular} $x^y$ ^^5c"]}))
    commands = set(re.findall(r"\\([a-z]+)", "".join(text.splitlines()[2:5])))
    assert commands == {"textbackslash", "textasciicircum", "midrule"}


def test_every_frame_and_any_text_compile(tmp_path):
    codes = np.random.default_rng(0).integers(1, 0x3000, 600)
    texts = [*map(chr, [*range(0x400), *codes]), "[1em]", "*", "a\n\nb", "🙂"]
    frames = [
        pd.DataFrame({"é & _": texts}),
        pd.DataFrame(),
        RUNS,
        RUNS.groupby("problem")[["seed"]].describe(),
    ]
    for name in "summary ranking compare importance survival across_tasks safe_ranges".split():  # noqa: SIM905
        frames.append(getattr(analysis, name)(RUNS))
    body = "\n".join(map(to_latex, frames))
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    compiled(tmp_path, rf"{start}{body}\end{{document}}")
