"""The study that a command names."""

import argparse
from itertools import product
from typing import Any

from sweep.cli.tables import show, show_table
from sweep.study import catalog
from sweep.study.compose import Study, load_study
from sweep.study.composed import Composed
from sweep.study.configs import STUDY
from sweep.study.paths import without_home


def study_of(options: argparse.Namespace, search: str | None = None) -> Study:
    words, folders = options.words, options.config_dir
    if options.config_name:
        words, folders = [f"study={options.config_name}", *words], folders or ["."]
    return load_study(words, {"config_dir": folders}, search)


def show_defaults(study: Study) -> None:
    """Hydra's defaults list under each combination of options. A later config beats an earlier."""
    configs, lists = study.configs, {}
    for grid in study.grids:
        for names in product(*(list[Any](grid.values[group]) for group in catalog.KIND)):  # type: ignore[arg-type]
            config = Composed(configs, grid.chosen)
            for group, name in zip(catalog.KIND, names, strict=True):
                config = config if catalog.AS in name else config.choosing(group, name)
            lists[config.chosen] = configs.defaults_list(config.chosen)
    for chosen, defaults in lists.items():
        show(" ".join(["Defaults list", *map("=".join, chosen)]), "bold")
        rows = []
        for default in defaults:
            name, parent = default.config_path, default.parent
            file = configs.study.path if name == STUDY else configs.find(name)
            named = [study.name if each == STUDY else each for each in (name, parent)]
            place = without_home(str(file)) if file else "" if name == STUDY else "shipped"
            rows.append([named[0], default.package or "_global_", named[1], place])
        show_table(["config", "package", "parent", "file"], rows, left=3, wrap_last=True)
        show()
