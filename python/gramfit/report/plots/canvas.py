"""Figures, colours, and users' text kept as text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...extras import require
from ...formatting import printable
from ...plan import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Told apart under the common kinds of colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00")
BLUE, ORANGE, GREEN = COLOURS[:3]
GREY, INK = "#8a8a8a", "#222222"
AS_TEXT = {"parse_math": False, "usetex": False}


def panels(ax: Any, shape: tuple[int, int], size: tuple[float, float]) -> tuple[Figure, list[Any]]:
    """A figure and its axes: the user's own, or else new ones."""
    if ax is None:
        pyplot = require("matplotlib.pyplot", "Plotting")
        _, ax = pyplot.subplots(*shape, figsize=size, layout="constrained")
        for axes in np.ravel(ax):
            axes.spines[["top", "right"]].set_visible(False)
            axes.locator_params("x", nbins=6)
    all_axes = list(np.ravel(ax))
    if len(all_axes) != shape[0] * shape[1]:
        raise ValueError(f"this plot needs {shape[0] * shape[1]} axes as ax=, not {len(all_axes)}")
    return all_axes[0].figure, all_axes


def short(name: object, most: int = 32) -> str:
    shown = printable(name)
    return shown if len(shown) <= most else f"{shown[: most // 2]}…{shown[1 - most // 2 :]}"


def label(axes: Any, title: str, x: str, y: str) -> None:
    axes.set_title(title, loc="left", fontsize="medium", **AS_TEXT)
    axes.set_xlabel(x, **AS_TEXT)
    axes.set_ylabel(y, **AS_TEXT)


def legend(axes: Any, entries: Sequence[tuple[Any, str]], **options: Any) -> None:
    # A name that starts with an underscore would be hidden, so names go in afterwards.
    handles = [handle for handle, _ in entries]
    box = axes.legend(
        handles, ["-"] * len(entries), fontsize="small", edgecolor="none", framealpha=0.8, **options
    )
    for shown, (_, name) in zip(box.get_texts(), entries, strict=True):
        shown.set(text=name, **AS_TEXT)


def legend_above(axes: Any, entries: Sequence[tuple[Any, str]]) -> None:
    """Makes room for it above the points."""
    if entries:
        low, high = axes.get_ylim()
        axes.set_ylim(low, high + 0.1 * len(entries) * (high - low))
        legend(axes, entries, loc="upper left")


def scatter(axes: Any, x: Any, y: Any, colours: Any = INK) -> Any:
    """Points that get smaller and fainter as they get many, so that their density shows."""
    crowding = max(np.isfinite(x + y).sum() / 100, 1)
    return axes.scatter(
        x,
        y,
        s=max(18 / crowding**0.35, 3),
        alpha=0.75 / crowding**0.35,
        color=colours,
        linewidths=0,
        rasterized=len(x) > 1000,
    )


def scale_penalties(axes: Any, alphas: Floats) -> None:
    """Logarithmic, with room for a penalty of 0."""
    if alphas.all():
        axes.set_xscale("log")
    elif alphas.any():
        axes.set_xscale("symlog", linthresh=alphas[alphas > 0].min())
        axes.set_xlim(left=0)
