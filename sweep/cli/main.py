"""Parses the command line, and turns each way of ending into a message and an exit status."""

import argparse
import gc
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module

import sweep
from sweep.execute.local import head_start
from sweep.interrupts import interruptible
from sweep.wording import NO_CREDENTIALS, has_credentials, printable

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130

# Each command's function under sweep.cli, and its summary. It may return an exit status.
COMMANDS = {
    "run": ("run.run", "do the missing runs of a sweep"),
    "tune": ("search.tune", "search for the best settings, under a budget"),
    "bisect": ("search.bisect", "find the least value of a parameter at which runs converge"),
    "list": ("listing.list_options", "show the studies, algorithms and problems"),
    "status": (
        "status.status",
        "show the runs done and remaining, the time left and the leading cells",
    ),
    "merge": ("folder.merge", "join results folders, such as those of a job array, into one"),
    "report": ("folder.report", "write report.html, into the first DIR"),
    "rules": ("model.rules", "show the top of the population that a run evolved"),
    "predict": (
        "model.predict",
        "answer a file's rows with the rules of a run on a table, and print CSV",
    ),
    "rerun": ("folder.rerun", "do a stored run again, and check it against what was stored"),
}
STUDY_USAGE = "[STUDY | FILE.yaml] [KEY=VALUES ...] [--out DIR] [--dry-run]"

RUN_HELP = """\
examples:
  lcs-sweep run reference_mux6
  lcs-sweep run problem=mux11 beta=0.1,0.2 'theta=range(2,6)' seeds=30 --out results/a
  lcs-sweep run plugins=my_ideas.py algorithm=xcs,my_xcs seeds=30
  lcs-sweep run my_study.yaml executor=ray executor.address=auto
  lcs-sweep run --config-dir lab algorithm=my_xcs +experiment=quick
  lcs-sweep run my_study.yaml --shard 3/8 --out results/shards/3

axes:
  beta=0.1,0.2                          a list
  'mu=range(0.02,0.12,0.02)'            even steps, without the stop
  'epsilon0=geomspace(1,100,5)'         log-spaced, with both ends
  beta=0.1,0.2 mu=0.2,0.1 zip=beta,mu   keys that move together
  'beta=interval(0.05,0.5)' samples=64  Sobol points; also tag(log,interval(1,100))

Running a command again does only the runs that are missing.
`lcs-sweep list xcs` shows an algorithm's or a problem's parameters.
Exit status: 0 all done, 1 some runs not done, 2 bad input, 130 interrupted."""

BISECT_HELP = """\
examples:
  lcs-sweep bisect problem=mux6,mux11 'population_size=interval(20,2000)' success=0.9
  lcs-sweep bisect multiplexer_scaling

Give one interval. Each combination of the other axes gets a threshold.
precision=0.1 asks for intervals of ±10%, within max_runs=400 runs each."""

TUNE_HELP = """\
examples:
  lcs-sweep tune algorithm=zcs problem=mux11 budget=1min
  lcs-sweep tune problem=mux11 'beta=interval(0.05,0.5)' selection=roulette,tournament budget=5e6

keys:
  budget=5e6 or 10min   learning trials, or CPU time (200 whole runs of each problem)
  aim=ert               or ert_seconds, final_performance, or a table's balanced_accuracy
  max_specificity=0.65  a limit on the final rules' mean specificity
  max_rules=100         a limit on their number
  seeds=30              fresh seeds for the winner and the defaults, on top of the budget
  ablation=false        do not measure what each of the winner's changes is worth
  search_seed=0         names the search's random choices

Intervals, and lists of a learner's values, are searched. With none, its main parameters are.
The winner is written to DIR/best.yaml. Running again with a larger budget goes on."""


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # UTF-8, as files are read, whatever the locale
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    options = _parse(list(sys.argv[1:] if arguments is None else arguments))
    will_run = "words" in options and not (options.dry_run or options.cfg or options.info)
    try:
        with interruptible(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: _tell(f"warning: {message}")  # type: ignore[assignment,misc]
            with head_start() if will_run else nullcontext():
                return _dispatch(options)
    except KeyboardInterrupt as interrupt:
        where = "".join(f" {note}" for note in getattr(interrupt, "__notes__", ()))
        resumes = " Finished runs are stored; the same command goes on from there."
        _tell(f"Interrupted.{where}{resumes if will_run else ''}")
        return INTERRUPTED
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    finally:
        gc.freeze()  # or Python spends a third of a second collecting what numba and pandas made


def _dispatch(options: argparse.Namespace) -> int:
    from lcscore import using_plugins
    from sweep.errors import InputError, SweepError

    module, function = options.handler.split(".")
    try:
        with using_plugins([]):  # those of a study stay in use until its command ends
            status = getattr(import_module(f"sweep.cli.{module}"), function)(options)
    except BrokenPipeError:
        raise
    except (InputError, SweepError, OSError) as error:
        _tell(f"error: {error}")
        return BAD_INPUT if isinstance(error, InputError) else FAILED
    sys.stdout.flush()
    return status or 0


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser, commands = _parsers()
    first = arguments[0] if arguments else ""
    if any(map(has_credentials, arguments)):  # first, as other errors repeat what was typed
        parser.exit(BAD_INPUT, f"error: {NO_CREDENTIALS}\n")
    for word in (word for word in arguments if re.search("[\ud800-\udfff]", word)):
        parser.exit(BAD_INPUT, f"error: {word!a} is no text in this locale: set PYTHONUTF8=1\n")
    if re.search(r"^(-m|--multirun|-c|--c|--info)|=|\.ya?ml\Z", first):
        parser.error("start with the command, as in: lcs-sweep run beta=0.1,0.2")
    options = argparse.Namespace(arguments=arguments)
    if first not in ("run", "tune", "bisect", "list"):
        return parser.parse_args(arguments or ["--help"], options)
    # The options of these commands may stand between the overrides.
    options, unknown = commands[first].parse_known_intermixed_args(arguments[1:], options)
    if unknown:
        commands[first].error(f"unknown option {unknown[0]}: a setting is KEY=VALUE")
    return options


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """That of the whole command line, and each command's."""
    parser = argparse.ArgumentParser(
        prog="lcs-sweep", description="Parameter sweeps of learning classifier systems."
    )
    parser.add_argument("--version", action="version", version=f"lcs-sweep {sweep.__version__}")
    subparsers, commands = parser.add_subparsers(required=True, metavar="COMMAND"), {}
    for name, (handler, summary) in COMMANDS.items():
        commands[name] = subparsers.add_parser(name, help=summary, description=summary)
        commands[name].set_defaults(handler=handler)

    for name, epilog in ("run", RUN_HELP), ("tune", TUNE_HELP), ("bisect", BISECT_HELP):
        command = commands[name]
        command.usage = f"lcs-sweep {name} {STUDY_USAGE}"
        command.epilog, command.formatter_class = epilog, argparse.RawDescriptionHelpFormatter
        _add_study_options(command)
    add = commands["run"].add_argument
    add("--shard", metavar="I/N", help="do only the Ith of N shares, counted from 1")
    add("--cfg", "-c", choices=["job"], help="print the composed study only")
    add("--info", "-i", choices=["defaults"], help="print Hydra's defaults lists only")

    add = commands["tune"].add_argument
    for key, value in ("max_specificity", "SHARE"), ("max_rules", "N"):
        flag, same = f"--{key.replace('_', '-')}", f"the same as {key}={value}"
        add(flag, action="append", default=[], metavar=value, help=same)

    add = commands["list"].add_argument
    add("names", nargs="*", metavar="NAME", help="show this one in full; also plugins=FILE.py")
    _add_config_dir(commands["list"])

    for name in "status", "merge", "report":
        commands[name].add_argument("folders", nargs="+", metavar="DIR")
    add = commands["status"].add_argument
    add("--watch", action="store_true", help="repeat until the sweep ends")
    add = commands["merge"].add_argument
    add("--out", required=True, metavar="DIR", help="a folder or s3:// URI")
    add, scores = commands["report"].add_argument, ["accuracy", "balanced_accuracy"]
    add("--rank-by", choices=scores, default=scores[0], help="the score that ranks a table's cells")
    add("--baselines", action="store_true", help="add a linear model, a tree and a forest")
    add("--table", metavar="PATH", help="the table or the folder of tables for those, if moved")

    for name in "rules", "predict", "rerun":
        add = commands[name].add_argument
        add("folder", metavar="DIR")
        add("run_id", metavar="RUN_ID", help="an id, or the start of one")
        for flag, key in ("--table", "path"), ("--test-table", "test_path"):
            add(flag, metavar="FILE", help=f"where the run's {key} is now, if its rows are needed")
    for name in "rules", "predict":
        add = commands[name].add_argument
        add("--compact", action="store_true", help="reduce a table's rules to a short list")
        add("--max-rules", type=int, metavar="N", help="the same, with at most so many rules")
    add = commands["rules"].add_argument
    add("--all", action="store_true", help="every rule, not just the top")
    add("--csv", action="store_true", help="every rule, as a file for initial_rules")
    add = commands["predict"].add_argument
    add("--explain", action="store_true", help="also print the rules behind each answer")
    add("file", metavar="FILE", help="its columns are matched by name")
    keep = "print this column, such as an id, beside the predictions"
    add("--keep", action="append", default=[], metavar="COLUMN", help=keep)
    add("--skip-rows", type=int, metavar="N", help="lines above the table")
    for option in "--encoding", "--sheet", "--missing":
        add(option, help="of the file, if not that of the run's table")
    add("--decimal-mark", choices=["point", "comma"], help="likewise")
    header = "whether its first line names the columns, if unlike the run's table"
    add("--header", action=argparse.BooleanOptionalAction, help=header)
    add = commands["rerun"].add_argument
    add("--allow-code", action="store_true", help="run the plugin or module that the run names")
    return parser, commands


def _add_study_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    command.add_argument("--out", metavar="DIR", help="a folder or s3:// URI (results/STUDY)")
    command.add_argument("--dry-run", action="store_true", help="show the plan and its cost only")
    _add_config_dir(command)
    command.add_argument("--config-name", "-cn", metavar="NAME", help="the study in that folder")
    hidden = ("-m", "--multirun", "--resolve")
    command.add_argument(*hidden, action="store_true", help=argparse.SUPPRESS)
    command.set_defaults(cfg=None, info=None)


def _add_config_dir(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        *("--config-dir", "-cd", "--config-path", "-cp"),
        action="append",
        default=[],
        metavar="DIR",
        help="a folder of your own algorithm/, problem/, executor/ and other groups",
    )


def _tell(text: str) -> None:
    print(printable(text), file=sys.stderr)
