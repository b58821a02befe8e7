"""Maps of a survey's sky in slices of distance, with matplotlib."""
from __future__ import annotations

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from ._arrays import Floats
from ._plot import RESIDUAL_RANGE

CORNERS = range(1, 5)
LEAST_AREA = 0.2  # of the largest cell's; a sliver would show only noise
PANEL_WIDTH = 3.6  # inches


def _near(ra: Any, middle: Any) -> Any:
    return (ra - middle + 180) % 360 - 180 + middle


class Sky:
    """Plain axes of ra and dec round one tracer's cells, or Hammer's for much of the sky. East is
    to the left."""

    def __init__(self, cells: Any) -> None:
        self.middle = np.angle(np.exp(1j * np.radians(cells["ra"].value)).sum(), deg=True) % 360
        self.is_whole = False
        outlines = self.outlines(cells)
        self.low, self.high = outlines.min(axis=(0, 1)), outlines.max(axis=(0, 1))
        width, height = self.high - self.low
        self.stretch = 1 / np.cos(np.radians(self.low[1] + height / 2))
        self.shape = min(height * self.stretch / width, 1.2)  # of a panel: height over width
        if width > 180:
            self.is_whole, self.middle, self.shape = True, 180, 0.5

    def points(self, ra: Floats, dec: Floats) -> Floats:
        return np.radians(np.stack([180 - ra, dec], -1)) if self.is_whole else np.stack(
            [ra, dec], -1)

    def outlines(self, cells: Any) -> Floats:
        ra, dec = (np.stack([cells[f"{name}{i}"].value for i in CORNERS], -1)
                   for name in ("ra", "dec"))
        return self.points(_near(ra, _near(cells["ra"].value, self.middle)[:, None]), dec)

    def add_axes(self, figure: Figure, place: Any) -> Any:
        axes = figure.add_subplot(place, projection="hammer" if self.is_whole else None)
        if self.is_whole:
            axes.set_xticks(np.radians([-120, -60, 0, 60, 120]),
                            [f"{ra}°" for ra in range(300, 0, -60)])
            axes.set_yticks(np.radians([-60, -30, 0, 30, 60]))
        else:
            axes.set(xlim=(self.high[0], self.low[0]), ylim=(self.low[1], self.high[1]),
                     aspect=self.stretch, xlabel="ra (deg)", ylabel="dec (deg)")
            axes.xaxis.set_major_formatter(lambda ra, _: f"{ra % 360:g}")
        axes.tick_params(labelsize="small")
        return axes

    def draw_tracks(self, axes: Any, tracks: Any, near: float, far: float) -> None:
        """Where they lie in the slice. A gap parts streams, and the two sides of the seam."""
        ra, distance = _near(tracks["ra"].value, self.middle), tracks["distance"].value
        points = self.points(ra, tracks["dec"].value)
        points[(distance < near) | (distance > far)] = np.nan
        gaps = np.flatnonzero((np.diff(tracks["stream"]) != 0) | (abs(np.diff(ra)) > 180)) + 1
        axes.plot(*np.insert(points, gaps, np.nan, axis=0).T, color="white", linewidth=1)


def _deviates(found: Floats, expected: Floats) -> Floats:
    """From the Poisson deviance, as the library finds the residual."""
    deviance = 2 * (expected - found + found * np.log(np.maximum(found, 1) / expected))
    return np.copysign(np.sqrt(np.maximum(deviance, 0)), found - expected)


def _draw_slice(figure: Figure, places: list[Any], sky: Sky, cells: Any, tracks: Any) -> None:
    cells = cells[(cells["area"] > LEAST_AREA * cells["area"].max()) & (cells["background"] > 0)]
    if len(cells) == 0:
        return
    found, area = cells["observed"].value, cells["area"].value
    near, far = cells["r_min"][0], cells["r_max"][0]
    density = "viridis", (0, np.mean(found / area) + 3 * np.std(found / area)), "stars per deg²"
    sigma = "RdBu_r", (-RESIDUAL_RANGE, RESIDUAL_RANGE), "Poisson σ"
    panels = {"Data": (found / area, *density), "Model": (cells["expected"].value / area, *density),
              "Data − background": (_deviates(found, cells["background"].value), *sigma),
              "Data − model": (cells["residual"].value, *sigma)}
    outlines = list(sky.outlines(cells))
    for place, (title, (values, colours, limits, label)) in zip(places, panels.items()):
        axes = sky.add_axes(figure, place)
        shapes = PolyCollection(outlines, array=values, cmap=colours, clim=limits,
                                edgecolors="face", linewidths=0.2, rasterized=True)
        axes.add_collection(shapes, autolim=False)
        axes.set_title(f"{title}, {near:.3g} to {far:.3g} kpc", fontsize="medium")
        if title == "Model":
            sky.draw_tracks(axes, tracks, near, far)
        if title.lower().endswith("model"):  # the panel before it has the same scale
            figure.colorbar(shapes, ax=axes, label=label, shrink=0.8)


def draw_sky(cells: Any, tracks: Any) -> Figure:
    """A row for each slice of each tracer."""
    rows = [(Sky(tracer), part) for tracer in cells.group_by("tracer").groups
            for part in tracer.group_by("r_min").groups]
    heights = [PANEL_WIDTH * 0.8 * sky.shape + 0.8 for sky, _ in rows]
    figure = plt.figure(figsize=(4 * PANEL_WIDTH + 1.5, sum(heights)), layout="constrained")
    grid = figure.add_gridspec(len(rows), 4, height_ratios=heights)
    for index, (sky, part) in enumerate(rows):
        _draw_slice(figure, [grid[index, column] for column in range(4)], sky, part, tracks)
    return figure
