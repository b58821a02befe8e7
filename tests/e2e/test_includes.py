"""The check of `make lint` for include cycles."""
import subprocess
import sys
import unittest

from support import ROOT, StarsiftTest


class Includes(StarsiftTest):
    def check(self, **included):
        """Keywords name files, as a_x_h does src/a/x.h."""
        paths = ["src/{}/{}.{}".format(*name.split("_")) for name in included]
        for path, header in zip(paths, included.values()):
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            self.write(path, f'#include "{header}"\n' if header else "")
        done = subprocess.run([sys.executable, ROOT / ".ci/check_includes.py", *paths],
                              cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, bool(done.stderr))
        return done.stderr

    def test_layers_pass(self):
        self.assertEqual(self.check(a_x_c="a/x.h", a_x_h="b/y.h", b_y_h=None), "")

    def test_headers_in_one_folder(self):
        self.assertIn("src/a/y.h includes src/a/x.h", self.check(a_x_h="a/y.h", a_y_h="x.h"))

    def test_folders_whose_headers_make_no_cycle(self):
        self.assertIn("src/b/y.c includes src/a/x.h",
                      self.check(a_x_c="b/y.h", a_x_h=None, b_y_c="a/x.h", b_y_h=None))


if __name__ == "__main__":
    unittest.main()
