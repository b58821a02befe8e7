"""What the tests of `make install` share: an installed copy of the build under test."""
import os
import shutil
import subprocess

from support import BUILD, PATIENCE, ROOT, StarsiftTest

PROGRAMS = ("starsift", "starsift-server")


class InstalledTest(StarsiftTest):
    """Each test has an installation of its own under `self.prefix`, and first in every path."""

    def setUp(self):
        super().setUp()
        self.require("make")
        self.prefix = self.folder / "Jo's \"own\" #1"
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("MAKE")},
            "PATH": f"{self.prefix}/bin:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": f"{self.prefix}/lib",
            "PKG_CONFIG_PATH": f"{self.prefix}/lib/pkgconfig",
            "MANPATH": f"{self.prefix}/share/man"}
        self.make("install")

    def require(self, *tools):
        for tool in tools:
            if not shutil.which(tool):
                self.skipTest(f"needs {tool}")

    def call(self, *command, status=0, **options):
        """Its standard output; after a failure, its standard error. Success must be silent."""
        done = subprocess.run(command, cwd=self.folder, env=self.environment, text=True,
                              capture_output=True, timeout=PATIENCE, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        if status == 0:
            self.assertEqual(done.stderr, "")
        return done.stderr if status else done.stdout

    def make(self, goal, status=0, **folders):
        """Builds nothing. All three folders are given, so that local.mk cannot name real ones."""
        prefix = folders.get("PREFIX", self.prefix)
        folders = {"PREFIX": prefix, "LIBDIR": f"{prefix}/lib", "DESTDIR": "", **folders}
        return self.call("make", "-C", ROOT, "--assume-old=all", goal,
                         f"BUILD={os.path.relpath(BUILD, ROOT)}",
                         *(f"{name}={value}" for name, value in folders.items()), status=status)
