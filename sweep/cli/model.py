"""The commands that use what one run learnt: rules and predict."""

import argparse
import re
import sys
import warnings

import pandas as pd

import sweep
from lcscore.model import Model
from lcscore.problems.table import FORMAT
from sweep.analysis.export import to_csv
from sweep.analysis.models import StoredRun, arrange_rules, for_reading
from sweep.cli.folder import find_run
from sweep.cli.output import entry_text, show, show_table
from sweep.errors import InputError
from sweep.store.tables import TableFiles
from sweep.wording import printable, quantity

RULES_SHOWN = 50


def rules(options: argparse.Namespace) -> None:
    run, population = _open(options)
    top = None if options.all or options.csv or options.compact else RULES_SHOWN
    whole = run.table_model(population) if options.compact else None
    model = None if whole is None else whole.compacted()
    table = run.with_words(arrange_rules(population, top)) if model is None else model.rules()
    if options.csv:
        _print_csv(table.assign(trained_on=run.coding.trained_on) if run.is_on_table else table)
        return
    run_id, filled = run.run["run_id"], population.dropna(axis="columns", how="all")
    table = for_reading(table).dropna(axis="columns", how="all")
    more = len(population) - len(table) if top else 0
    part = f"the top {top} of " if more else ""
    show(f"Run {run_id}: {part}{quantity(len(table) + more, 'rule')}", "bold")
    has_words = "rule" in table
    if has_words:  # last, where a long line pushes no number out of sight
        table = table[[*table.columns.drop("rule"), "rule"]]
    rows = ([*map(_rule_entry, row)] for row in table.itertuples(index=False))
    show_table(
        list(table.columns), rows, left=1 if "condition" in table else 0, wrap_last=has_words
    )
    if more:
        show(f"And {quantity(more, 'more rule')}: add --all to see them, or --csv to export them.")
        if not sys.stdout.isatty():  # a filter would swallow that line
            warnings.warn(f"only the top {top} rules were printed: add --all", stacklevel=1)
    if isinstance(model, Model) and isinstance(whole, Model):
        _show_compaction(model, whole)
    try:
        for line in run.legend() if "condition" in table or "weights" in filled else []:
            show(line, "dim")
    except InputError as error:
        warnings.warn(f"the bits cannot be explained: {error}", stacklevel=1)


def predict(options: argparse.Namespace) -> None:
    run, population = _open(options)
    model = run.table_model(population)
    model = model.compacted() if options.compact else model
    keep = [name.strip() for names in options.keep for name in names.split(",")]
    try:
        values, kept = model.read(options.file, keep, **{key: vars(options)[key] for key in FORMAT})
    except InputError as error:
        raise InputError(_with_options(str(error))) from None
    if "prediction" in kept:
        raise InputError("--keep prediction would give two columns of that name")
    predictions = pd.Series(model.predictions(values), name="prediction")
    _print_csv(pd.concat([kept, predictions], axis=1))


def _open(options: argparse.Namespace) -> tuple[StoredRun, pd.DataFrame]:
    results = sweep.load(options.folder)
    run_id = find_run(results.store, options.run_id)
    run = results.store.table("runs", run_ids=[run_id]).to_pylist()[0]
    files = TableFiles(options.table, options.test_table)
    return StoredRun(run, results.store, files), results.population(run_id)


def _with_options(message: str) -> str:
    """The reader's advice names settings, which this command takes as options."""
    message = re.sub("leave out header=false|add header=true", "add --header", message)
    message = message.replace("header=false", "--no-header")
    return re.sub(f"({'|'.join(FORMAT)})=", lambda key: f"--{key[1].replace('_', '-')}=", message)


def _print_csv(table: pd.DataFrame) -> None:
    """UTF-8, whatever the locale. Only a terminal would obey an escape sequence in a label."""
    text = to_csv(table)
    if sys.stdout.isatty():
        text = "".join(printable(line) + "\n" for line in text.split("\r\n")[:-1])
    sys.stdout.buffer.write(text.encode())


def _show_compaction(compact: Model, whole: Model) -> None:
    show(f"A row that no rule matches → {compact.default_class}")
    for part in "training", "validation", "test":
        if len(getattr(whole.examples, part)):
            few, many = compact.accuracy(part), whole.accuracy(part)
            show(f"Accuracy on the {part} rows: {few:.3f}; of all {len(whole):,} rules: {many:.3f}")


def _rule_entry(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else ""
    return entry_text(value, ".4g" if isinstance(value, float) and abs(value) < 1e4 else None)
