"""A table of cells under their parallel coordinates. explorer.js draws those, and selects."""

import json
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd

from sweep.plots.coordinates import Scale, shades
from sweep.report.markup import Field, table, tag

LEAST_CELLS = 4
_BEST_SHARE = 0.1  # of the rows of a table that cannot hold all cells
_HELP = (
    "Each line is a cell, and better ones are blue. Drag along an axis to select cells, here and "
    "in the table, and click the axis to undo that. Or move its two handles with the arrow keys; "
    "Escape resets them."
)


def with_explorer(
    cells: pd.DataFrame,
    columns: list[Field],
    axes: list[str],
    file_name: str,
    most: int,
    ranges: pd.DataFrame,
) -> Element:
    """`cells` are in order, the best first. The last of `axes` shades their lines."""
    rows, which = _spread(cells, most), "the best, and an even spread of the others"
    listing = table(cells, columns, file_name, rows, which)
    if len(cells) < LEAST_CELLS or len(axes) < 2:
        return listing
    safe = {row["parameter"]: row for _, row in ranges.iterrows()}
    headings = {column.name: column.heading for column in columns}
    data = {
        "axes": [_axis(rows[name], headings[name], safe.get(name)) for name in axes],
        "shades": shades(rows[axes[-1]]).round(2).tolist(),
    }
    controls = tag("p", tag("span", role="status"), tag("button", "Select all", class_="all"))
    if any(axis["bands"] for axis in data["axes"]):
        controls.append(tag("button", "Select the safe ranges (orange)", class_="safe"))
    plot = tag("div", class_="plot", data_cells=json.dumps(data, separators=(",", ":")))
    return tag("div", tag("p", _HELP), plot, controls, listing, class_="explorer")


def _spread(cells: pd.DataFrame, most: int) -> pd.DataFrame:
    if len(cells) <= most:
        return cells
    best = round(_BEST_SHARE * most)
    return cells.iloc[[*range(best), *np.linspace(best, len(cells) - 1, most - best, dtype=int)]]


def _axis(values: pd.Series, name: str, safe: pd.Series | None) -> dict[str, Any]:
    scale = Scale(values)
    bands = [] if safe is None else scale.bands(safe)
    return {
        "name": name,
        "places": scale.places(values).round(6).tolist(),
        "ticks": [[text, round(float(place), 6)] for text, place in scale.ticks.items()],
        "bands": np.round(bands, 6).tolist(),
        "isEven": scale.is_even,
    }
