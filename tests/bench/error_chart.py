#!/usr/bin/env python3
"""Draws the reduced method's true error against the points that it used, as SVG.

Each mark is one run, at a tolerance from 1e-2 to 1e-13. The error is the largest relative
difference of a component's integral from the grid's, which takes about half a minute on a CPU.
"""
import argparse
import json
import math
import tempfile
from pathlib import Path

from programs import Programs, succeed
from workunits import NARROW, PRODUCTION, Workunit

SERIES = [("σ from 0.4 to 17.6 kpc", PRODUCTION, "#0072b2"),
          ("σ from 0.1 to 0.25 kpc", NARROW, "#d55e00")]
TOLERANCE_POWERS, DEFAULT_POWER = range(-2, -14, -1), -10
POINT_POWERS, ERROR_POWERS = range(5, 13), range(-16, -1, 2)  # the axes' ticks
LEFT, RIGHT, TOP, BOTTOM = 80, 660, 20, 340  # pixels


def evaluate(programs: Programs, work: Workunit, flags: str) -> tuple[float, list[float]]:
    """The points used, and the integrals."""
    result = json.loads(succeed(programs.our_command(work, flags)).stdout)
    return result["points"], [result["background_integral"], *result["stream_integral"]]


def place(value: float, powers: range, start: float, end: float) -> float:
    share = (math.log10(value) - powers[0]) / (powers[-1] - powers[0])
    return round(start + (end - start) * share, 1)


def x_of(points: float) -> float:
    return place(points, POINT_POWERS, LEFT, RIGHT)


def y_of(error: float) -> float:
    return place(max(error, 10.0 ** ERROR_POWERS[0]), ERROR_POWERS, BOTTOM, TOP)


def text(x: float, y: float, words: str, attributes: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{words}</text>'


def axes() -> list[str]:
    parts = []
    for power in POINT_POWERS:
        x = x_of(10.0 ** power)
        parts += [f'<path d="M{x} {TOP}V{BOTTOM}" stroke="#ddd"/>',
                  text(x, BOTTOM + 18, f"1e{power}")]
    for power in ERROR_POWERS:
        y = y_of(10.0 ** power)
        parts += [f'<path d="M{LEFT} {y}H{RIGHT}" stroke="#ddd"/>',
                  text(LEFT - 6, y + 4, f"1e{power}", 'text-anchor="end"')]
    return [*parts, text((LEFT + RIGHT) / 2, BOTTOM + 42, "densities evaluated"),
            text(-(TOP + BOTTOM) / 2, 20, "worst relative error of an integral",
                 'text-anchor="middle" transform="rotate(-90)"')]


def series(programs: Programs, work: Workunit, colour: str) -> list[str]:
    grid_points, exact = evaluate(programs, work, "--method grid")
    parts = [f'<path d="M{x_of(grid_points)} {TOP}V{BOTTOM}" stroke="{colour}" '
             'stroke-dasharray="5 4"/>']
    for power in TOLERANCE_POWERS:
        points, integrals = evaluate(programs, work, f"--tolerance 1e{power}")
        error = max(abs(ours / grid - 1) for ours, grid in zip(integrals, exact))
        look = 'r="7" fill="white" stroke-width="2.5"' if power == DEFAULT_POWER else 'r="3"'
        parts.append(f'<g fill="{colour}" stroke="{colour}">'
                     f'<circle cx="{x_of(points)}" cy="{y_of(error)}" {look}/></g>')
    return parts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("starsift", type=Path)
    parts = axes()
    with tempfile.TemporaryDirectory() as folder:
        programs = Programs(parser.parse_args().starsift.resolve(), None, None, Path(folder), 1)
        for row, (name, work, colour) in enumerate(SERIES):
            parts += series(programs, work, colour)
            parts.append(text(x_of(1.2e8), TOP + 26 + 20 * row, f"● {name}", f'fill="{colour}"'))
    parts += [text(x_of(1.2e8), TOP + 70, "○ the default tolerance", ""),
              text(x_of(7e10), BOTTOM - 12, "the whole grid", 'text-anchor="end"')]
    print('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 690 395" width="690" '
          'font-family="sans-serif" font-size="13">',
          '<rect width="690" height="395" fill="white"/>', *parts, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
