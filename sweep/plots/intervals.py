"""The rules of a problem with two real inputs, as rectangles or ellipses."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.figure import Figure

from lcscore import InputError, RealVectors
from lcscore.interface import NO_ADVOCATE
from lcscore.model import Model, Policy, TableModel
from sweep.plots import style
from sweep.plots.style import COLOURS, SQUARE, WIDE

MOST_ACTIONS = len(COLOURS)
_PIXELS = 300
_MARGIN = 0.08  # of a table's range, beyond its rules' outermost bounds


def are_numbers(model: Policy) -> bool:
    """Its inputs."""
    attributes = model.coding.heading.attributes if isinstance(model, TableModel) else ()
    return isinstance(model.shape.inputs, RealVectors) and not any(a.categories for a in attributes)


def has_rule_map(model: Policy) -> bool:
    space, actions = model.shape
    return are_numbers(model) and space.length == 2 and 1 < actions <= MOST_ACTIONS


def check_top(top: int) -> None:
    if not isinstance(top, int | np.integer) or top < 1:
        raise InputError(f"top={top} counts rules, and must be a whole number from 1.")


def rule_map(model: Policy, top: int = 20, *, width: float = WIDE) -> Figure:
    """The answer at each point, and for each action the `top` rules with the greatest fitness."""
    style.require_kind(model, Policy, "results.model(run_id)")
    if not has_rule_map(model):
        raise InputError(
            "This plot draws the rules of a problem with two real inputs, such as problem="
            f"checkerboard dimensions=2, and with up to {MOST_ACTIONS} actions. For a regression,"
            " use plots.fit."
        )
    check_top(top)
    count = 1 + model.shape.actions
    across = 2 if width < 5 or count == 4 else 3
    figure, panels = style.new_maps(count, width, (width - 1.2) / across + 0.6, across)
    limits = limits_of(model)
    for axes in panels:
        axes.set(xlim=limits[0], ylim=limits[1], box_aspect=1)
        axes.set_xlabel(style.plain(model.input_names[0], style.letters(width, 0.7 / across)))
    for axes in panels[::across]:
        axes.set_ylabel(style.plain(model.input_names[1], style.letters(width, 0.7 / across)))
    _draw_answers(panels[0], model, limits)
    style.set_heading(panels[0], "The answer", 1 / across)
    _draw_rules(panels[1:], model, top, limits, 1 / across)
    names = zip(model.action_names, COLOURS, strict=False)
    return style.with_legend(figure, {name: {"color": colour, **SQUARE} for name, colour in names})


def _draw_rules(
    panels: list[Axes], model: Policy, top: int, limits: np.ndarray, room: float
) -> None:
    """`room` is a panel's share of the figure's width."""
    measure = next(name for name in ("prediction", "accuracy", "error") if name in model.population)
    weight = "fitness" if "fitness" in model.population else "rows"  # as in a compacted list
    rules = pd.DataFrame({name: model.population[name] for name in ("action", weight, measure)})
    shown = rules.sort_values(weight, kind="stable").groupby("action").tail(top)
    scale = (0, 1) if measure == "accuracy" else (shown[measure].min(), shown[measure].max())
    colours = ScalarMappable(Normalize(*scale), style.part_of("plasma", 0.85, 0))
    for action, axes in enumerate(panels):
        own = shown[shown["action"] == action]
        corners = outlines_within(model, own.index.to_numpy(), limits)
        edges = colours.to_rgba(own[measure].to_numpy())
        boxes = PolyCollection(
            list(corners),
            edgecolors=edges,
            facecolors=edges * [1, 1, 1, 0.06],
            linewidths=0.3 + own[weight].to_numpy() / shown[weight].max(),
        )
        axes.add_collection(boxes, autolim=False)
        count = f"{len(own):,} of {sum(rules['action'] == action):,}"
        style.set_heading(axes, f"{model.action_names[action]}: {count}", room)
    style.colour_bar(colours, panels[0].figure.axes, f"a rule's {measure}")


def limits_of(model: Policy) -> np.ndarray:
    """By input, the least and the greatest number to show."""
    if not isinstance(model, TableModel):
        return np.array([[0.0, 1.0]] * model.shape.inputs.length)
    if knots := model.coding.knots:
        ends = np.transpose([(ruler.knots[0], ruler.knots[-1]) for ruler in knots.rulers])
    else:
        ends = np.concatenate(model.intervals())
    limits = []
    for column in ends.T:
        finite = column[np.isfinite(column)]
        least, most = (finite.min(), finite.max()) if len(finite) else (0, 1)
        margin = _MARGIN * (most - least) or 1
        limits.append([least - margin, most + margin])
    return np.array(limits)


def outlines_within(model: Policy, rules: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """A rectangle may have an infinite side. An ellipse is left whole, for the panel to cut."""
    edges = model.outlines(rules)
    return edges if model.has_ellipsoids else edges.clip(*limits.T)


def grid_over(limits: np.ndarray) -> np.ndarray:
    """The middle of each pixel, by row, column and input."""
    x, y = (np.interp((np.arange(_PIXELS) + 0.5) / _PIXELS, [0, 1], ends) for ends in limits)
    return np.stack(np.meshgrid(x, y), axis=-1)


def _draw_answers(axes: Axes, model: Policy, limits: np.ndarray) -> None:
    """White where no rule speaks."""
    points = grid_over(limits).reshape(-1, 2)
    if isinstance(model, Model):
        values = model.values_of(points)
        answers = model.winners(values)
    else:
        values = model.values(points)
        answers = values.argmax(axis=1)
    fills = to_rgba_array(COLOURS)[answers]
    fills[values.max(axis=1) == NO_ADVOCATE] = 1
    picture = fills.reshape(_PIXELS, _PIXELS, 4)
    axes.imshow(
        picture, extent=(*limits.flat,), origin="lower", aspect="auto", interpolation="none"
    )
