"""What a regression has learnt: its fit with its rules, and its errors."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from lcscore import InputError
from lcscore.model import FunctionModel, Policy, RegressionModel
from sweep.plots import style
from sweep.plots.intervals import are_numbers, check_top, grid_over, limits_of, outlines_within
from sweep.plots.style import BLUE, ORANGE, WIDE

Regressor = FunctionModel | RegressionModel
_POINTS = 500


def has_fit(model: Policy) -> bool:
    return isinstance(model, Regressor) and are_numbers(model) and model.shape.inputs.length <= 2


def fit(model: Policy, top: int = 40, *, width: float = WIDE) -> Figure:
    """The model's answer over its one or two inputs, and the `top` rules by fitness."""
    style.require_kind(model, Policy, "results.model(run_id)")
    if not (isinstance(model, Regressor) and has_fit(model)):
        raise InputError("This plot draws a regression on one or two numbers. Try plots.errors.")
    check_top(top)
    fitness = model.population["fitness"]
    shown = np.argsort(fitness, kind="stable")[-top:]
    weights = 0.3 + fitness[shown] / fitness.max()
    name = model.coding.heading.class_name if isinstance(model, RegressionModel) else "y"
    draw = _curve if model.shape.inputs.length == 1 else _surface
    figure, panels = draw(model, shown, weights, style.plain(name), width)
    panels[-1].set_xlabel(style.plain(model.input_names[0], style.letters(width, 0.35)))
    share = 1 / model.shape.inputs.length
    style.set_heading(panels[0], "The fit", share)
    style.set_heading(panels[1], f"Rules: the fittest {len(shown):,} of {len(model):,}", share)
    return figure


def errors(profile: pd.DataFrame, *, width: float = WIDE) -> Figure:
    """The mean answer, and the mean absolute error, against the true value."""
    style.require(profile, "errors(run_id)", "value", "answer", "error")
    figure, (answers, sizes) = style.new_axes(2, width, 0.4 + 0.38 * width, across=2)
    answers.plot(profile["value"], profile["value"], **style.CHANCE_LINE)
    answers.plot(profile["value"], profile["answer"], color=BLUE, marker="o", ms=3)
    answers.set(xlabel="true value", ylabel="mean answer")
    sizes.plot(profile["value"], profile["error"], color=ORANGE, marker="o", ms=3)
    sizes.set(xlabel="true value", ylabel="mean absolute error", ylim=(0, None))
    return figure


def _curve(
    model: Regressor, shown: np.ndarray, weights: np.ndarray, name: str, width: float
) -> tuple[Figure, list[Axes]]:
    """Under the curve, a bar for the stretch that each rule matches."""
    figure, panels = style.new_axes(2, width, 0.5 + 0.22 * width)
    (limits,) = limits_of(model)
    x = np.linspace(limits[0], limits[1], _POINTS)
    panels[0].plot(x, _answers(model, x[:, None]), color=BLUE)
    panels[0].set(xlim=limits, ylabel=name)
    ends = model.outlines(shown)[..., 0].clip(*limits)
    heights = ends.mean(axis=1).argsort().argsort()
    bars = np.stack([ends, np.column_stack([heights, heights])], axis=-1)
    panels[1].add_collection(LineCollection(list(bars), colors=ORANGE, linewidths=1.5 * weights))
    panels[1].set(xlim=limits, ylim=(-1, len(shown)), yticks=[])
    return figure, panels


def _surface(
    model: Regressor, shown: np.ndarray, weights: np.ndarray, name: str, width: float
) -> tuple[Figure, list[Axes]]:
    figure, panels = style.new_maps(2, width, (width - 1.2) / 2 + 0.6, across=2)
    limits = limits_of(model)
    grid = grid_over(limits)
    picture = _answers(model, grid.reshape(-1, 2)).reshape(grid.shape[:2])
    for axes, alpha in zip(panels[::-1], (0.45, 1), strict=True):
        image = axes.imshow(picture, extent=(*limits.flat,), origin="lower", aspect="auto")
        image.set_alpha(alpha)
        axes.set(xlim=limits[0], ylim=limits[1], box_aspect=1)
        axes.set_xlabel(style.plain(model.input_names[0], style.letters(width, 0.35)))
    panels[0].set_ylabel(style.plain(model.input_names[1], style.letters(width, 0.35)))
    edges = outlines_within(model, shown, limits)
    outlines = PolyCollection(list(edges), edgecolors="#222222", facecolors="none")
    outlines.set_linewidth((0.7 * weights).tolist())
    panels[1].add_collection(outlines, autolim=False)
    style.colour_bar(image, panels, name)
    return figure, panels


def _answers(model: Regressor, points: np.ndarray) -> np.ndarray:
    return model.answers(points) if isinstance(model, RegressionModel) else model.predict(points)
