"""Polar maps of the wedge, and corner plots, with matplotlib."""
from __future__ import annotations

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from ._arrays import Floats

ARC_POINTS = 5  # on each curved side of a cell
RESIDUAL_RANGE = 5  # standard deviations


def _outlines(cells: Any) -> Floats:
    """In degrees and kpc: along each cell's near side, and back along its far side."""
    arc = np.linspace(cells["mu_min"].value, cells["mu_max"].value, ARC_POINTS, axis=1)
    distances = np.repeat(np.c_[cells["r_min"], cells["r_max"]], ARC_POINTS, axis=1)
    return np.stack([np.c_[arc, arc[:, ::-1]], distances], axis=-1)


def draw_wedge(cells: Any) -> Figure:
    outlines = _outlines(cells)
    low, high = outlines[..., 0].min(), outlines[..., 0].max()
    outlines[..., 0] = np.radians(outlines[..., 0])
    area = np.where(cells["area"] > 0, cells["area"], np.nan)
    data, residual = cells["observed"].value / area, cells["residual"].value
    top = min(np.nanmax(data), np.nanmean(data) + 4 * np.nanstd(data))
    density = "stars per kpc²"
    panels = [
        ("Data", data, "viridis", (0, top), density),
        ("Model", cells["expected"].value / area, "viridis", (0, top), density),
        (f"Residual, rms {np.sqrt(np.nanmean(residual ** 2)):.2f}", residual, "RdBu_r",
         (-RESIDUAL_RANGE, RESIDUAL_RANGE), "(observed − expected) / √expected"),
    ]
    # Placed by hand: the layout engines leave room for the whole circle.
    figure = plt.figure(figsize=(13, 4.8))
    for index, (title, values, colours, limits, label) in enumerate(panels):
        left = index / len(panels)
        axes: Any = figure.add_axes((left + 0.02, 0.16, 0.29, 0.74), projection="polar")
        shapes = PolyCollection(list(outlines), array=values, cmap=colours, clim=limits,
                                edgecolors="face", linewidths=0.2, rasterized=True)
        axes.add_collection(shapes)
        axes.set_theta_offset(np.radians(90 - (low + high) / 2))
        axes.set(title=title, thetamin=low, thetamax=high, rmin=0, rmax=outlines[..., 1].max())
        axes.yaxis.set_major_formatter("{x:g} kpc")
        axes.grid(False)
        figure.colorbar(shapes, figure.add_axes((left + 0.06, 0.14, 0.21, 0.025)),
                        orientation="horizontal", label=label)
    return figure


def draw_corner(draws: Floats, names: list[str]) -> Figure:
    count = len(names)
    figure, grid = plt.subplots(count, count, figsize=(1 + 1.8 * count,) * 2, sharex="col",
                                squeeze=False, layout="constrained")
    for (row, column), axes in np.ndenumerate(grid):
        if column > row:
            axes.remove()
            continue
        if column == row:
            axes.hist(draws[:, row], bins=30, histtype="step")
            axes.set_yticks([])
        else:
            axes.plot(draws[:, column], draws[:, row], ".", markersize=2, alpha=0.3)
            axes.set_ylabel(names[row])
        axes.set_xlabel(names[column])
        axes.label_outer()
    return figure
