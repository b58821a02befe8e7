"""`make install`, `make uninstall`, the source archive, and the examples of docs/library.md."""
import os
import re
import shutil
import subprocess
import sys
import tarfile
import unittest
from pathlib import Path

from installation import InstalledTest
from support import ROOT, STARSIFT, StarsiftTest, parse_json

HEADER = (ROOT / "src/starsift.h").read_text()
VERSION = re.search(r'STARSIFT_VERSION "(.*)"', HEADER)[1]


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


class Install(InstalledTest):
    def test_everything_is_there(self):
        wrappers = [path.name for path in ROOT.glob("boinc/server/starsift_*")]
        expected = {"bin/starsift", "bin/starsift-server", "include/starsift.h",
                    "lib/libstarsift.a", "lib/libstarsift.so", "lib/libstarsift.so.0",
                    f"lib/libstarsift.so.{VERSION}", "share/doc/starsift/LICENSE",
                    "share/starsift/examples/example.txt",
                    "share/starsift/boinc/templates/starsift_in",
                    "share/starsift/boinc/bin/starsift_check",
                    *(f"share/starsift/boinc/bin/{name}" for name in wrappers)}
        self.assertEqual(expected - set(files_under(self.prefix)), set())
        check = self.prefix / "share/starsift/boinc/bin/starsift_check"
        self.assertIn("starsift-server: ", self.call(check, "missing.result", status=1))

    def test_uninstall_leaves_only_what_is_not_ours(self):
        self.make("install")  # over the first
        (self.prefix / "share/starsift/examples/mine.lua").write_text("wedge = 82\n")
        self.make("uninstall")
        self.assertEqual(files_under(self.prefix), ["share/starsift/examples/mine.lua"])
        self.assertFalse((self.prefix / "share/doc/starsift").exists())
        self.make("uninstall")

    def test_staging_names_only_the_final_folders(self):
        stage, final = self.folder / "the stage", self.folder / "final"
        folders = {"DESTDIR": stage, "PREFIX": final, "LIBDIR": final / "lib64"}
        self.make("install", **folders)
        staged = Path(f"{stage}{final}")
        self.assertFalse(final.exists())
        self.assertEqual(len(files_under(staged)), len(files_under(self.prefix)))
        self.assertIn(f"\nlibdir={final}/lib64\n",
                      (staged / "lib64/pkgconfig/starsift.pc").read_text())
        self.assertEqual((staged / "lib64/libstarsift.so").readlink(), Path("libstarsift.so.0"))
        self.make("uninstall", **folders)
        self.assertEqual(files_under(stage), [])

    def test_a_prefix_must_be_a_full_path(self):
        complaint = self.make("install", status=2, DESTDIR=f"{self.folder}/", PREFIX="~/local")
        self.assertIn("PREFIX must be a full path", complaint)
        self.assertEqual(self.files(), [self.prefix.name])


class Library(InstalledTest):
    def setUp(self):
        if b"__asan_init" in STARSIFT.read_bytes():
            self.skipTest("a sanitized library serves only sanitized programs")
        super().setUp()
        self.environment["prefix"] = str(self.prefix)
        self.call("sh", "-ec", self.examples("sh")[0].replace("/usr/local", '"$prefix"'))

    def examples(self, language):
        page = (ROOT / "docs/library.md").read_text()
        return re.findall(rf"^```{language}\n(.*?)^```$", page, re.M | re.S)

    def fitness(self, *values):
        printed = self.call("starsift", "run", "example.lua", "stars.txt", "--json",
                            *(("-p", *values) if values else ()))
        return parse_json(printed)[0]["search_likelihood"]

    def test_only_the_header_is_exported(self):
        self.require("nm")
        declared = set(re.findall(r"\b(starsift_\w+)\(", HEADER))
        for table, name in (("--extern-only", "libstarsift.a"), ("--dynamic", "libstarsift.so")):
            symbols = self.call("nm", "--defined-only", table, self.prefix / "lib" / name)
            self.assertEqual(set(re.findall(r"^\w+ \w (.+)$", symbols, re.M)), declared, name)

    def test_a_c_program_links_both_ways(self):
        self.require("cc", "pkg-config")
        self.write("example.c", self.examples("c")[0])
        # CUDA's runtime calls dlopen, of which the C library warns in a static link.
        self.call("sh", "-ec", re.sub(r"^cc .*", r"eval \g<0> 2>log || { cat log >&2; exit 1; }",
                                      self.examples("sh")[1], flags=re.M))
        expected = self.fitness()
        self.assertEqual(float(self.call("./shared")), expected)
        self.make("uninstall")
        self.assertAlmostEqual(float(self.call("./static")), expected, delta=1e-13)

    def python_with_scipy(self):
        for python in (sys.executable, "/usr/bin/python3"):
            if Path(python).exists() and not subprocess.run(
                    [python, "-c", "import scipy"], capture_output=True).returncode:
                return python
        return self.skipTest("needs SciPy")

    def test_scipy_climbs_through_ctypes(self):
        command = (self.python_with_scipy(), "-c", self.examples("python")[0])
        found = dict(line.split() for line in self.call(*command).splitlines())
        fitness = float(found.pop("fitness"))
        self.assertAlmostEqual(fitness, self.fitness(*found.values()), delta=1e-9)
        # Fitting 20 values to 5,000 stars gains about 20 / 2 / ln(10) / 5000 = 9e-4 on the truth.
        self.assertGreater(fitness, self.fitness() + 5e-4)
        self.assertAlmostEqual(float(found["streams[2].mu"]), 151.76, delta=2)

        (self.folder / "stars.txt").unlink()
        self.assertRegex(self.call(*command, status=1), "RuntimeError: .*stars.txt")


class Archive(StarsiftTest):
    def pack(self, tree, folder):
        subprocess.run(["install/make_archive", self.folder / folder, VERSION], cwd=tree,
                       check=True, stdout=subprocess.DEVNULL)
        return self.folder / folder / f"starsift-{VERSION}.tar.gz"

    def test_an_unpacked_archive_makes_itself_again_without_strays(self):
        first = self.pack(ROOT, "first")
        subprocess.run(["tar", "-xpf", first], cwd=self.folder, check=True)
        tree = self.folder / f"starsift-{VERSION}"
        for stray in ("local.mk", "params/private.lua", "checkpoints/saved"):
            (tree / stray).touch()
        with tarfile.open(first) as old, tarfile.open(self.pack(tree, "second")) as new:
            self.assertEqual(old.getnames(), new.getnames())

    @unittest.skipUnless((ROOT / ".git").exists() and shutil.which("git"), "needs a git checkout")
    def test_it_holds_every_tracked_file(self):
        tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
        with tarfile.open(self.pack(ROOT, "dist")) as archive:
            packed = {name.partition("/")[2] for name in archive.getnames()}
        self.assertEqual({name for name in set(tracked.split("\0")) - packed
                          if (ROOT / name).is_file()}, set())


class Ports(StarsiftTest):
    @unittest.skipUnless(shutil.which("make"), "needs make")
    def test_zigs_compiler_is_not_asked_its_version_which_leaves_an_object_file(self):
        self.write("zig", f'echo "$@" >>{self.folder}/calls\n')
        subprocess.run(["make", "-n", "macos", f"BUILD={self.folder}/build", "LUA_SOURCE=.",
                        f"ZIG=sh {self.folder}/zig"], cwd=ROOT, env={"PATH": os.environ["PATH"]},
                       check=True, stdout=subprocess.DEVNULL)
        self.assertIn("-dumpmachine", self.read("calls"))
        self.assertNotIn("--version", self.read("calls"))


if __name__ == "__main__":
    unittest.main()
