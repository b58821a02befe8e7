"""The benchmark's workunits, and their files in the forms that both programs read.

The grid is the one that MilkyWay@home's volunteers ran on stripes of the Sloan Digital Sky Survey.
"""
import math
import random
from dataclasses import dataclass, replace
from typing import NamedTuple

STAR_COUNTS = {19: 84046, 21: 60503}  # of the real stripes
MU_RANGES = {19: (135.0, 230.0), 21: (133.0, 210.0)}  # degrees


class Stream(NamedTuple):
    epsilon: float
    mu: float
    r: float
    theta: float
    phi: float
    sigma: float


class Grid(NamedTuple):
    r: int
    mu: int
    nu: int

    def __str__(self) -> str:
        return f"{self.r} x {self.mu} x {self.nu}"


FULL_GRID = Grid(700, 800, 320)


@dataclass(frozen=True)
class Workunit:
    wedge: int
    epsilon: float
    q: float
    streams: tuple[Stream, ...]
    broken_powers: tuple[float, float] | None = None  # inner and outer
    grid: Grid = FULL_GRID
    set_count: int = 1
    star_count: int | None = None  # simulated; None for the stripe's own stars

    def on(self, grid: Grid) -> "Workunit":
        return replace(self, grid=grid)

    def bundle(self, set_count: int) -> "Workunit":
        return replace(self, set_count=set_count)

    def flags(self) -> list[str]:
        return ["-f", "-y"] if self.broken_powers else ["-f"]

    def axes(self) -> list[tuple[str, float, float, int]]:
        return [("r", 16.0, 22.5, self.grid.r), ("mu", *MU_RANGES[self.wedge], self.grid.mu),
                ("nu", -1.25, 1.25, self.grid.nu)]


PRODUCTION = Workunit(19, 0.9969, 0.56, (
    Stream(-1.9, 151.0, 23.0, 2.3, 3.0, 1.0),
    Stream(-1.0, 215.0, 48.0, 1.9, 2.9, 17.6),
    Stream(-0.9, 190.0, 6.0, 0.6, -1.0, 6.1),
    Stream(-3.0, 170.0, 15.0, 1.1, 0.5, 0.4)))

NARROW = Workunit(21, 0.997, 0.6, (
    Stream(-4.0, 171.3, 50.0, 1.2, 0.4, 0.1),
    Stream(-3.0, 160.0, 4.0, 2.0, -1.0, 0.1),
    Stream(-3.0, 200.0, 21.0, 0.1, 2.0, 0.25)))

BROKEN = Workunit(21, 1.0, 0.7, (
    Stream(-0.6954, 149.2503, 16.0954, -1.2836, -1.6087, 5.7939),
    Stream(-2.9625, 165.264, 9.8158, 2.5421, -0.9065, 3.9453),
    Stream(-1.6666, 202.6309, 24.8727, 2.5899, 0.0102, 4.9195)), broken_powers=(2.3, 3.8))

# The fits that stand in for the real sky.
STAR_MODELS = {19: PRODUCTION, 21: BROKEN}


def lua_file(work: Workunit) -> str:
    background = f"epsilon = {work.epsilon}, q = {work.q}"
    if work.broken_powers:
        background += ", innerPower = {}, outerPower = {}".format(*work.broken_powers)
    streams = (", ".join(f"{name} = {value}" for name, value in stream._asdict().items())
               for stream in work.streams)
    area = ", ".join(f"{name}_min = {low}, {name}_max = {high}, {name}_steps = {steps}"
                     for name, low, high, steps in work.axes())
    return "\n".join([
        f"wedge = {work.wedge}", "modfit = true",
        f"broken_power_law = {'true' if work.broken_powers else 'false'}",
        f"background = {{ {background} }}",
        "streams = {", *(f"  {{ {stream} }}," for stream in streams), "}",
        f"area = {{ {{ {area} }} }}", ""])


def text_weight(name: str, flag_name: str, value: float) -> list[str]:
    return [f"{name}: {value}", f"{name}_step: 0.001", f"{name}_min: -20.0", f"{name}_max: 20.0",
            f"{flag_name}: 1"]


def text_values(name: str, values: tuple[float, ...], free: list[int]) -> list[str]:
    count = len(values)
    rows = {f"{name}_parameters": values, f"{name}_step": [0.001] * count,
            f"{name}_min": [-360.0] * count, f"{name}_max": [360.0] * count,
            "optimize_parameter": free}
    return [f"{key}[{count}]: {', '.join(map(str, row))}" for key, row in rows.items()]


def text_file(work: Workunit) -> str:
    """The peer takes a bundle only with this format."""
    inner, outer = work.broken_powers or (1.0, 1.0)
    lines = ["parameters_version: 0.04", "number_parameters: 4"]
    lines += text_weight("background_weight", "optimize_background_weight", work.epsilon)
    lines += text_values("background", (inner, work.q, 12.0, outer), [0, 1, 0, 0])
    lines += [f"number_streams: {len(work.streams)}, 5"]
    for stream in work.streams:
        lines += text_weight("stream_weight", "optimize_weight", stream.epsilon)
        lines += text_values("stream", stream[1:], [1] * 5)
    lines += ["convolve: 120", "sgr_coordinates: 0", "aux_bg_profile: 0", f"wedge: {work.wedge}"]
    lines += [f"{name}[min,max,steps]: {low}, {high}, {steps}"
              for name, low, high, steps in work.axes()]
    return "\n".join([*lines, "number_cuts: 0", ""])


def parameter_sets(work: Workunit) -> list[list[str]]:
    """The workunit's own values, then sets scattered like an optimiser's first generation.

    A shorter bundle is the start of a longer one. A quarter of the streams have sigma under 0.9.
    """
    uniform = random.Random(1).uniform
    sets = [[work.epsilon, work.q, *(value for stream in work.streams for value in stream)]]
    while len(sets) < work.set_count:
        values = [uniform(0.95, 1.0), uniform(0.4, 0.9)]
        for _ in work.streams:
            values += Stream(epsilon=uniform(-4.0, 0.0), mu=uniform(*MU_RANGES[work.wedge]),
                             r=uniform(4.0, 55.0), theta=uniform(-math.pi, math.pi),
                             phi=uniform(-math.pi, math.pi),
                             sigma=math.exp(uniform(math.log(0.3), math.log(20.0))))
        sets.append(values)
    return [[f"{value:.5f}" for value in values] for values in sets]
