"""Ellipsoids as text, such as `0.5000~0.1200 0.2500~0.8000 @45.0`.

There is a word `centre~radius` for each attribute, and then an angle in degrees for each pair.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from lcscore.errors import InputError
from lcscore.interface import LEVELS

FULL_TURN = 3600
LONGEST_RADIUS = 10 * LEVELS


def genes_as_text(genes: Any, attributes: int) -> Any:
    """One ASCII string for each row."""
    form = " ".join(["%.4f~%.4f"] * attributes + ["@%.1f"] * (genes.shape[1] - 2 * attributes))
    return np.array([form % tuple(row) for row in (genes / _units(attributes)).tolist()], "S")


def genes_from_text(texts: Sequence[str], attributes: int) -> np.ndarray:
    """Kernels divide by the radii and check nothing, so this must."""
    units = _units(attributes)
    with suppress(ValueError):
        words = " ".join(texts).replace("~", " ").replace("@", "").split()
        genes = (np.array(words, float).reshape(len(texts), len(units)) * units).round()
        centres, radii = genes[:, : 2 * attributes : 2], genes[:, 1 : 2 * attributes : 2]
        fits = (genes >= 0).all() and (genes[:, 2 * attributes :] < FULL_TURN).all()
        if fits and ((centres <= LEVELS) & (radii >= 1) & (radii <= LONGEST_RADIUS)).all():
            return genes.astype(np.int64)
    raise InputError(
        f"an ellipsoid needs a word such as 0.5~0.1 for each of the {attributes} attributes, with a"
        " centre within 0 to 1 and a radius, and then an angle such as @45 for each pair of them"
    )


def ellipses(genes: np.ndarray, points: int = 90) -> np.ndarray:
    """For one or two attributes, the edge of each condition, by rule, point and attribute."""
    if genes.shape[1] == 2:
        return (genes @ [[1, 1], [-1, 1]] / LEVELS)[..., None]
    x, first_radius, y, second_radius, degrees = (genes / _units(2)).T[..., None]
    along = np.linspace(0, 2 * np.pi, points, endpoint=False)
    unturned = first_radius * np.cos(along) + 1j * second_radius * np.sin(along)
    edge = x + 1j * y + unturned * np.exp(1j * np.radians(degrees))
    return np.stack([edge.real, edge.imag], axis=-1)


def _units(attributes: int) -> np.ndarray:
    pairs = attributes * (attributes - 1) // 2
    return np.array([LEVELS] * 2 * attributes + [FULL_TURN / 360] * pairs)
