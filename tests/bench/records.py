"""Fits published workunits from random starts, and compares with the best fits on record.

Each case is a folder with a case.json that names "params" (a text parameter file beside it),
"stars", "args" and "recorded_likelihood", and perhaps "best_known_likelihood". Every star counts,
as in the records. Prints a Markdown table. The exit status is 1 if a record
is missed, or if the grid or the peer does not confirm a fit.
"""
import argparse
import fnmatch
import json
import lzma
import math
import re
import shlex
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from programs import Failed, succeed

RECORD_SLACK = 1e-7  # a fit this close below a record has reached it
AGREEMENT = 1e-9  # between our fitness and the grid's or the peer's


@dataclass(frozen=True)
class Case:
    name: str
    params: Path
    stars: str
    flags: list[str]
    record: float
    best_known: float


@dataclass(frozen=True)
class Outcome:
    cells: list[str]  # of its row
    is_well: bool = False
    lead: float = -math.inf  # in ln L, over the best known
    seconds: float = 0


def read_cases(folder: Path, patterns: list[str]) -> list[Case]:
    cases = []
    for path in sorted(folder.resolve().glob("*/case.json")):
        case, name = json.loads(path.read_text()), path.parent.name
        if "recorded_likelihood" in case and any(fnmatch.fnmatch(name, p) for p in patterns):
            cases.append(Case(name, path.parent / case["params"], case["stars"], case["args"],
                              case["recorded_likelihood"],
                              case.get("best_known_likelihood", case["recorded_likelihood"])))
    return cases


def star_file(name: str, folder: Path, scratch: Path) -> Path:
    if (folder / name).exists():
        return folder.resolve() / name
    if not (scratch / name).exists():
        (scratch / name).write_bytes(lzma.decompress((folder / f"{name}.xz").read_bytes()))
    return scratch / name


def grid_fitness(starsift: Path, workunit: Path) -> float:
    finished = succeed([str(starsift), "run", str(workunit), "--method", "grid", "--json", "-r"])
    return json.loads(finished.stdout)["search_likelihood"]


def peer_fitness(peer: list[str], case: Case, stars: Path, values: list[float]) -> float:
    finished = succeed([*peer, "-a", str(case.params), "-s", str(stars), *case.flags,
                        "-np", str(len(values)), "-p", *(f"{value:.20f}" for value in values)])
    found = re.search(r"<search_likelihood> (\S+)", finished.stderr)
    if not found:
        raise Failed(f"the peer printed no fitness: {finished.stderr.strip()[-300:]}")
    return float(found[1])


def try_case(case: Case, options: argparse.Namespace, scratch: Path) -> Outcome:
    starsift, best = options.starsift.resolve(), scratch / "best.lua"
    stars = star_file(case.stars, options.stars, scratch)
    finished = succeed([str(starsift), "fit", str(case.params), str(stars), *case.flags, "--json",
                        "--start", "random", "--all-stars",
                        "--write-params", str(best),
                        *shlex.split(options.flags)], options.cores)
    if options.keep:
        (options.keep / f"{case.name}.json").write_text(finished.stdout)
    fit = json.loads(finished.stdout)
    ours = fit["search_likelihood"]

    grid = None if options.no_grid else grid_fitness(starsift, best) - ours
    peer = None
    if options.peer:
        command = [str(options.peer.resolve()), *shlex.split(options.peer_flags)]
        peer = peer_fitness(command, case, stars, fit["parameters"]) - ours
    is_well = ours >= case.record - RECORD_SLACK and all(
        difference is None or abs(difference) <= AGREEMENT for difference in (grid, peer))
    lead = (ours - case.best_known) * fit["stars"] * math.log(10)
    cells = [f"{case.record:.9f}", f"{ours:.9f}", f"{ours - case.record:+.1e}", f"{lead:+.1f}",
             f"{finished.seconds:.1f}", f"{finished.peak_megabytes:.0f}",
             f"{fit['starts_at_optimum']} of {fit['starts']}",
             f"{min(fit['stream_stars'], default=0):.0f}",
             *("" if difference is None else f"{difference:+.0e}" for difference in (grid, peer))]
    return Outcome(cells, is_well, lead, finished.seconds)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("starsift", type=Path)
    parser.add_argument("cases", type=Path, help="the folder of cases")
    parser.add_argument("stars", type=Path, help="the folder of star files, plain or .xz")
    parser.add_argument("patterns", nargs="*", default=["*"], help="case names, as in '*-19-*'")
    parser.add_argument("--flags", default="", help="more for the fit, as in --flags='--seed 2'")
    parser.add_argument("--cores", type=int, help="pin the fit to so many")
    parser.add_argument("--no-grid", action="store_true", help="do not confirm on the whole grid")
    parser.add_argument("--peer", type=Path, help="milkyway_separation, to confirm each fit")
    parser.add_argument("--peer-flags", default="-i -r", help="default: %(default)s, for OpenCL")
    parser.add_argument("--keep", type=Path, help="a folder that receives each fit's JSON")
    return parser.parse_intermixed_args()


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> int:
    options = parse_arguments()
    cases = read_cases(options.cases, options.patterns)
    if not cases:
        sys.exit(f"{options.cases} has no such case with a recorded_likelihood")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    headings = ["Case", "Record", "Ours", "Gain", "ln L − best known",
                "Seconds", "MB", "Starts that found it",
                "Stars in the least stream", "Grid − ours", "Peer − ours"]
    print_row(headings)
    print_row(["---"] + ["---:"] * (len(headings) - 1))
    outcomes = {}
    with tempfile.TemporaryDirectory() as scratch:
        for case in cases:
            try:
                outcomes[case.name] = try_case(case, options, Path(scratch))
            except (Failed, OSError) as failure:
                outcomes[case.name] = Outcome([" ".join(str(failure).split())])
            print_row([case.name, *outcomes[case.name].cells])
    failures = [name for name, outcome in outcomes.items() if not outcome.is_well]
    print(f"\nThe fits took {sum(each.seconds for each in outcomes.values()):.1f} s, and "
          f"{sum(each.lead > -1 for each in outcomes.values())} came within 1 in ln L of the best "
          f"known. {len(cases) - len(failures)} of {len(cases)} passed."
          + (f" These did not: {', '.join(failures)}." if failures else ""))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
