"""Has make build the library and the program, for the wheel that pip asks for."""
import os
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class MakeHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise ValueError("starsift has no editable install; run `pip install .` after a change")
        self.folder = tempfile.TemporaryDirectory()
        jobs = [] if "MAKEFLAGS" in os.environ else [f"-j{os.cpu_count() or 1}"]
        subprocess.run(["make", *jobs, f"PACKAGE_FOLDER={self.folder.name}", "package-files"],
                       cwd=self.root, check=True)
        for file in Path(self.folder.name).iterdir():
            build_data["force_include"][str(file)] = f"starsift/{file.name}"
        # The library is called through ctypes, so any Python 3 will do.
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()
