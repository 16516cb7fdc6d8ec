"""`lcs-sweep run`, and what the other commands that take a study share with it."""

import argparse
from itertools import product

from sweep.cli.output import show, show_table
from sweep.execute.estimate import Estimate, estimate
from sweep.execute.local import usable_cpus
from sweep.launch import Launch
from sweep.plan.ids import among, from_text, to_text
from sweep.plan.plan import Block, Runs
from sweep.progress import Display
from sweep.store import StoreReader
from sweep.study import catalog
from sweep.study.compose import Study, load_study
from sweep.study.composed import Composed
from sweep.study.configs import STUDY
from sweep.study.paths import without_home
from sweep.study.printed import as_yaml
from sweep.wording import command, duration, quantity, size, value_text

VALUES_SHOWN = 8


def run(options: argparse.Namespace) -> int:
    study = study_of(options)
    if options.info:
        _show_defaults(study)
        return 0
    launch = Launch.of(study, options.out, options.shard)
    if options.cfg:
        print(as_yaml(launch.study), end="")
        return 0
    display = Display()
    if options.dry_run:
        _show_plan(launch, display)
        return 0
    launch.execute(command(*options.arguments), display)
    ranked = False
    if not launch.share:  # whose few seeds would mislead
        from sweep.cli.closing import show_ranking  # not before now: pandas is slow to import

        ranked = show_ranking(launch)
    if display.failed:
        show(f"{quantity(display.failed, 'run')} failed; the same command tries again.", "red")
        if launch.study.executor.time_limit:
            show("A run that passed the time limit needs a higher executor.time_limit.", "red")
        show(f"See why: {command('status', launch.location)}")
    if ranked:
        if not display.failed:
            first = to_text(launch.runs.ids[:1])[0]
            show(f"One run's rules: {command('rules', launch.location, first)}", "dim")
        show(f"Next: {command('report', launch.location)}", "bold")
    if launch.share:
        show("When all shards have run, join their folders: lcs-sweep merge DIR... --out DIR")
    return 1 if display.failed else 0


def _show_plan(launch: Launch, display: Display) -> None:
    show(launch.extent, "bold")
    launch.say_what_was_read(show)
    for block in launch.plan.blocks:
        _show_block(block, launch.plan.swept)
    missing, saved = launch.runs, 0
    if StoreReader.exists(launch.location):
        store = StoreReader(launch.location)
        missing = launch.find_stored(store.run_ids())
        saved = int(among(from_text(store.standings()), missing.ids).sum())
    show(f"\n{len(launch.runs) - len(missing):,} already there, {len(missing):,} to do.")
    if len(missing):
        cost = timed(launch, missing, display)
        show(
            f"About {cpu_time(cost.cpu_seconds, launch, len(missing))} and {size(cost.disk_bytes)} "
            f"of disk, judged by {quantity(cost.timed_runs, 'timed run')}."
        )
        if cost.extrapolated:
            show("Long runs were timed over their first trials only.")
        if saved:
            show(f"It will take less, as {quantity(saved, 'run')} will go on from a checkpoint.")
    show("Nothing was written.")


def timed(launch: Launch, runs: Runs, display: Display) -> Estimate:
    launch.check_code(runs, display)
    return estimate(launch.plan, runs, display.say)


def cpu_time(seconds: float, launch: Launch, runs: int) -> str:
    workers = min(launch.study.executor.workers or usable_cpus(), runs)
    wall = f"{duration(seconds / workers)} on {quantity(workers, 'core')}"
    return f"{duration(seconds)} of CPU time ({wall})"


def _show_block(block: Block, swept: list[str]) -> None:
    on_axes = {key for axis in block.axes for key in axis[0]}
    more = "".join(f" × the {n} below" for key, n in block.replicates.items() if key in on_axes)
    counts = f"{quantity(block.distinct_cells, 'cell')} × {quantity(len(block.seeds), 'seed')}"
    show(f"\n{block.algorithm} on {block.problem}: {counts}{more}")
    for key in swept:  # what tells this block from the others
        if key in block.fixed and key not in on_axes:
            show(f"  {key}: {value_text(block.fixed[key])}")
    for axis in block.axes:
        for key in axis[0]:
            values = ", ".join(value_text(row[key]) for row in axis[:VALUES_SHOWN])
            more = f", ... ({len(axis):,} values)" if len(axis) > VALUES_SHOWN else ""
            others = ", ".join(k for k in axis[0] if k != key)
            together = f" (with {others})" if others else ""
            show(f"  {key}: {values}{more}{together}")


def study_of(options: argparse.Namespace, search: str | None = None) -> Study:
    words, folders = options.words, options.config_dir
    if options.config_name:
        words, folders = [f"study={options.config_name}", *words], folders or ["."]
    return load_study(words, {"config_dir": folders}, search)


def _show_defaults(study: Study) -> None:
    """Hydra's defaults list under each combination of options. A later config beats an earlier."""
    configs, lists = study.configs, {}
    for grid in study.grids:
        for names in product(*map(grid.names, catalog.KIND)):
            config = Composed(configs, grid.chosen)
            for group, name in zip(catalog.KIND, names, strict=True):
                config = config if catalog.AS in name else config.choosing(group, name)
            lists[config.chosen] = configs.defaults_list(config.chosen)
    for chosen, defaults in lists.items():
        show(" ".join(["Defaults list", *map("=".join, chosen)]), "bold")
        rows = []
        for default in defaults:
            name, parent = str(default.config_path), str(default.parent)
            file = configs.study.path if name == STUDY else configs.find(name)
            named = [study.name if each == STUDY else each for each in (name, parent)]
            place = without_home(str(file)) if file else "" if name == STUDY else "shipped"
            rows.append([named[0], default.package or "_global_", named[1], place])
        show_table(["config", "package", "parent", "file"], rows, left=3, wrap_last=True)
        show()
