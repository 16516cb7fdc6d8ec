"""The commands that use what one run learnt: rules and predict."""

import argparse
import re
import sys
import warnings

import pandas as pd

import sweep
from lcscore.model import Model, TableModel
from lcscore.problems.table import FORMAT
from sweep.analysis.export import to_csv
from sweep.analysis.models import StoredRun, arrange_rules, for_reading
from sweep.cli.folder import find_run
from sweep.cli.output import entry_text, show, show_table
from sweep.errors import InputError
from sweep.store.tables import TableFiles
from sweep.waiting import waiting
from sweep.wording import printable, quantity

RULES_SHOWN = 50
SIZES_SHOWN = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 100, 200, 400)


def rules(options: argparse.Namespace) -> None:
    run, population = _open(options)
    whole = run.table_model(population) if _compacts(options) else None
    model = None if whole is None else _compacted(whole, options)
    top = None if options.all or options.csv or whole is not None else RULES_SHOWN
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
        _show_compaction(model, whole, options.max_rules)
    try:
        for line in run.legend() if "condition" in table or "weights" in filled else []:
            show(line, "dim")
    except InputError as error:
        warnings.warn(f"the bits cannot be explained: {error}", stacklevel=1)


def predict(options: argparse.Namespace) -> None:
    run, population = _open(options)
    model = run.table_model(population)
    model = _compacted(model, options) if _compacts(options) else model
    keep = [name.strip() for names in options.keep for name in names.split(",")]
    try:
        values, kept = model.read(options.file, keep, **{key: vars(options)[key] for key in FORMAT})
    except InputError as error:
        raise InputError(_with_options(str(error))) from None
    with waiting("Predicting"):
        if options.explain:
            answers = model.explanations(values)
        else:
            answers = pd.DataFrame({"prediction": model.predictions(values)})
    for name in kept.columns.intersection(answers.columns):
        raise InputError(f"--keep {name} would give two columns of that name")
    _print_csv(pd.concat([kept, answers], axis=1))


def _compacts(options: argparse.Namespace) -> bool:
    return options.compact or options.max_rules is not None


@waiting("Compacting the rules")
def _compacted(model: TableModel, options: argparse.Namespace) -> TableModel:
    return model.compacted(options.max_rules)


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


def _show_compaction(compact: Model, whole: Model, max_rules: int | None) -> None:
    show(
        f"The first rule that matches decides. A row that no rule matches → {compact.default_class}"
    )
    sizes = whole.accuracy_by_size(max_rules)
    parts = sizes.columns.drop(["rules", "terms", "chosen"])
    sizes = sizes[sizes["rules"].isin([*SIZES_SHOWN, sizes["rules"].max()]) | sizes["chosen"]]
    rows = [
        [f"{rules:,}", f"{terms:,}", *(f"{a:.3f}" for a in accuracies), "chosen" if chosen else ""]
        for rules, terms, *accuracies, chosen in sizes.itertuples(index=False)
    ]
    rows.append([f"{len(whole):,}", "", *(f"{whole.accuracy(p):.3f}" for p in parts), "all vote"])
    show(
        "\nAccuracy against size. --max-rules N gives up to N, as far as the rows justify them.",
        "bold",
    )
    show_table(["rules", "terms", *parts, ""], rows, wrap_last=True)


def _rule_entry(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else ""
    return entry_text(value, ".4g" if isinstance(value, float) and abs(value) < 1e4 else None)
