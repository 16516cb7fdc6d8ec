"""Writes the tables of docs/ that follow from lcscore's declarations. Run it with `make docs`."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import lcscore
from sweep.store.schema import COSTS
from sweep.study import catalog
from sweep.study.keys import EXECUTOR_KEYS, KEEP_TABLE, SAMPLES, SEARCH_KEYS, SEED, SEEDS
from sweep.study.plugins import PLUGINS
from sweep.wording import value_text

DOCS = Path(__file__).parent
MARK = "<!-- The rest of this page is written by `make docs`. -->\n"


def table(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(c.replace('|', '&#124;') for c in row)} |\n" for row in lines)


def code(value: object) -> str:
    return f"`{value_text(value)}`" if value != "" else "empty"


def parameter_section(title: str, text: str, parameters: Iterable[lcscore.Parameter]) -> str:
    rows = ([code(p.name), code(p.default), p.allowed, p.meaning] for p in parameters)
    return f"\n{title}\n\n{text}\n\n" + table(["Name", "Default", "Allowed", "Meaning"], rows)


def sentence(summary: str) -> str:
    return f"{summary[0].upper()}{summary[1:]}."


def parameters() -> str:
    page = parameter_section(
        "## Every run",
        "These apply to any pair. A family below may change a default.",
        lcscore.RUN_PARAMETERS,
    )
    page += parameter_section(
        "## The sweep",
        "See [studies.md](studies.md) and [clusters.md](clusters.md).",
        (SEEDS, SEED, SAMPLES, PLUGINS, KEEP_TABLE, *EXECUTOR_KEYS),
    )
    page += parameter_section("## Tuning", "See [searching.md](searching.md).", SEARCH_KEYS["tune"])
    page += parameter_section(
        "## Bisection", "See [scaling.md](scaling.md).", SEARCH_KEYS["bisect"]
    )
    page += "\n## Algorithms\n"
    for name, learner in lcscore.LEARNERS.items():
        page += parameter_section(f"### {name}", sentence(learner.summary), learner.parameters)
    page += "\n## Problem families\n"
    for name, family in lcscore.FAMILIES.items():
        options = catalog.options("problem").items()
        problems = [code(problem) for problem, option in options if option["family"] == name]
        text = f"{sentence(family.summary)} Problems: {', '.join(problems)}."
        declared = lcscore.parameters_of("xcs", name)
        own = [p.name for p in family.parameters]
        shown = [declared[key] for key in dict.fromkeys([*own, *family.defaults])]
        page += parameter_section(f"### {name}", text, shown)
    return page


def column_section(title: str, columns: Mapping[str, lcscore.Column]) -> str:
    rows = ([code(name), c.type.__name__, c.meaning] for name, c in columns.items())
    return f"\n### {title}\n\n" + table(["Column", "Type", "Meaning"], rows)


def columns() -> str:
    return (
        column_section("runs", lcscore.SUMMARY_COLUMNS | COSTS)
        + column_section("curves", lcscore.CURVE_COLUMNS)
        + column_section("populations", lcscore.POPULATION_COLUMNS)
    )


def pages() -> dict[Path, str]:
    """Each page as it should be: its own opening, and then the tables."""
    tables = {DOCS / "parameters.md": parameters(), DOCS / "results.md": columns()}
    return {
        path: path.read_text(encoding="utf-8").partition(MARK)[0] + MARK + text
        for path, text in tables.items()
    }


if __name__ == "__main__":
    for page, content in pages().items():
        page.write_text(content, encoding="utf-8")
