"""HTML as a tree of elements, so that text is escaped wherever it goes."""

import base64
import io
import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import pandas as pd
from matplotlib import rc_context
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure

from sweep.analysis import to_csv, with_interval
from sweep.analysis.intervals import interval_text
from sweep.analysis.labels import value_names
from sweep.store.layout import export_name

SHOWN_ROWS, MOST_LISTED = 16, 1000
MOST_ROWS = 5000  # of all tasks' cells together, and likewise of their rules
MOST_EMBEDDED = 2_000_000  # characters of CSV in one page
decimal = "{:.3f}".format


class Field(NamedTuple):
    """How a table shows one column of a frame."""

    name: str
    heading: str
    show: Callable[[Any], str] | None = None  # None shows a setting as a study file spells it
    hint: str = ""


def tag(name: str, *children: Element | str | None, **attributes: str) -> Element:
    """`class_` and `data_sort` stand for `class` and `data-sort`."""
    element = Element(name, {k.strip("_").replace("_", "-"): v for k, v in attributes.items()})
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + child
        elif child:
            element.text = (element.text or "") + child
    return element


def figure(plot: Figure, name: str, caption: str) -> Element:
    file = io.BytesIO()
    if any(dots.get_rasterized() for dots in plot.findobj(PathCollection)):
        # Within an SVG, so many dots take ten times the room.
        plot.savefig(file, format="webp", dpi=110, pil_kwargs={"quality": 60})
        source = _data_uri("image/webp", file.getvalue())
    else:
        with rc_context({"svg.fonttype": "none"}):  # shapes for letters would triple its size
            plot.savefig(file, format="svg", dpi=150, metadata={"Date": None})
        source = _data_uri("image/svg+xml", file.getvalue())
    image = tag("img", src=source, alt=name, width=f"{96 * plot.get_figwidth():.0f}")
    wide = plot.get_figwidth() > 7
    text = tag("figcaption", tag("b", f"{name}. "), caption)
    return tag("figure", image, text, class_="wide" if wide else "")


def gallery(figures: Iterable[Element]) -> Element:
    return tag("div", *figures, class_="gallery")


def table(
    frame: pd.DataFrame,
    columns: Iterable[Field],
    file_name: str,
    rows: pd.DataFrame | None = None,
    which: str = "the first",
) -> Element:
    """A sortable table of the columns that hold anything, and a link to the whole frame as CSV."""
    rows = frame.head(MOST_LISTED) if rows is None else rows
    columns = [column for column in columns if column.name in rows and rows[column.name].count()]
    headings = [
        tag("th", tag("button", c.heading, title=c.hint), class_=_align(rows[c.name]), scope="col")
        for c in columns
    ]
    body = [tag("tr", *row) for row in zip(*(_cells(rows, c) for c in columns), strict=True)]
    for row in body[SHOWN_ROWS:]:
        row.set("hidden", "")
    footer = tag(
        "p",
        tag("button", f"Show all {len(rows):,} rows") if len(rows) > SHOWN_ROWS else None,
        tag("a", "Download CSV", download=file_name, csv=to_csv(frame)),
        f"This table holds {len(rows):,} of {len(frame):,} rows: {which}. The CSV has them all."
        if len(frame) > len(rows)
        else None,
    )
    grid = tag("table", tag("thead", tag("tr", *headings)), tag("tbody", *body))
    return tag("div", tag("div", grid, class_="scroll"), footer, class_="table")


def link_downloads(page: Element) -> dict[str, bytes]:
    """Embeds the tables' CSV files, the smallest first. Returns those that find no room."""
    links = [(link.attrib.pop("csv"), link) for link in page.iterfind(".//a[@csv]")]
    room, beside = MOST_EMBEDDED, {}
    for text, link in sorted(links, key=lambda each: len(each[0])):
        room, content = room - len(text), text.encode("utf-8-sig", errors="replace")
        name = export_name(link.attrib["download"], content)
        link.set("href", _data_uri("text/csv", content) if room >= 0 else name)
        if room < 0:
            link.text, beside[name] = f"Download CSV ({name}, beside this page)", content
    return beside


def whole(number: float) -> str:
    return "∞" if math.isinf(number) else f"{number:,.0f}"


def percent(share: float) -> str:
    """Rounding never turns nearly all into all, or a few into none."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def interval_note(row: pd.Series, name: str, show: Callable[[float], str] = decimal) -> str:
    """What follows an estimate in a sentence. Nothing does if its interval is unknown or empty."""
    _, low, high = row[list(with_interval(name))]
    return f" (95% interval {interval_text(row, name, show)})" if low < high else ""


def _cells(rows: pd.DataFrame, column: Field) -> Iterable[Element]:
    values = rows[column.name]
    show = column.show or value_names(values).__getitem__
    ends = rows.reindex(columns=list(with_interval(column.name)[1:])).to_numpy(float)
    is_number = _align(values) == "number"
    for value, (low, high) in zip(values.tolist(), ends.tolist(), strict=True):
        if pd.isna(value):
            yield tag("td", data_sort="") if is_number else tag("td")
            continue
        interval = None
        if low < high and (low, high) != (0, math.inf):
            interval = tag("small", show(low), " to " if low < 0 else "–", show(high))
        cell = tag("td", show(value), interval)
        if is_number:
            cell.set("data-sort", f"{value:.9g}".replace("inf", "Infinity"))
        elif column.name == "verdict":
            cell.set("data-verdict", value)
        yield cell


def _align(values: pd.Series) -> str:
    return "number" if values.dtype.kind in "iuf" else "text"


def _data_uri(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
