"""Whatever a user's names and titles hold, they stay text in every output."""
import os
import unittest
from xml.etree import ElementTree

from support import (OK, REFUSED, VALUES, StarsiftTest, parse_json, sets_text, stars_text,
                     workunit_text)

MARKUP = "=1+1,\"a\";'b' \\u0041 %s%n <b> &amp; ]]> <!-- é σ 星 🌌"
CONTROLS = "\x01\t\n\r\x1b"
# A stray continuation, an overlong '<', a surrogate, a code past the last, and a cut character.
MALFORMED = b"\x80" b"\xc0\xbc" b"\xed\xa0\x80" b"\xf4\x90\x80\x80" b"\xe2\x82"
AWKWARD = os.fsdecode((MARKUP + CONTROLS).encode() + MALFORMED)


class UsersText(StarsiftTest):
    def setUp(self):
        super().setUp()
        self.write_inputs()

    def run_leniently(self, *arguments, status=OK):
        return self.starsift(*arguments, status=status, encoding="utf-8", errors="replace")

    def test_a_file_name_in_json(self):
        done = self.run_leniently("verify", "--json", self.write(AWKWARD, ""), status=REFUSED)
        (verdict,) = parse_json(done.stdout)
        self.assertTrue(done.stdout.isascii())
        self.assertEqual(verdict["reason"],
                         MARKUP + "?" * len(CONTROLS) + "\ufffd" * len(MALFORMED) + ": is empty")
        self.assertEqual(done.stderr.count("\n"), 1)

    def test_a_warning_in_json_and_in_a_written_workunit(self):
        stars = self.write(AWKWARD, stars_text().replace("200", "0 1 2", 1).replace(" ", ","))
        self.run_leniently("run", "--result", "result", "astronomy_parameters.txt", stars)
        for call in ("info", "run", "verify result", "fit --write-params best.lua"):
            command, *rest = call.split()
            done = self.run_leniently(command, "astronomy_parameters.txt", stars, *rest, "--json")
            warnings = parse_json(done.stdout)[0]["warnings"]
            self.assertEqual(len(warnings), done.stderr.count("starsift: warning: "))
            self.assertTrue(warnings[0].startswith(MARKUP + "?" * len(CONTROLS)), warnings)
        comments = self.read("best.lua").splitlines()[:len(warnings)]
        self.assertEqual([line[:12] for line in comments], ["-- Warning: "] * len(warnings))
        self.assertIn("number the columns", comments[0])
        self.assertEqual(self.reports("best.lua", "stars.txt")[0]["warnings"], [])

    def test_a_title_in_svg(self):
        title = os.fsdecode(os.fsencode(AWKWARD) + "\uffff".encode())
        for call in (("plot", "-o"), ("sweep", "--vary", "q=::2", "--svg")):
            self.starsift(*call, "picture.svg", "--title", title)
            picture = ElementTree.parse(self.folder / "picture.svg")
            self.assertEqual([picture.findtext(f"{{*}}{tag}") for tag in ("title", "text")],
                             [MARKUP + "?" * (len(CONTROLS) + len(MALFORMED) + 1)] * 2)

    def test_names_and_labels_reach_no_table_picture_or_result(self):
        def outputs(name, label):
            search = f"{label}\nparameters [14]: {sets_text([VALUES])}metadata: {label}\n"
            (self.folder / f"{name}.search").write_bytes(os.fsencode(search))
            inputs = (self.write(f"{name}.lua", workunit_text()),
                      self.write(f"{name}.txt", stars_text()),
                      "--search-parameters", f"{name}.search")
            calls = ("separate", "sweep --vary q=::2", "plot -o /dev/stdout --csv /dev/stdout",
                     "info --json")
            self.starsift("run", *inputs, "--result", "result")
            return [self.read("result"),
                    *(self.starsift(*call.split(), *inputs).stdout for call in calls)]

        label = os.fsdecode(MARKUP.encode() + MALFORMED)
        self.assertEqual(outputs("plain", "plain"), outputs(AWKWARD, label))
        name, _, metadata, *_ = (self.folder / "out").read_bytes().splitlines()
        self.assertEqual([name, metadata], [os.fsencode(label), os.fsencode(f"metadata: {label}")])


if __name__ == "__main__":
    unittest.main()
