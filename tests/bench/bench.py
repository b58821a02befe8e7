#!/usr/bin/env python3
"""Measures starsift, and MilkyWay@home's milkyway_separation (the peer) in the same run.

The peer finds its GPU through OpenCL, so it may need OCL_ICD_VENDORS. The exit status is 1 if a
program fails or the two disagree; a missed target does not change it.
"""
import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from programs import REPEAT_SECONDS, Failed, Programs, Skipped
from rows import ROWS, SAMPLE_GRID
from workunits import FULL_GRID


def existing(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).resolve()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="rows:\n" + "\n".join(f"  {row.name:22}{row.title}" for row in ROWS))
    parser.add_argument("starsift", type=existing)
    parser.add_argument("--peer", type=existing, help="the milkyway_separation program")
    parser.add_argument("--only", action="append", metavar="WORD",
                        help="measure the rows whose name holds this word; may be repeated")
    parser.add_argument("--stars-dir", type=existing, metavar="DIR",
                        help="holds the real stars-19.txt and stars-21.txt (default: simulate)")
    parser.add_argument("--repeats", type=int, default=9, metavar="N",
                        help="the most runs behind a median (default: %(default)s)")
    options = parser.parse_args()
    options.rows = [row for row in ROWS if any(word in row.name for word in options.only or [""])]
    if not options.rows:
        parser.error("no row matches")
    return options


def print_conditions(options: argparse.Namespace) -> None:
    description = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", description)
    print(f"CPU: {model[1] if model else 'unknown'}, "
          f"{'with' if 'avx512dq' in description else 'without'} AVX-512")
    if shutil.which("nvidia-smi"):
        print("GPU:", subprocess.getoutput("nvidia-smi --query-gpu=name --format=csv,noheader"))
    print(f"Stars: {'real' if options.stars_dir else 'simulated'}. Figures are medians of up to "
          f"{options.repeats} runs, or of as many as start within {REPEAT_SECONDS:.0f} s.")
    print(f"Scaled: the time to sum {FULL_GRID} cells on a CPU is scaled from {SAMPLE_GRID};\n"
          "the fitness is then compared on a smaller grid too.")
    print("On a GPU the peer runs with -r, while starsift keeps its launches short.\n", flush=True)


def main() -> int:
    options = parse_options()
    print_conditions(options)
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        programs = Programs(options.starsift, options.peer, options.stars_dir, Path(folder),
                            options.repeats)
        for row in options.rows:
            try:
                line = row.measure(programs)
            except Skipped as reason:
                line = f"skipped: {reason}"
            except Failed as cause:
                line = f"FAILED: {cause}"
                failures += 1
            print(f"{row.name:22}{row.title}\n{'':24}{line}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
