"""Pictures of what one run learnt, where its problem and its learner have any."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import pandas as pd

from lcscore import InputError
from lcscore.model import MazePolicy
from lcscore.problems.maze import MazeProblem
from sweep import plots
from sweep.analysis.declarations import family_of, pair_of
from sweep.plots.fits import has_fit
from sweep.plots.intervals import has_rule_map
from sweep.report.markup import SHOWN_ROWS, figure, gallery, tag
from sweep.results import Results
from sweep.study.catalog import base_of

RULE_MAP_WIDTH = 8.5  # inches
POLICY = (
    "The move that the final rules choose in each cell. From a tinted cell it is not a shortest "
    "one. Several small arrows are a tie, which chance breaks. The map wraps around."
)
STRENGTHS = (
    "Each cell's shade is the strength behind its move. Payments carry the reward back along the "
    "path, which here starts as far from food as it can."
)
RULE_MAP = (
    "The answer at each point, which is white where no rule matches, and the fittest rules of "
    "each action. A fitter rule has a thicker edge."
)
FIT = "The answer at each point, and where the fittest rules match. A fitter rule is drawn thicker."
ERRORS = (
    "The cases behind the final performance, in equal groups by their true value. A perfect fit "
    "would lie on the dotted line."
)
HIERARCHY = (
    "Under each rule stand the more specific ones that do something else. Only the strongest "
    "are shown."
)


def pictures(results: Results, run: pd.Series, rules: pd.DataFrame) -> Iterator[Element]:
    figures: list[Element] = []
    if pd.notna(run.get("error_profile")):
        figures.append(figure(plots.errors(results.errors(run["run_id"])), "Errors", ERRORS))
    try:
        figures += _of_model(results, run, rules)
    except InputError as error:  # its message may start with a path, which a report must not hold
        yield tag("p", f"Its policy cannot be drawn: {str(error).rpartition('/')[2].rstrip('.')}.")
    if "exception_to" in rules and rules["exception_to"].count():
        figures.append(figure(plots.hierarchy(rules, SHOWN_ROWS), "Default hierarchy", HIERARCHY))
    if figures:
        yield gallery(figures)


def _of_model(results: Results, run: pd.Series, rules: pd.DataFrame) -> Iterator[Element]:
    """A model is made only if it may be drawn, as it has to load compiled code."""
    condition = rules["condition"].iloc[0] if len(rules) else ""
    inputs = len(condition.partition("@")[0].split())
    if pd.notna(run.get("final_error")):
        if inputs <= 2 and base_of(run, "algorithm") == "xcsf":
            model = results.model(run["run_id"])
            if has_fit(model):
                yield figure(plots.fit(model), "Fit", FIT)
        return
    if pair_of(run) is None or not (inputs == 2 or family_of(run) is MazeProblem):
        return
    model = results.model(run["run_id"])
    if isinstance(model, MazePolicy):
        yield figure(plots.policy(model), "Policy", POLICY)
        if "strength" in rules:
            yield figure(plots.strengths(model), "Strengths along the path", STRENGTHS)
    elif has_rule_map(model):
        yield figure(plots.rule_map(model, width=RULE_MAP_WIDTH), "Rule map", RULE_MAP)
