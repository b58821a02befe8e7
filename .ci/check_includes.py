#!/usr/bin/env python3
"""Fails if these files, or their folders, include each other in a cycle. Run it at the root."""
import os
import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

PUBLIC_HEADER = Path("src/starsift.h")  # below every folder, though its own is above them


def includes(path: Path) -> list[Path]:
    names = re.findall(r'^\s*#\s*include\s*"(.*)"', path.read_text(), re.M)
    places = (Path(os.path.normpath(root / name))
              for name in names for root in (path.parent, Path("src"), Path()))
    return [place for place in places if place.is_file()]


def folder(path: Path) -> Path:
    return path if path == PUBLIC_HEADER else path.parent


def report_cycles(edges: dict[tuple[Path, Path], str]) -> int:
    """`edges` has the include that makes each. Breaks every cycle that it reports."""
    graph = TopologicalSorter[Path]()
    for user, used in edges:
        graph.add(used, user)
    try:
        graph.prepare()
        return 0
    except CycleError as error:
        steps = list(zip(error.args[1], error.args[1][1:]))
    print("include cycle:", *(edges[step] for step in steps), sep="\n    ", file=sys.stderr)
    return 1 + report_cycles({step: edges[step] for step in edges if step != steps[0]})


def main() -> int:
    files = {(path, header): f"{path} includes {header}"
             for path in map(Path, sys.argv[1:]) for header in includes(path)}
    folders = {(folder(path), folder(header)): line for (path, header), line in files.items()
               if folder(path) != folder(header)}
    return min(1, report_cycles(files) + report_cycles(folders))


if __name__ == "__main__":
    sys.exit(main())
