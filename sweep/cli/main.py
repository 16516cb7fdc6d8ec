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
from typing import Any

import sweep
from sweep.execute.local import head_start
from sweep.interrupts import interruptible
from sweep.wording import NO_CREDENTIALS, has_credentials, printable

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130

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
  aim=ert               or ert_seconds, or final_performance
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
        resumes = " Finished runs are stored; the same command goes on from there." * will_run
        _tell(f"Interrupted.{where}{resumes}")
        return INTERRUPTED
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    finally:
        gc.freeze()  # or Python spends a third of a second collecting what numba and pandas made


def _dispatch(options: argparse.Namespace) -> int:
    from lcscore import using_plugins
    from sweep.errors import InputError, SweepError

    module, function = options.handler
    try:
        with using_plugins([]):  # those of a study stay in use until its command ends
            status = getattr(import_module(f"sweep.cli.{module}"), function)(options)
    except BrokenPipeError:
        raise
    except (InputError, SweepError, OSError) as error:
        _tell(f"error: {error}")
        return BAD_INPUT if isinstance(error, InputError) else FAILED
    sys.stdout.flush()
    return status


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="lcs-sweep", description="Parameter sweeps of learning classifier systems."
    )
    parser.add_argument("--version", action="version", version=f"lcs-sweep {sweep.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, handler: tuple[str, str], summary: str, **more: Any) -> Any:
        command = commands.add_parser(name, help=summary, description=summary, **more)
        command.set_defaults(handler=handler, arguments=arguments)
        return command

    for name, summary, epilog in (
        ("run", "do the missing runs of a sweep", RUN_HELP),
        ("tune", "search for the best settings, under a budget", TUNE_HELP),
        ("bisect", "find the least value of a parameter at which runs converge", BISECT_HELP),
    ):
        usage = f"lcs-sweep {name} [STUDY | FILE.yaml] [KEY=VALUES ...] [--out DIR] [--dry-run]"
        form = argparse.RawDescriptionHelpFormatter
        command = add(name, (name, name), summary, usage=usage, epilog=epilog, formatter_class=form)
        _add_study_options(command)
    run = commands.choices["run"]
    run.add_argument("--shard", metavar="I/N", help="do only the Ith of N shares, counted from 1")
    run.add_argument("--cfg", "-c", choices=["job"], help="print the composed study only")
    run.add_argument("--info", "-i", choices=["defaults"], help="print Hydra's defaults lists only")

    listing = add("list", ("listing", "list_options"), "show the studies, algorithms and problems")
    listing.add_argument(
        "names", nargs="*", metavar="NAME", help="show this one in full; also plugins=FILE.py"
    )
    _add_config_dir(listing)

    for name, summary in {
        "status": "show the runs done and remaining, the time left and the leading cells",
        "merge": "join results folders, such as those of a job array, into one",
        "report": "write report.html, into the first DIR",
        "rules": "show the top of the population that a run evolved",
        "predict": "classify a file's rows with the rules of a run on a table, and print CSV",
        "rerun": "do a stored run again, and check it against what was stored",
    }.items():
        module = {"rules": "model", "predict": "model", "status": "status"}.get(name, "folder")
        command = add(name, (module, name), summary)
        if name in ("status", "merge", "report"):
            command.add_argument("folders", nargs="+", metavar="DIR")
        else:
            command.add_argument("folder", metavar="DIR")
            command.add_argument("run_id", metavar="RUN_ID", help="an id, or the start of one")
            for option, key in ("--table", "path"), ("--test-table", "test_path"):
                moved = f"where the run's {key} is now, if its rows are needed"
                command.add_argument(option, metavar="FILE", help=moved)
        if name in ("rules", "predict"):
            only_few = "only the few rules that keep a table's training accuracy"
            command.add_argument("--compact", action="store_true", help=only_few)
        if name == "rules":
            command.add_argument("--all", action="store_true", help="every rule, not just the top")
            command.add_argument(
                "--csv", action="store_true", help="every rule, as a file for initial_rules"
            )
        if name == "predict":
            command.add_argument("file", metavar="FILE", help="its columns are matched by name")
            command.add_argument(
                "--keep",
                action="append",
                default=[],
                metavar="COLUMN",
                help="print this column, such as an id, beside the predictions",
            )
            command.add_argument("--skip-rows", type=int, metavar="N", help="lines above the table")
            for option in "--encoding", "--sheet", "--missing":
                command.add_argument(option, help="of the file, if not that of the run's table")
            command.add_argument("--decimal-mark", choices=["point", "comma"], help="likewise")
            command.add_argument(
                "--header",
                action=argparse.BooleanOptionalAction,
                help="whether its first line names the columns, if unlike the run's table",
            )
        if name == "status":
            command.add_argument("--watch", action="store_true", help="repeat until the sweep ends")
        if name == "merge":
            command.add_argument(
                "--out", required=True, metavar="DIR", help="a folder or s3:// URI"
            )
        if name == "report":
            command.add_argument(
                "--rank-by",
                choices=["accuracy", "balanced_accuracy"],
                default="accuracy",
                help="the score that ranks a table's cells",
            )
        if name == "rerun":
            command.add_argument(
                "--allow-code",
                action="store_true",
                help="run the plugin or module that the run names",
            )

    first = arguments[0] if arguments else ""
    if any(map(has_credentials, arguments)):  # first, as other errors repeat what was typed
        parser.exit(BAD_INPUT, f"error: {NO_CREDENTIALS}\n")
    for word in (word for word in arguments if re.search("[\ud800-\udfff]", word)):
        parser.exit(BAD_INPUT, f"error: {word!a} is no text in this locale: set PYTHONUTF8=1\n")
    if (
        re.match("-m|--multirun|-c|--c|--info", first)
        or "=" in first
        or first.endswith((".yaml", ".yml"))
    ):
        parser.error("start with the command, as in: lcs-sweep run beta=0.1,0.2")
    if first in (
        "run",
        "tune",
        "bisect",
        "list",
    ):  # so that options may stand between the overrides
        options, unknown = commands.choices[first].parse_known_intermixed_args(arguments[1:])
        if unknown:
            commands.choices[first].error(f"unknown option {unknown[0]}: a setting is KEY=VALUE")
        return options
    return parser.parse_args(arguments or ["--help"])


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
