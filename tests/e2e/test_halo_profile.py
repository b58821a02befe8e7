"""A halo that halo_profile names, through every command."""
import csv
import io

from fitting import ONE_STREAM, FitTest, lua_text
from support import BAD_INPUT, REFUSED, parse_json, workunit_text

TRUTH = {"epsilon": 0.997, "innerPower": 1.7, "q": 0.6, "innerBreak": 12, "middlePower": 3.1,
         "outerBreak": 28, "outerPower": 4.6}


def halo_text(extra="", **changes):
    values = ", ".join(f"{key} = {value}" for key, value in {**TRUTH, **changes}.items())
    halo = f"halo_profile = 'doubly-broken'\nbackground = {{{values}}}\n{extra}"
    return workunit_text(ONE_STREAM, (40, 48, 4), convolve=30, extra=halo)


class DoublyBroken(FitTest):
    def setUp(self):
        super().setUp()
        self.simulate(halo_text(), count=20000)

    def test_a_fit_finds_the_truth_and_writes_it_back(self):
        start = halo_text(q=0.8, innerPower=2.2, middlePower=2.6, outerPower=4, outerBreak=33)
        fit = self.fit(self.write("start.lua", start), "--starts", 1, "--write-params", "best.lua")
        self.assertEqual(fit["halo_profile"], "doubly-broken")
        self.assertEqual(fit["parameter_names"][:7], [f"background.{key}" for key in TRUTH])
        for (key, truth), value, error in zip(TRUTH.items(), fit["parameters"], fit["errors"]):
            self.assertLess(abs(value - truth), 4 * error, key)
            self.assertLess(error, truth / 2, key)
        self.assertAlmostEqual(self.fitness("best.lua"), fit["search_likelihood"], places=9)

    def test_its_result_file_holds_for_no_other_halo(self):
        self.starsift("run", "truth", "stars.txt", "--result", "result")
        self.assertIn("halo_profile doubly-broken\n", self.read("result"))
        self.starsift("verify", "truth", "stars.txt", "result")
        self.starsift("verify", self.write("other.lua", lua_text()), "stars.txt", "result",
                      status=REFUSED)

    def test_info_separate_sweep_and_plot(self):
        self.assertIn("doubly-broken halo", self.starsift("info", "truth").stdout)
        (info,) = parse_json(self.starsift("info", "truth", "--json").stdout)
        self.assertEqual(info["halo_profile"], "doubly-broken")
        self.starsift("separate", "truth", "stars.txt", "-o", "members.csv")
        self.assertEqual(len(self.read("members.csv").splitlines()), 20001)
        self.starsift("sweep", "truth", "stars.txt", "--vary", "background.outerBreak", "-o", "csv")
        rows = list(csv.reader(io.StringIO(self.read("csv"))))[1:]
        self.assertAlmostEqual(float(max(rows, key=lambda row: float(row[-1]))[0]), 28, delta=3)
        self.starsift("plot", "truth", "stars.txt", "-o", "wedge.svg")
        self.assertIn("doubly-broken halo", self.read("wedge.svg"))

    def test_the_order_of_the_breaks_does_not_matter(self):
        swapped = self.write("swapped.lua", halo_text(innerBreak=28, outerBreak=12))
        self.assertEqual(self.fitness(swapped), self.fitness("truth"))

    def test_a_break_that_is_not_positive_fails(self):
        self.assertEqual(self.fitness(self.write("zero.lua", halo_text(innerBreak=0))), -999)

    def test_what_does_not_go_with_it_is_refused(self):
        for text, cause in ((halo_text("background.outerBreak = nil"), "outerBreak is missing"),
                            (halo_text(r0=12), "r0"),
                            (halo_text("broken_power_law = true"), "cannot go with"),
                            (halo_text("halo_profile = 'triple'"), '"doubly-broken"')):
            self.assert_fails(["run", self.write("bad.lua", text), "stars.txt"], BAD_INPUT, cause)
