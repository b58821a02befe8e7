"""The command line: spellings, defaults, help and wrong calls."""
import platform
import re
import unittest

from support import (BAD_CALL, BAD_INPUT, GPU_FAILED, ROOT, VALUES, StarsiftTest, parameter_sets,
                     parse_json, parse_tags, result_numbers, sets_text, stars_text, workunit_text)


class Help(StarsiftTest):
    def flags_in_help(self, *command):
        text = self.starsift(*command, "--help").stdout
        self.assertLessEqual(max(map(len, text.splitlines())), 80)
        return set(re.findall(r"^ {2,6}(?:-\w, )?(--?[\w.-]+)", text, re.M))

    def test_no_arguments_and_no_workunit_print_help(self):
        text = self.starsift().stdout
        self.assertEqual(text, self.starsift("-h").stdout)
        self.assertEqual(re.findall(r"^  starsift ([a-z]+)", text, re.M),
                         ["run", "info", "simulate", "verify", "fit", "sample", "separate",
                          "sweep", "plot"])
        self.assertEqual(self.files(), [])

    def test_each_command_lists_its_own_options(self):
        run, info, simulate = map(self.flags_in_help, ("run", "info", "simulate"))
        self.assertEqual(run, self.flags_in_help())
        self.assertLessEqual({"--modfit", "--sets", "-np", "-p"}, run & info & simulate)
        self.assertIn("--threads", run - info - simulate)
        self.assertIn("--count", simulate - info - run)

    def test_the_manual_names_only_options_that_exist(self):
        pages = "".join((ROOT / f"docs/{name}.md").read_text() for name in ("usage", "fit"))
        documented = set(re.findall(r"`(--[a-z][\w-]+)[` ]", pages))
        commands = re.findall(r"^  starsift ([a-z]+)", self.starsift("--help").stdout, re.M)
        offered = set().union(*map(self.flags_in_help, commands))
        self.assertGreater(len(documented), 10)
        self.assertEqual(documented - offered, set())

    def test_version_and_copyright(self):
        version = re.search(r'VERSION "(.*)"', (ROOT / "src/starsift.h").read_text())[1]
        for flag in ("-v", "--version"):
            self.assertEqual(self.starsift(flag).stdout,
                             f"starsift {version} Linux {platform.machine()}\n")
        self.assertIn("MIT", self.starsift("--copyright").stdout)


class Spellings(StarsiftTest):
    def setUp(self):
        super().setUp()
        self.write_inputs()

    def numbers(self, *arguments):
        return result_numbers(self.reports(*arguments))

    def test_every_way_to_name_the_inputs(self):
        self.write("w.lua", workunit_text(parameter_sets(2)[1]))
        self.write("-s.txt", stars_text(seed=2))
        expected = self.numbers("w.lua", "./-s.txt")
        self.assertNotEqual(expected, self.numbers("w.lua"))
        self.assertNotEqual(expected, self.numbers("-s", "-s.txt"))
        for arguments in (("-a", "w.lua", "./-s.txt"), ("w.lua", "-s", "-s.txt"),
                          ("./-s.txt", "-aw.lua"), ("-ia", "w.lua", "-s=-s.txt"),
                          ("--", "w.lua", "-s.txt"),
                          ("--astronomy-parameter-file=w.lua", "--star-points-file", "-s.txt")):
            with self.subTest(arguments):
                self.assertEqual(self.numbers(*arguments), expected)

    def test_model_flags(self):
        fitnesses = set()
        for flags, expected in (((), ("thick-disk", False, False)),
                                (("--modfit",), ("thick-disk", True, False)),
                                (("--newbg",), ("thick-disk", False, True)),
                                (("-fy",), ("thick-disk", True, True))):
            (report,) = self.reports(*flags)
            self.assertEqual((report["model"], report["modfit"], report["broken_power_law"]),
                             expected)
            fitnesses.add(report["search_likelihood"])
        self.assertEqual(len(fitnesses), 4)
        self.write("w.lua", workunit_text(extra="background.r0 = 9"))
        self.assertEqual(self.reports("w.lua", "--model=classic")[0]["model"], "classic")

    def test_values_may_be_negative_and_flags_may_follow(self):
        sets = parameter_sets(3)
        values = [value for values in sets for value in values]
        expected = self.numbers("-f", "--sets", self.write("sets.txt", sets_text(sets)))
        self.assertEqual(len(expected), 3)
        self.assertEqual(self.numbers("-np", len(values), "-p", *values, "-f"), expected)
        self.assertEqual(self.numbers("-p", *values, f"-np={len(values)}", "--modfit"), expected)
        respelt = [{-1.9: "-.19e1", -1.0: "-1", 23.0: "+23"}.get(value, value) for value in values]
        self.write("19.lua", workunit_text())
        self.assertEqual(self.numbers("-fp", *respelt, "19.lua"), expected)

    def test_the_later_option_wins(self):
        (report,) = self.reports("--threads", 2, "--backend", "cuda", "-p", *VALUES,
                                 "--nthreads", 3, "--force-no-opencl", "--force-no-intrinsics")
        self.assertEqual((report["threads"], report["backend"], report["simd"]),
                         (3, "cpu", "portable"))

    def test_method_and_tolerance(self):
        for flags, expected in (((), ("reduced", 1e-10)), (("--method", "grid"), ("grid", 0)),
                                (("--tolerance=1e-5",), ("reduced", 1e-5))):
            (report,) = self.reports(*flags)
            self.assertEqual((report["method"], report["tolerance"]), expected)

    def test_a_servers_command_line(self):
        ignored = ("-c -g -b 1 -w 0.75 -m -1 -l 0 --platform-vendor NVIDIA --force-no-il-kernel"
                   " --force-x87 --force-sse2 --force-sse3 --force-sse4.1 --force-avx"
                   " --cleanup-checkpoint --debug-boinc --process-priority=2 --gpu-wait-factor 1"
                   " --gpu-polling-mode -2 --platform 1 -q 30 -r -k -d 0").split()
        done = self.starsift("-f", *ignored, "--seed", 11, -12, "-np", len(VALUES), "-p", *VALUES,
                             "--nthreads", 2, "--device", 0, "--json")
        self.assertEqual(result_numbers(parse_json(done.stdout)), self.numbers("-f"))
        self.assertIn("search_likelihood", dict(parse_tags(done.stderr)))

    def test_wrong_calls(self):
        self.write_inputs()
        for call, phrase in (
                ("--thraeds 2", "did you mean --threads?"),
                ("run --toler=1e-5", "did you mean --tolerance?"),
                ("--xyzzy", "unknown option --xyzzy;"),
                ("-fz", "unknown option -z;"),
                ("rnu", "did you mean 'run'?"),
                ("stars.txt", "did you mean 'run stars.txt'?"),
                ("--json run", "'run' must come first"),
                ("run astronomy_parameters.txt b c", "unexpected argument 'c'"),
                ("run -a astronomy_parameters.txt -s b c", "unexpected argument 'c'"),
                ("run --count 5", "'starsift simulate'"),
                ("info --threads 2", "'starsift run'"),
                ("simulate -o new.txt", "--count is missing"),
                ("simulate --count 5", "-o is missing"),
                ("simulate --count 0 -o new.txt", "from 1 to"),
                ("--threads", "--threads needs a value"),
                ("-o --json", "--output needs a value"),
                ("--threads 0", "from 1 to 1024, not '0'"),
                ("--threads 1.5", "whole number"),
                ("--threads 2x", "not '2x'"),
                ("--tolerance 1", "to 0.01, not '1'"),
                ("--checkpoint-interval nan", "not 'nan'"),
                ("--checkpoint-interval -1", "not '-1'"),
                ("--checkpoint-dir=", "takes a name"),
                ("--seed 99999999999999999999", "64 bits"),
                ("--method fast", "reduced|grid, not 'fast'"),
                ("--model thin", "classic|thick-disk"),
                ("--json=yes", "--json takes no value"),
                ("-np 3 -p 1 -2", "-np announces 3 values, but -p gives 2"),
                ("-np 14", "-p gives 0"),
                ("-p -f", "-p needs"),
                ("-p 1 -p 2", "twice"),
                ("-p 1 0,5", "value 2 of -p is '0,5'"),
                ("-p 1 2 -inf", "value 3 of -p is '-inf'"),
                ("-p 1 --sets sets.txt", "only one of"),
                ("-o ./stars.txt", "is an input"),
                ("-o twice --result twice", "two outputs"),
                ("-o twice --result ./twice", "two outputs"),
                ("simulate --count 5 -o astronomy_parameters.txt", "is an input")):
            with self.subTest(call):
                self.assert_fails(call.split(), BAD_CALL, phrase)
        self.assertEqual(self.read("stars.txt"), stars_text())

    def test_a_word_cannot_break_the_line_of_its_error(self):
        self.assert_fails(["--" + "a\n\033" * 1000], BAD_CALL, "unknown option --a??a")

    def test_a_gpu_that_is_not_there(self):
        self.assert_fails(["--backend", "cuda", "--device", 0, "--device", 999], GPU_FAILED)
        self.assert_fails(["--backend", "cuda", "--device", "0,999"], GPU_FAILED)

    def test_a_bad_list_of_gpus(self):
        for text in ("", ",", "0,", "0,,1", "0,-1", "0.5", "0,all", "every", ",".join("0" * 17)):
            with self.subTest(text):
                self.assert_fails(["--device", text], BAD_CALL, "--device")


class BadInputs(StarsiftTest):
    def test_a_command_needs_a_workunit(self):
        for command in ("run", "info", "simulate"):
            self.assert_fails([command], BAD_CALL, "the workunit is missing")

    def test_missing_files_are_named(self):
        self.assert_fails(["-f"], BAD_INPUT, "astronomy_parameters.txt", "No such file")
        self.write("w.lua", workunit_text())
        self.assert_fails(["run", "w.lua"], BAD_INPUT, "stars.txt", "No such file")
        self.assert_fails(["info", "w.lua", "gone.txt"], BAD_INPUT, "gone.txt", "No such file")

    def test_a_bad_line_is_named_and_nothing_is_written(self):
        inputs = self.write_inputs()
        self.write("stars.txt", "2\n210 40 10\n210 forty 10\n")
        self.assert_fails(["-t", "-o", "labels.txt"], BAD_INPUT, "stars.txt:3:")
        self.assertEqual(self.files(), sorted(inputs))


if __name__ == "__main__":
    unittest.main()
