"""starsift simulate, and the example workunits that it makes stars for."""
import unittest

from support import (BAD_CALL, BAD_INPUT, CANNOT_WRITE, ROOT, VALUES, StarsiftTest, parameter_sets,
                     sets_text, workunit_text)

Q, FIRST_SIGMA = 1, 7  # places in VALUES


def changed(place, value):
    return VALUES[:place] + (value,) + VALUES[place + 1:]


class SimulateTest(StarsiftTest):
    def setUp(self):
        super().setUp()
        self.write("stripe.lua", workunit_text(steps=(40, 80, 4), cut=True))

    def simulate(self, *arguments, workunit="stripe.lua", count=300):
        self.starsift("simulate", workunit, "--count", count, "-o", "drawn.txt", *arguments)
        return self.read("drawn.txt")

    def test_the_stars_that_a_workunit_names_are_not_replaced(self):
        self.write("named.lua", workunit_text(extra="stars = 'own.txt'"))
        simulate = ["simulate", "named.lua", "--count", 50, "-o"]
        self.starsift(*simulate, "own.txt")
        self.starsift(*simulate, "other.txt", "--seed", 1)
        before = self.read("own.txt")
        self.assert_fails([*simulate, "./own.txt", "--seed", 2], BAD_CALL, "is an input")
        self.assert_fails(["separate", "named.lua", "other.txt", "-o", "own.txt"], BAD_CALL,
                          "is an input")
        self.assertEqual(self.read("own.txt"), before)

    def test_writes_a_count_and_then_plain_rows(self):
        for count in (1, 300):
            first, *rows = self.simulate(count=count).splitlines()
            self.assertEqual(first, str(count))
            self.assertEqual(len(rows), count)
            for row in rows:
                longitude, latitude, distance = map(float, row.split(" "))
                self.assertTrue(0 <= longitude <= 360 and abs(latitude) <= 90, row)
                self.assertTrue(2.29 < distance < 45.71, row)  # magnitudes 16 and 22.5

    def test_the_seed_decides_the_file(self):
        stars = self.simulate("--seed", 5)
        self.assertEqual(self.simulate("--seed", 5), stars)
        self.assertNotEqual(self.simulate("--seed", 6), stars)

    def test_model_flags_count(self):
        self.assertEqual(len({self.simulate(), self.simulate("-f"), self.simulate("-y")}), 3)

    def test_the_true_parameters_fit_best(self):
        self.simulate("-f", count=20000)
        sets = [VALUES, changed(Q, 0.5), changed(Q, 0.62), changed(FIRST_SIGMA, 0.8),
                changed(FIRST_SIGMA, 1.25)]
        reports = self.reports("stripe.lua", "drawn.txt", "-f", "--sets",
                               self.write("sets.txt", sets_text(sets)))
        truth, *others = (report["search_likelihood"] for report in reports)
        self.assertEqual(len(others), 4)
        self.assertGreater(truth, max(others))

    def test_makes_the_star_file_that_the_workunit_names(self):
        self.write("stripe.lua", workunit_text(extra='stars = "drawn.txt"'))
        self.simulate()
        self.assertGreater(self.reports("stripe.lua")[0]["search_likelihood"], -999)

    def test_a_model_that_cannot_be_drawn_leaves_the_old_file(self):
        stars = self.simulate()
        self.write("stripe.lua", workunit_text(changed(FIRST_SIGMA, 1e-4)))
        self.assert_fails(["simulate", "stripe.lua", "--count", 5, "-o", "drawn.txt"], BAD_INPUT,
                          "stripe.lua", "stream 1 vanishes")
        self.assertEqual(self.read("drawn.txt"), stars)
        self.assertEqual(self.files(), ["drawn.txt", "stripe.lua"])

    def test_several_sets_are_refused(self):
        sets = self.write("sets.txt", sets_text(parameter_sets(2)))
        self.assert_fails(["simulate", "stripe.lua", "--count", 5, "-o", "drawn.txt", "--sets",
                           sets], BAD_CALL, "set")

    def test_an_unwritable_file_is_named(self):
        self.assert_fails(["simulate", "stripe.lua", "--count", 5, "-o", "missing/drawn.txt"],
                          CANNOT_WRITE, "missing/drawn.txt")

    def test_the_two_examples_are_twins(self):
        self.assertEqual(self.simulate(workunit=ROOT / "params/example.lua"),
                         self.simulate("-f", workunit=ROOT / "params/example.txt"))


if __name__ == "__main__":
    unittest.main()
