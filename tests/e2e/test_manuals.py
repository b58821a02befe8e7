"""The installed manual pages and bash completion, held against each program's --help."""
import re
import unittest

from campaigns import ProjectFolder
from installation import PROGRAMS, InstalledTest
from support import ROOT, workunit_text

OPTION = re.compile(r"(?<![\w-])--\w[\w.-]*\w")


class ManualTest(InstalledTest):
    def commands(self, program):
        found = re.findall(rf"^  {program} ([a-z]+)", self.call(program, "--help"), re.M)
        self.assertGreater(len(found), 1)
        return found


class Pages(ManualTest):
    def page(self, program):
        self.require("man")
        self.environment.update(MANWIDTH="80", LC_ALL="C")
        page = self.call("man", "--warnings=w", program)
        if ".TH" in page or "NAME" not in page:
            self.skipTest("this system's man shows no pages")
        return page

    def section(self, program, title):
        return re.search(rf"^{title}\n(.*?)^\S", self.page(program), re.M | re.S)[1]

    def test_they_say_all_that_the_help_says(self):
        for program in PROGRAMS:
            page = " ".join(self.page(program).split())
            self.assertNotRegex(page, r"@[A-Z]+@")
            for command in [[], *([name] for name in self.commands(program))]:
                for line in re.findall(r"^  .*", self.call(program, *command, "--help"), re.M):
                    self.assertIn(" ".join(line.split()), page)

    def test_an_option_is_shown_with_its_commands(self):
        page = " ".join(self.page("starsift").split())
        self.assertRegex(page, r"Draw a star file from the workunit's model\. --count N")
        self.assertRegex(page, r"Output For separate and sweep\. -o, --output FILE the CSV")

    def test_every_exit_status_is_listed(self):
        header = (ROOT / "src/starsift.h").read_text()
        statuses = re.search(r"enum starsift_status \{(.*?)\}", header, re.S)[1]
        section = self.section("starsift", "EXIT STATUS")
        self.assertEqual(re.findall(r"^ +(\d) ", section, re.M), re.findall(r"= (\d+),", statuses))

    def run_examples(self, program):
        lines = re.findall(rf"^ +{program} .*", self.section(program, "EXAMPLES"), re.M)
        return self.call("sh", "-ec", "\n".join(lines))

    def test_the_examples_run(self):
        self.write("example.lua", (self.prefix / "share/starsift/examples/example.lua").read_text())
        self.assertRegex(self.run_examples("starsift"), r"(?s)fitness +-2\.9.*BIC")
        self.assertIn("best.lua", self.files())

        project = ProjectFolder(self.folder)
        self.environment.pop("BOINC_PROJECT_DIR", None)
        self.write("example.lua", workunit_text())  # small, as submit tries a search
        self.call("starsift", "simulate", "example.lua", "--count", "200", "-o", "stars.txt")
        self.run_examples("starsift-server")
        self.assertEqual(project.status("stripe19")["out"], 5)


class Completion(ManualTest):
    def offers(self, *words):
        """What bash is offered for the last word. No offer leaves it to complete a file's name."""
        script = """
            source "$0/$1" && complete -p "$1" >/dev/null || exit
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            _starsift "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
            echo "${COMPREPLY[@]}"
        """
        folder = self.prefix / "share/bash-completion/completions"
        return self.call("bash", "-c", script, folder, *words).split()

    def test_every_command_and_its_own_options(self):
        for program in PROGRAMS:
            commands = self.commands(program)
            self.assertEqual(self.offers(program, ""), commands)
            for command in commands:
                rows = re.findall(r"^ {2,6}(-.*?)(?:  |$)", self.call(program, command, "--help"),
                                  re.M)
                self.assertEqual(self.offers(program, command, "--"),
                                 OPTION.findall(" ".join(rows)))

    def test_words_and_values(self):
        for line, expected in (("si", ["simulate"]),
                               ("--meth", ["--method"]),
                               ("fit example.lua --star", ["--star-points-file", "--start",
                                                           "--starts"]),
                               ("simulate --star", []),
                               ("run --method ", ["reduced", "grid"]),
                               ("run --simd = a", ["auto", "avx2", "avx512"]),
                               ("run --sets ", []),
                               ("run --json --verb", ["--verbose"])):
            with self.subTest(line):
                self.assertEqual(self.offers("starsift", *line.split(" ")), expected)


if __name__ == "__main__":
    unittest.main()
