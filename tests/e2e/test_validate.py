"""The result file, and starsift-server's check and compare."""
import itertools
import json
import re
import shutil
import unittest

from results import (KEPT_BYTES, SERVER, ResultTest, as_reported, failing_file, resealed,
                     upstream_log, with_fitness)
from support import (BAD_CALL, BAD_INPUT, CANNOT_WRITE, OK, REFUSED, ROOT, VALUES, parameter_sets,
                     sets_text, stars_text)
from test_upstream import SAMPLES, lattice_stars

UNDECIDED = 3  # to script_validator


class ResultFile(ResultTest):
    def numbers(self, label):
        return [[float(word) for word in line.split()]
                for line in re.findall(rf"^{label} (.*)$", self.good, re.M)]

    def test_holds_every_number_exactly(self):
        reports = self.produce("again")
        self.assertEqual(self.read("again"), self.good)
        self.assertEqual(self.numbers("parameters"), [list(values) for values in self.sets])
        self.assertEqual(self.numbers("fitness"), [[fitness] for fitness in self.fitnesses])
        self.assertEqual(self.numbers("integrals"),
                         [[r["background_integral"], *r["stream_integral"]] for r in reports])
        self.assertEqual(self.numbers("likelihoods"),
                         [[r["background_likelihood"], *r["stream_only_likelihood"]]
                          for r in reports])

    def test_names_the_work_and_the_means(self):
        self.produce("other", "-f", "--method", "grid", "--simd", "portable")
        info = json.loads(self.starsift("info", *self.inputs, "-f", "--sets", "sets.txt",
                                        "--json").stdout)
        lines = self.read("other").splitlines()
        for line in (f"fingerprint {info['fingerprint']}", "model thick-disk", "modfit on",
                     "broken_power_law off", "star_count 200", "set_count 3", "method grid",
                     "backend cpu", "precision double", "simd portable", "tolerance 0"):
            self.assertIn(line, lines)

    def test_is_ascii_and_has_the_documented_checksum(self):
        self.assertRegex(self.good, r"\Astarsift result 1\n[ -~\n]*\Z")
        self.assertEqual(resealed(self.good), self.good)

    def test_a_bad_path_costs_no_computing_and_no_input(self):
        self.assert_fails(("run", "--result", "nowhere/result"), CANNOT_WRITE, "nowhere/result")
        self.assert_fails(("run", "--result", "stars.txt"), BAD_CALL, "is an input")

    def test_a_bundle_too_large_for_the_reader_is_refused_at_once(self):
        values = (*VALUES[:2], *VALUES[2:8] * 32)
        self.write_inputs(values=values)
        self.write("many.txt", ("1 " * len(values) + "\n") * 16000)
        self.assert_fails(("run", "--sets", "many.txt", "--result", "big"), BAD_INPUT, "not 16000")


class Comparison(ResultTest):
    def assert_all_match(self, *names):
        for name in names:
            self.server("check", name)
        for pair in itertools.product(names, repeat=2):
            self.server("compare", *pair)

    def assert_matches_nothing(self, text, *phrases):
        (self.folder / "bad").write_bytes(text if isinstance(text, bytes) else text.encode())
        for arguments in (("check", "bad"), ("compare", "bad", "bad"), ("compare", "good", "bad"),
                          ("compare", "bad", "good")):
            self.assert_server_fails(arguments, "bad:", *phrases)

    def test_files_and_logs_match_each_other(self):
        self.produce("grid", "--method", "grid", "--simd", "portable")
        self.write("ours", self.starsift("--sets", "sets.txt").stderr)
        self.write("theirs", upstream_log(self.fitnesses))
        self.assert_all_match("good", "grid", "ours", "theirs")

    def test_a_gpu_matches_the_cpu_and_upstream(self):
        case = json.loads((SAMPLES / "results.json").read_text())[0]
        stars = self.write("stars.txt", lattice_stars(*case["star_corner"]))
        call = ("run", SAMPLES / case["file"], stars, *case["flags"], "--method", "grid",
                "--all-stars")
        self.starsift(*call, "--result", "cpu", "--backend", "cpu")
        self.write("theirs", upstream_log([case["search_likelihood"]]))
        self.assert_all_match("cpu", "theirs")
        for precision in ("double", "single"):
            done = self.starsift(*call, "--result", precision, "--backend", "cuda", "--precision",
                                 precision, status=None)
            self.skip_without_gpu(done)
            self.assertIn(f"backend cuda\nprecision {precision}\n", self.read(precision))
        self.assert_all_match("cpu", "theirs", "double", "single")

    def test_any_one_fitness_may_move_by_less_than_the_tolerance(self):
        for index, shift in itertools.product(range(self.SET_COUNT), (9e-8, -9e-8, 2e-7, -2e-7)):
            moved = list(self.fitnesses)
            moved[index] += shift
            for text in (with_fitness(self.good, index, moved[index]), upstream_log(moved)):
                call = ("compare", "good", self.write("moved", text))
                if abs(shift) < 1e-7:
                    self.server(*call)
                else:
                    self.assert_server_fails(call, f"set {index + 1} ", "1e-07 is allowed")
                    self.server(*call, "--fitness-tolerance=3e-7")

    def test_a_difference_of_just_the_tolerance_matches(self):
        self.write("a", upstream_log(["-1e-7"]))
        self.write("b", upstream_log(["-2e-7"]))
        self.write("c", upstream_log(["-2.0000000000000005e-7"]))
        self.server("compare", "a", "b")
        self.assert_server_fails(("compare", "a", "c"))
        self.server("compare", "--fitness-tolerance", "0", "a", "a")

    def test_a_failed_set_matches_only_a_failed_set(self):
        self.write("failing.txt", sets_text([VALUES, (*VALUES[:-1], 1e-5)]))
        self.produce("ours", sets="failing.txt")
        self.assertIn("nan\n", self.read("ours"))
        self.write("theirs", upstream_log([self.fitnesses[0], -999]))
        self.assert_all_match("ours", "theirs")
        self.write("finite", upstream_log([self.fitnesses[0], -324]))
        self.assert_server_fails(("compare", "--fitness-tolerance", "1", "ours", "finite"), "set 2")

    def test_other_work_never_matches_even_with_equal_fitnesses(self):
        def assert_differs(phrase, *flags, **sets):
            self.produce("other", *flags, **sets)
            self.assert_server_fails(("compare", "--fitness-tolerance", "1", "good", "other"),
                                     "other work", phrase)

        assert_differs("modfit is on, not off", "-f")
        assert_differs("set_count is 1, not 3", sets=None)
        assert_differs("value 2 of set 1 is", sets=self.write("b.txt", sets_text(self.sets[::-1])))
        assert_differs("fingerprint", "-s", self.write("moved.txt", stars_text(seed=2)))
        self.write("short", upstream_log(self.fitnesses[:2]))
        self.assert_server_fails(("compare", "good", "short"), "has 3 sets", "has 2")

    def test_as_boinc_and_people_keep_them(self):
        log = upstream_log(self.fitnesses)
        killed = log[:log.index("</search_likelihood1>") - 9]
        restarts = upstream_log([-7.0] * 3) * 40
        forms = {
            "reported": as_reported(log),
            "restarted": as_reported(killed + log),
            "first tag wins": as_reported(log + restarts),
            "start cut off": as_reported("<search_likelihood> -1\n" * KEPT_BYTES + log),
            "count cut off": as_reported(log[log.index("WUs>"):]),
            "one line": log.replace("\n", " "),
            "log with CRLF": as_reported(log).replace("\n", "\r\n"),
            "file with CRLF": self.good.replace("\n", "\r\n"),
            "file with a mark and blank lines": "\ufeff" + self.good + "\n\n",
        }
        for (form, text), encoding in itertools.product(forms.items(), ("utf-8", "utf-16")):
            with self.subTest(form=form, encoding=encoding):
                (self.folder / "kept").write_bytes(text.encode(encoding))
                self.server("compare", "good", "kept")

    def test_a_log_without_a_count_has_one_set(self):
        self.write("old", "<search_likelihood> -3.1 </search_likelihood>\n")
        self.assert_all_match("old", self.write("new", upstream_log([-3.1])))

    def test_a_large_bundle_of_ours_survives_reporting(self):
        self.write("many.txt", sets_text(parameter_sets(300)))
        log = self.starsift("--sets", "many.txt", "--result", "many").stderr
        self.server("compare", "many", self.write("log", as_reported("noise\n" * 20000 + log)))

    def test_impossible_fitnesses(self):
        for word in ("nan", "-nan", "inf", "-inf", "-1e999", "junk", "", "-3.1x", "-3,1", "-3 -3",
                     "-0x1p1", "0", "-0.0", "2.5", "-325", "-998.99999999", "-1e300"):
            with self.subTest(word):
                self.assert_matches_nothing(with_fitness(self.good, 1, word), "set 2")
                self.assert_matches_nothing(upstream_log([-3, word]) + upstream_log([-3, -3]),
                                            "set 2")

    def test_empty_junk_and_short(self):
        log = upstream_log(self.fitnesses)
        for text, phrase in (
                ("", "is empty"), (" \r\n\n", "is empty"), ("hello\n", "neither"),
                (bytes(range(256)) * 3, "bad"), (log + "\0", "zero bytes"),
                (self.good[:-30], "cut short"), (self.good * 2, "checksum"),
                (self.good.replace("fitness -", "fitness -1", 1), "checksum"),
                (log[:log.rindex("</search") - 9], "set 3 of 3"),
                (log.replace("> 3 <", "> 4 <"), "set 4 of 4"),
                (log.replace("> 3 <", "> 2 <"), "tags for 3 sets"),
                (log.replace("> 3 <", "> 0 <"), "whole number"),
                (log.replace("search_likelihood1", "x"), "set 2 of 3"),
                (log.replace("number_WUs", "x"), "no <number_WUs>"),
                (log + "<search_likelihood99999999999999999999999>", "limit"),
                (as_reported(upstream_log([-3] * 200)), "set 1 of 200")):
            with self.subTest(phrase):
                self.assert_matches_nothing(text, phrase)

    def test_a_right_checksum_earns_no_trust(self):
        for old, new, phrase in (
                ("result 1", "result 3", "format 3"), ("kind bundle", "kind sweep", "kind"),
                ("fingerprint ", "fingerprint 0", "hex digits"), ("modfit off", "modfit 2", "'2'"),
                ("stream_count 2", "stream_count 33", "0 to 32"),
                ("stream_count 2", "stream_count 1", "should have 2 numbers"),
                ("value_count 14", "value_count 15", "should have 15 numbers"),
                ("value_count 14", "value_count -1", "whole number"),
                ("set_count 3", "set_count 0", "whole number"),
                ("set_count 3", "set_count 2", "after set 2"),
                ("set_count 3", "set_count 4", "cut short"),
                ("set_count 3", "set_count 1000000", "cut short"),
                ("set_count 3", "set_count 4294967299", "whole number"),
                ("set 2\n", "set 1\n", "expected set 2"), (" 151 ", " nan ", "'nan' in parameters"),
                ("integrals ", "integrals x", "in integrals"), ("method ", "", "'method'")):
            with self.subTest(new):
                self.assertIn(old, self.good)
                self.assert_matches_nothing(resealed(self.good.replace(old, new, 1)), phrase)

    def test_a_strangers_text_cannot_steer_a_terminal(self):
        self.assert_matches_nothing(upstream_log(["\x1b[2J\x9b\u202e%n\x07" + "x" * 5000]),
                                    "'?[2J?????%n?x", "x...'")

    def test_a_file_past_the_limit_is_not_read(self):
        with open(self.folder / "huge", "wb") as huge:
            huge.truncate(10**8 + 1)
        self.assert_server_fails(("check", "huge"), "limit")


class Calls(ResultTest):
    def test_wrong_calls_fail_and_are_not_undecided(self):
        for arguments in ((), ("check",), ("compare",), ("compare", "good"),
                          ("check", "good", "good"), ("compare", "good", "good", "good"),
                          ("chek", "good"), ("check", "--fitness-tolerance", "1", "good"),
                          ("compare", "good", "good", "--fitness-tolerance"),
                          *(("compare", f"--fitness-tolerance={value}", "good", "good")
                            for value in ("nan", "-1e-7", "2", "1e-7x"))):
            with self.subTest(arguments):
                self.assert_server_fails(arguments, status=BAD_CALL)
        self.assertIn(b"compare", self.server("--help").stdout)

    def test_a_missing_file_is_invalid(self):
        for name in ("missing", "nowhere/missing", "good/missing", "."):
            self.assert_server_fails(("check", name), f"{name}:")
            self.assert_server_fails(("compare", "good", name), f"{name}:")

    def test_a_file_that_the_server_cannot_reach_is_undecided(self):
        (self.folder / "loop").symlink_to("loop")  # unlike a permission, this stops root too
        for name in ("loop", failing_file(self.folder / "disk")):
            for arguments in (("check", name), ("compare", "good", name)):
                self.assert_server_fails(arguments, "undecided", status=UNDECIDED)

    def test_the_wrappers(self):
        folder = self.folder / "project bin"
        folder.mkdir()
        check, compare, _ = (shutil.copy(ROOT / f"boinc/server/starsift_{name}", folder)
                             for name in ("check", "compare", "verdict"))
        if not shutil.which(SERVER.name):
            self.server("good", program=check, status=UNDECIDED)
            self.server("good", "good", program=compare, status=UNDECIDED)
        # As the loader ends a program that needs a newer C library.
        (folder / SERVER.name).write_text("#!/bin/sh\nexit 1\n")
        (folder / SERVER.name).chmod(0o755)
        self.server("good", program=check, status=UNDECIDED)
        self.server("good", "good", program=compare, status=UNDECIDED)
        (folder / SERVER.name).unlink()
        (folder / SERVER.name).symlink_to(SERVER)
        self.write("moved", with_fitness(self.good, 0, self.fitnesses[0] + 2e-7))
        for program, arguments, status in (
                (check, ("good",), OK), (check, ("sets.txt",), REFUSED), (check, (), BAD_CALL),
                (check, ("--help",), REFUSED), (compare, ("good", "good"), OK),
                (compare, ("good", "moved"), REFUSED), (compare, (), BAD_CALL)):
            self.server(*arguments, program=program, status=status)
        self.write(compare, self.read(compare).replace("=1e-7", "=1e-6"))
        self.server("good", "moved", program=compare)


if __name__ == "__main__":
    unittest.main()
