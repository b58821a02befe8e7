"""The user's locale changes no byte of output."""
import os
import re
import subprocess
import unittest

from support import BAD_CALL, BAD_INPUT, BUILD, OK, StarsiftTest

PLAIN = {**os.environ, "LC_ALL": "C"}
GERMAN = {**os.environ, "LC_ALL": "de_DE", "LANGUAGE": "de",
          "LOCPATH": str(BUILD / "tests/locales")}

CALLS = (("simulate --count 300 -o stars.txt", OK),
         ("-t -o labels.txt --result result --tolerance 0.5e-9", OK),
         ("run", OK), ("run --json", OK), ("info", OK), ("info --json", OK),
         ("verify result", OK), ("verify result --json", OK),
         ("fit --streams 0 --starts 1 --write-params best.lua", OK),
         ("separate", OK), ("sweep --vary q=0.5:0.6:3 --svg sweep.svg", OK),
         ("plot -o wedge.svg --csv wedge.csv --cell-size 4.5", OK),
         ("run --tolerance 0,001", BAD_CALL), ("run missing.lua", BAD_INPUT))

DURATION = re.compile(r'\d+\.\d+ s\b|_seconds": [\d.e-]+')


class Locale(StarsiftTest):
    def outputs(self, environment):
        self.write_inputs()
        runs = [self.starsift(*call.split(), status=status, env=environment)
                for call, status in CALLS]
        return ([DURATION.sub("", done.stdout + done.stderr) for done in runs],
                {name: self.read(name) for name in self.files()})

    def test_every_command_in_german(self):
        self.assertEqual(subprocess.check_output(["locale", "decimal_point"], env=GERMAN), b",\n")
        self.assertEqual(self.outputs(GERMAN), self.outputs(PLAIN))


if __name__ == "__main__":
    unittest.main()
