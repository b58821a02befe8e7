"""starsift verify."""
import re
import unittest

from results import ResultTest, as_reported, failing_file, resealed, upstream_log, with_fitness
from support import (BAD_CALL, BAD_INPUT, CANNOT_WRITE, OK, REFUSED, ROOT, VALUES, parse_json,
                     sets_text, stars_text, workunit_text)
from test_upstream import SAMPLES, lattice_stars

SETS = ("--sets", "sets.txt")


class Verify(ResultTest):
    SET_COUNT = 12

    def verdict(self, result, *flags, status=OK):
        done = self.starsift("verify", *self.inputs, result, "--json", *flags, status=status)
        [verdict] = parse_json(done.stdout)
        self.assertEqual(verdict["holds"], done.returncode == OK)
        return verdict

    def assert_refused(self, result, flags, *phrases):
        self.assert_fails(("verify", *self.inputs, result, *flags), REFUSED, *phrases)

    def test_a_true_result_holds_and_nothing_is_written(self):
        before = self.files()
        for call in ((*self.inputs, "good"), (self.inputs[0], "good"), ("good",),
                     ("good", "-a", self.inputs[0], "-s", self.inputs[1], "--method", "grid")):
            done = self.starsift("verify", *call, *SETS)
            self.assertIn("holds: 12 of 12 sets", done.stdout)
            self.assertEqual(done.stderr, "")
        self.assertEqual(self.files(), before)
        self.assertEqual(self.verdict("good", *SETS), {
            "holds": True, "reason": None, "is_log": False, "set_count": 12, "seed": None,
            "is_search": False, "checked_sets": list(range(1, 13)),
            "fitness_tolerance": 1e-7, "largest_difference": 0, "warnings": []})

    def test_the_frozen_sample_still_holds(self):
        stars = self.write("stars.txt", lattice_stars(200, 55))
        sample = ROOT / "tests/samples/version-1.result"
        sets = "\n".join(re.findall(r"^parameters (.*)$", sample.read_text(), re.M))
        self.starsift("verify", SAMPLES / "three-streams.lua", stars, "-f", sample,
                      "--sets", self.write("sets", sets))

    def test_two_hosts_that_agree_on_a_false_figure(self):
        self.write("false", with_fitness(self.good, 4, self.fitnesses[4] + 2e-7))
        self.server("compare", "false", "false")
        self.assert_refused("false", SETS, "set 5 ", repr(self.fitnesses[4]), "1 of 12")
        verdict = self.verdict("false", *SETS, status=REFUSED)
        self.assertIn("set 5 ", verdict["reason"])
        self.assertAlmostEqual(verdict["largest_difference"], 2e-7, delta=1e-14)
        self.verdict("false", *SETS, "--fitness-tolerance", 3e-7)

    def test_a_failed_set_must_really_fail(self):
        self.assert_refused(self.write("lazy", with_fitness(self.good, 0, -999)), SETS, "-999")
        self.produce("failed", "-p", *VALUES[:-1], 1e-5, sets=None)
        self.assertIn("fitness -999\n", self.read("failed"))
        self.verdict("failed", "-p", *VALUES[:-1], 1e-5)

    def test_other_inputs(self):
        self.assert_refused("good", (*SETS, "-y"), "broken_power_law is off, not on")
        self.assert_refused("good", ("-p", *VALUES), "set_count is 12, not 1")
        self.write("other.txt", sets_text([*self.sets[:-1], VALUES]))
        self.assert_refused("good", ("--sets", "other.txt"), "value 2 of set 12")
        for name, text, phrase in (
                ("stars.txt", stars_text(count=199), "star_count is 200, not 199"),
                ("stars.txt", stars_text(seed=2), "fingerprint"),
                (self.inputs[0], workunit_text(steps=(10, 12, 5)), "fingerprint"),
                (self.inputs[0], workunit_text(convolve=21), "convolve is 20, not 21")):
            self.write_inputs()
            self.write(name, text)
            self.assert_refused("good", SETS, "other inputs", phrase)

    def test_a_copied_fingerprint_does_not_hide_other_parameters(self):
        self.write("forged", resealed(self.good.replace(" 151 ", " 152 ", 1)))
        self.assert_refused("forged", SETS, "value 4 of set 1 is 152, not 151")

    def test_a_result_never_chooses_its_own_sets(self):
        self.produce("plain", sets=None)
        self.produce("one", "-p", *self.sets[1], sets=None)
        for flags in ((), ("--no-sets",)):
            self.assert_refused("good", flags, "set_count is 12, not 1", "flags and sets")
            self.assert_refused("one", flags, "value 2 of set 1")
            self.verdict("plain", *flags)

    def test_a_verdict_that_cannot_be_written_is_none(self):
        with open("/dev/full", "w") as full:
            for flags in (SETS, ()):
                self.assert_fails(("verify", "good", "--json", *flags), CANNOT_WRITE,
                                  "standard output", stdout=full)

    def test_logs(self):
        self.write("log", as_reported(upstream_log(self.fitnesses)))
        self.assertTrue(self.verdict("log", *SETS)["is_log"])
        self.assert_refused("log", (), "has 12 sets, not 1")
        self.assert_refused("log", (*SETS, "-f"), "12 of 12")
        self.verdict(self.write("one", upstream_log(self.fitnesses[:1])))

    def test_a_sample_catches_just_the_false_figures_in_it(self):
        self.write("false", with_fitness(self.good, 6, -3))
        drawn, verdicts = set(), set()
        for seed in range(16):
            verdict = self.verdict("false", *SETS, "--sample", 4, "--seed", seed, status=None)
            self.assertEqual(len(set(verdict["checked_sets"])), 4)
            self.assertEqual(verdict["holds"], 7 not in verdict["checked_sets"])
            drawn.update(verdict["checked_sets"])
            verdicts.add(verdict["holds"])
        self.assertEqual((drawn, verdicts), (set(range(1, 13)), {True, False}))
        self.assertEqual(len(self.verdict("good", *SETS, "--sample", 99)["checked_sets"]), 12)

    def test_a_sample_is_unpredictable_but_can_be_repeated(self):
        first, second = (self.verdict("good", *SETS, "--sample", 5) for _ in range(2))
        self.assertNotEqual(first["seed"], second["seed"])
        again = self.verdict("good", *SETS, "--sample", 5, "--seed", first["seed"])
        self.assertEqual(again, first)

    def test_a_malformed_result_is_refused_and_a_missing_one_is_not_judged(self):
        for text in ("", self.good[:-5], "a\0b"):
            self.assertEqual(self.verdict(self.write("bad", text), status=REFUSED)["set_count"], 0)
        self.assert_fails(("verify", "missing", "--json"), BAD_INPUT, "missing: cannot read")
        self.assert_fails(("verify", failing_file(self.folder / "disk")), BAD_INPUT, "cannot read")
        self.assert_fails(("verify", self.inputs[0], "missing", "good"), BAD_INPUT, "missing")

    def test_wrong_calls(self):
        for call, phrase in (((), "the result is missing"), (("a", "b", "c", "d"), "'c'"),
                             (("good", "--tolerance", 1e-5), "--fitness-tolerance?"),
                             (("good", "--sample", 0), "--sample"),
                             (("good", "--no-sets", *SETS), "contradicts"),
                             (("good", "--result", "x"), "does not apply")):
            self.assert_fails(("verify", *call), BAD_CALL, phrase)


if __name__ == "__main__":
    unittest.main()
