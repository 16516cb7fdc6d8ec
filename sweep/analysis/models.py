"""A stored run's rules: arranged for reading, in words, and as a model. No stored code runs."""

import json
import math
import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import and_, getitem
from typing import Any

import numpy as np
import pandas as pd

import lcscore
from lcscore import LEARNERS, XCSF, InputError, Parameter
from lcscore.catalog import shape_of
from lcscore.interface import Settings
from lcscore.interface.targets import Target
from lcscore.model import (
    FunctionModel,
    GymPolicy,
    MazePolicy,
    Model,
    Policy,
    RegressionModel,
    TableModel,
    check_has_model,
    with_bounds,
)
from lcscore.model.maze_wording import MazeWords
from lcscore.model.policy import UNREADABLE
from lcscore.model.table_wording import function_in_words, rules_in_words
from lcscore.model.wording import in_words
from lcscore.problems.gym.problem import SURVEY, GymProblem, survey_in
from lcscore.problems.maze import MazeProblem, maze_of
from lcscore.problems.register import memory_bits
from lcscore.problems.table import TableProblem
from lcscore.stamp import edit_mark
from lcscore.tables import Heading
from lcscore.tables.examples import Coding, Examples, examples_of
from sweep.analysis.declarations import family_of, pair_of, settings_of
from sweep.store import StoreReader, legacy
from sweep.store.tables import TableFiles, whole_inputs
from sweep.study.catalog import Pair, base_of, shipped

WEIGHTS = r"^weights_\d+$"
_ALIVE = 0.05  # of the greatest strength: weaker rules have lost their auctions, and play no part


@dataclass
class StoredRun:
    run: Mapping[Any, Any]
    store: StoreReader
    files: TableFiles

    @property
    def is_on_table(self) -> bool:
        return family_of(self.run) is TableProblem and legacy.has_fixed_split(self.run)

    @property
    def has_own_inputs(self) -> bool:
        """Whether its learner's conditions and actions differ from the problem's."""
        return not pd.isna(self.run.get("own_inputs"))

    @cached_property
    def examples(self) -> Examples:
        settings, table = settings_of(self.run, TableProblem.parameters), self._stored_table
        if not isinstance(table, bytes):
            digest = self.run["input_digest"]
            table = whole_inputs(self.store, digest, TableProblem, settings, self.files)["path"]
        return examples_of(table, settings)

    @cached_property
    def _stored_table(self) -> bytes | Heading | None:
        """None for an older run: it has no coding, so a heading would be of no use to it."""
        if pd.isna(self.run.get("coding")):
            return None
        return self.store.inputs(self.run["input_digest"])["path"]

    @cached_property
    def stored_coding(self) -> Coding | None:
        """None where the rows must tell: an older run has none, and a folder may hold them."""
        table = self._stored_table
        return Coding.from_json(self.run["coding"], table) if isinstance(table, Heading) else None

    @property
    def coding(self) -> Coding:
        return self.stored_coding or self.examples.coding

    def model(self, population: pd.DataFrame) -> Policy:
        if family_of(self.run) is TableProblem:
            return self.table_model(population)
        if self._function:  # even a plugin's, since the run has stored all that it takes
            check_has_model(learner := self._learner)
            settings = self._settings([*LEARNERS[learner].parameters, *lcscore.RUN_PARAMETERS])
            return FunctionModel(learner, settings, *self._function, _columns(_filled(population)))
        run, pair = self.run, self._built_in_pair()
        settings, inputs = self._settings(pair.parameters.values()), self.store.inputs_of(run)
        if family_of(run) is GymProblem and SURVEY not in inputs:
            raise InputError(f"Run {run['run_id']} {legacy.LACKS_SURVEY}")
        ours = lcscore.core_version(pair.learner, pair.family)
        if run["core_version"] not in (ours, ours.removesuffix(f"+core-{edit_mark()}")):
            warnings.warn(
                f"run {run['run_id']} was made by core version {run['core_version']}, and this is"
                f" {ours}, which may answer otherwise",
                stacklevel=1,
            )
        shape = shape_of(pair.learner, pair.family, settings, inputs)
        # In the stored order, in which the run's own sums were rounded.
        parts = pair.learner, settings, shape, _columns(_filled(population))
        if family_of(run) is MazeProblem:
            return MazePolicy(*parts, maze_of(settings, inputs))
        if family_of(run) is GymProblem:
            return GymPolicy(*parts, survey_in(inputs))
        return Policy(*parts)

    def table_model(self, population: pd.DataFrame) -> TableModel:
        run, pair = self.run, self._built_in_pair()
        name = f"Run {run['run_id']}"
        if family_of(run) is not TableProblem:
            raise InputError(f"{name} is on {run['problem']}, and this needs problem=table.")
        if not self.is_on_table:
            raise InputError(f"{name} {legacy.GIVES_NO_MODEL}")
        settings = self._settings(pair.parameters.values())
        # The order of a sum decides a number's last digit, but no class.
        rules = self._bounded(_filled(population) if self._is_xcsf else arrange_rules(population))
        kind = RegressionModel if self.coding.target else Model
        model = kind(pair.learner, settings, self.coding, rules, lambda: self.examples)
        is_ours = run["core_version"] == lcscore.core_version(pair.learner, pair.family)
        if not (is_ours and self.stored_coding) and not self._gives_stored_score(model):
            raise InputError(
                f"{name} was made by core version {run['core_version']}, and here its rules do not"
                " give the score that it stored. Use the code that made it, or launch it again."
            )
        return model

    def with_words(self, rules: pd.DataFrame) -> pd.DataFrame:
        """With the column `rule` where the problem has words, and `trained_on` on a table."""
        plain = rules.drop(columns=list(UNREADABLE), errors="ignore")
        if rules.empty or self.has_own_inputs:
            return plain
        try:
            if family_of(self.run) is MazeProblem:
                settings = settings_of(self.run, MazeProblem.parameters)
                maze = maze_of(settings, self.store.inputs_of(self.run))
                words = in_words(_columns(rules), MazeWords(maze, memory_bits(settings)))
            elif self.is_on_table and (self._is_xcsf or not self.coding.target):
                words = rules_in_words(self._bounded(rules) | self._weights(rules), self.coding)
                plain = plain.assign(trained_on=self.coding.trained_on)
            elif self._function and self._is_xcsf:
                words = function_in_words(_columns(rules) | self._weights(rules), *self._function)
            else:
                return plain
        except (InputError, ValueError, IndexError) as error:  # a plugin may have its own notation
            warnings.warn(f"the rules cannot be put in words: {error}", stacklevel=1)
            return plain
        return pd.concat([pd.Series(words, rules.index, name="rule"), plain], axis=1)

    def legend(self) -> list[str]:
        """What its bits and actions stand for, where a file decides that."""
        run, family = self.run, family_of(self.run)
        if self.has_own_inputs:
            return []
        if self.is_on_table:
            return self.coding.legend()
        if pd.isna(run["input_digest"]) or family is None:
            return []
        return family.legend(run, self.store.inputs_of(run), run["seed"])

    @property
    def _learner(self) -> str:
        name = base_of(self.run, "algorithm")
        return str(shipped("algorithm").get(name, {}).get("learner", name))

    @property
    def _is_xcsf(self) -> bool:
        """A plugin may have weights too, but on features of its own."""
        return self._learner == XCSF.name and legacy.has_xcsfs_parameters(self.run)

    @cached_property
    def _function(self) -> tuple[int, Target] | None:
        """Its inputs and its range, if the run approximated a function."""
        coding = self.run.get("coding")
        fields = json.loads(coding) if isinstance(coding, str) else {}
        return (fields["inputs"], Target(*fields["target"])) if "inputs" in fields else None

    def _settings(self, parameters: Iterable[Parameter]) -> Settings:
        """A run that stopped at convergence may not have reached its compaction."""
        return {**settings_of(self.run, parameters), "trials": int(self.run["trials_run"])}

    def _weights(self, rules: pd.DataFrame) -> dict[str, Any]:
        """The inverse of what `arrange_rules` did."""
        return {"weights": rules.filter(regex=WEIGHTS).to_numpy()} if self._is_xcsf else {}

    def _built_in_pair(self) -> Pair:
        run, pair = self.run, pair_of(self.run)
        if family_of(run) is None:
            raise InputError(
                f"{run['problem']} gives no model: only its own code knows its inputs."
            )
        check_has_model(pair.learner if pair else base_of(run, "algorithm"))
        if self._learner == XCSF.name and not self._is_xcsf:
            raise InputError("This xcsf was a plugin, from before one was built in: no model.")
        assert pair, "each built-in learner has a shipped option of its name"
        return pair

    def _bounded(self, rules: pd.DataFrame) -> dict[str, Any]:
        columns = _columns(rules)
        is_ready = "bounds" in columns or self.coding.bits or self.coding.knots
        return columns if is_ready else {**with_bounds(columns, self.examples)}

    def _gives_stored_score(self, model: TableModel) -> bool:
        examples, table = self.examples, self.examples.table
        if not table.classes:
            errors = model.answers(table.values[examples.watched]) - table.labels[examples.watched]
            return math.isclose(np.abs(errors).mean(), self.run["final_error"], rel_tol=1e-9)
        rows = examples.test if len(examples.test) else examples.watched
        confusion = table.confusion(rows, model.answers(table.values[rows]))
        if len(examples.test):
            return bool(confusion.tolist() == json.loads(self.run["confusion"]))
        return bool(confusion.trace() / len(rows) == self.run["final_performance"])


def arrange_rules(population: pd.DataFrame, top: int | None = None) -> pd.DataFrame:
    """The rules by numerosity, or the `top` few, with only the columns that their learner fills.

    An array field `weights` becomes the columns `weights_0`, `weights_1` and so on.
    For strength-based learners, `exception_to` shows default hierarchies: it names the strongest
    more general rule that matches all this rule's inputs and does something else.
    """
    if population.empty:
        return population[["condition", "action", "numerosity"]]
    rules = _filled(population)
    order = [name for name in ("numerosity", "strength", "fitness", "experience") if name in rules]
    rules = rules.sort_values(order, ascending=False, kind="stable").reset_index(drop=True)
    shown = pd.concat([_spread(column) for _, column in rules[:top].items()], axis=1)
    return shown.assign(exception_to=_defaults(rules, top)) if "strength" in rules else shown


def for_reading(rules: pd.DataFrame) -> pd.DataFrame:
    """Words replace a table's intervals and weights, which mean little to a reader."""
    rules = rules.drop(columns="trained_on", errors="ignore")
    if "rule" in rules and any(re.search("[:~ ]", text) for text in rules["condition"]):
        has_formulas = rules["rule"].str.startswith("if ").all()
        weights = rules.filter(regex=WEIGHTS) if has_formulas else ()
        return rules.drop(columns=["condition", "action", *weights])
    return rules


def rule_names(rules: pd.DataFrame) -> pd.Series:
    """As `exception_to` names them."""
    return rules["condition"] + ":" + _effects(rules)


def _effects(rules: pd.DataFrame) -> pd.Series:
    return rules["message" if "message" in rules else "action"].astype(str)


def _filled(population: pd.DataFrame) -> pd.DataFrame:
    return population.drop(columns="run_id", errors="ignore").dropna(axis="columns", how="all")


def _columns(rules: pd.DataFrame) -> dict[str, Any]:
    return {str(name): column for name, column in rules.items()}


def _spread(column: pd.Series) -> pd.Series | pd.DataFrame:
    if column.name in UNREADABLE or not (len(column) and isinstance(column.iloc[0], np.ndarray)):
        return column
    return pd.DataFrame(column.tolist(), column.index).add_prefix(f"{column.name}_")


def _defaults(rules: pd.DataFrame, top: int | None) -> pd.Series:
    """A set of rules is an int here, with a bit for each. The strongest has the highest bit."""
    alive = rules[rules["strength"] >= _ALIVE * rules["strength"].max()]
    alive = alive.sort_values("strength", ascending=False, kind="stable")[::-1]
    conditions, effects = alive["condition"].tolist(), _effects(alive).tolist()
    names = rule_names(alive).tolist()
    symbols = np.array(conditions, str).view("U1").reshape(len(alive), -1)
    covering = [
        {symbol: _as_set((column == symbol) | (column == "#")) for symbol in set(column.tolist())}
        for column in symbols.T
    ]
    found = {}
    for index, condition, effect in zip(alive.index, conditions, effects, strict=True):
        if top is None or index < top:
            covers = reduce(and_, map(getitem, covering, condition))
            while covers:
                other = covers.bit_length() - 1
                if conditions[other] != condition and effects[other] != effect:
                    found[index] = names[other]
                    break
                covers ^= 1 << other
    return pd.Series(found, index=rules.index[:top], dtype="str")


def _as_set(members: np.ndarray) -> int:
    return int.from_bytes(np.packbits(members, bitorder="little").tobytes(), "little")
