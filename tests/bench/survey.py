#!/usr/bin/env python3
"""Fits a simulated survey from rough starts, and compares with the truth.

It has a ragged footprint, a depth that differs from pixel to pixel, and two curved streams. For
each number of stars, this prints the fit's time without reading, its memory, and how many errors
its values lie from the truth. The exit status is 1 if they lie too far.
"""
import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from process import measure

PIXELS = 12 * 16 ** 2
FARTHEST = 4.5  # errors; by chance, one fit in 5,000 has a value past that

FIELDS = """
tracer = {magnitude = 4.2, spread = 0.4, completeness = {magnitudes = {20, 23}, values = {1, 0.6}}}
fields = {{footprint = {{ra = {140, 200}, dec = {0, 35}}, {l = {330, 420}, b = {50, 75}}},
           map = {file = "depth.csv", nside = 16, order = "ring", frame = "equatorial"},
           magnitudes = {17, 23}}}
holes = {{ra = 175, dec = 12, radius = 2}, {ra = {185, 190}, dec = {20, 24}}}
"""
TRUTH = """
halo = {powers = {2.3, 4.2}, breaks = {24}, p = 0.85, q = 0.7, yaw = -25, pitch = 15}
streams = {
    {pole = {ra = 0, dec = 90}, width = {1.5, 2.5}, density = {0.5, 0.9, 0.4},
     track = {{ra = 145, dec = 22, distance = 20}, {ra = 170, dec = 26, distance = 24},
              {ra = 195, dec = 22, distance = 31}, {ra = 220, dec = 12, distance = 34}}},
    {pole = {ra = 70, dec = 0}, width = 0.35, density = {3, 2},
     track = {{ra = 160, dec = 3, distance = 14}, {ra = 164, dec = 17.958972, distance = 17},
              {ra = 160, dec = 33, distance = 18}}},
}
"""
ROUGH = """
halo = {powers = {2, 3.5}, breaks = {20}, p = 0.95, q = 0.9, yaw = 0, pitch = 0}
streams = {
    {pole = {ra = 0, dec = 90}, width = 3, knots = {track = 4, width = 2, density = 3},
     track = {{ra = 145, dec = 25, distance = 22}, {ra = 220, dec = 17, distance = 30}}},
    {pole = {ra = 70, dec = 0}, knots = {track = 3, density = 2},
     track = {{ra = 160, dec = 3, distance = 16}, {ra = 160, dec = 33, distance = 16}}},
}
"""


def write_survey(folder: Path) -> None:
    draw = random.Random(1)
    rows = (f"{pixel},{draw.uniform(0.6, 1):.2f},{draw.uniform(21.5, 23):.2f}\n"
            for pixel in range(PIXELS) if draw.random() > 0.1)
    (folder / "depth.csv").write_text("pixel,completeness,depth\n" + "".join(rows))
    for name, galaxy in (("truth", TRUTH), ("rough", ROUGH)):
        (folder / f"{name}.lua").write_text(FIELDS + galaxy)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("starsift", type=lambda name: str(Path(name).resolve()))
    parser.add_argument("--stars", type=int, nargs="+", default=[1000000, 10000000])
    parser.add_argument("--backends", nargs="+", default=["auto"])
    options = parser.parse_args()
    print("| Stars | Backend | Seconds | MB | Gradients | Errors off: rms | At worst | Goodness |\n"
          "|---:|---|---:|---:|---:|---:|---:|---:|")
    holds = True
    with tempfile.TemporaryDirectory() as scratch:
        write_survey(Path(scratch))
        truth, rough, stars = (f"{scratch}/{name}" for name in ("truth.lua", "rough.lua", "stars"))
        due = json.loads(subprocess.check_output([options.starsift, "info", truth, "--json"]))
        for count in options.stars:
            subprocess.run([options.starsift, "simulate", truth, "--count", str(count), "--seed",
                            str(count), "-o", stars], check=True)
            for backend in options.backends:
                done = measure([options.starsift, "fit", rough, stars, "--json", "--backend",
                                backend], None)
                if done.status or done.stderr:
                    sys.exit(done.stderr)
                fit = json.loads(done.stdout)
                pulls = [abs(value - true) / error for value, true, error
                         in zip(fit["parameters"], due["parameters"], fit["errors"], strict=True)]
                rms = (sum(pull ** 2 for pull in pulls) / len(pulls)) ** 0.5
                print(f"| {count:,} | {fit['backend']} | {fit['seconds']:.2f} | "
                      f"{done.peak_megabytes:.0f} | {fit['evaluations']} | {rms:.2f} | "
                      f"{max(pulls):.2f} | {fit['goodness']['p_value']:.2f} |", flush=True)
                holds &= max(pulls) < FARTHEST
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
