"""The fuzz targets, and the inputs that each starts from. fuzz.c has the same names."""
import os
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]

# For each target, the project's files that seed it besides those in seeds/TARGET.
TARGETS = {
    "text_parameters": ["params/*.txt", "tests/samples/upstream/*.txt"],
    "lua_parameters": ["params/example.lua", "tests/samples/upstream/*.lua"],
    "stars": [],
    "sets": [],
    "search_file": [],
    "result_file": [f"tests/samples/*{end}.result" for end in ("[0-9]", "-search", "-sample")],
    "result_log": [],
    "run_checkpoint": ["tests/samples/*.checkpoint"],
    "fit_checkpoint": ["tests/samples/*.fit-checkpoint"],
    "init_data": [],
    "command_line": [],
    "server_command_line": [],
    "sweep_request": [],
    "survey": ["params/sdss-north.lua", "params/rr-lyrae.lua"],
    "sky_map": [],
}


def seeds(target: str) -> list[Path]:
    """Inputs that the reader must accept."""
    borrowed = (path for pattern in TARGETS[target] for path in ROOT.glob(pattern))
    return sorted([*borrowed, *HERE.glob(f"seeds/{target}/*")])


def findings(target: str) -> list[Path]:
    """Inputs that once broke a promise."""
    return sorted(HERE.glob(f"findings/{target}/*"))


def environment(target: str, scratch: str) -> dict[str, str]:
    return {**os.environ, "FUZZ_TARGET": target, "FUZZ_FOLDER": scratch}
