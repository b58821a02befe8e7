"""A survey's posterior and evidence, against a sum over a grid."""
import math

from surveys import SurveyTest

SURVEY = {"tracer": {"distance_error": 0.1},
          "fields": [{"footprint": {"l": [0, 4], "b": [40, 44]}, "distances": [5, 40]}],
          "halo": {"powers": [3], "q": 0.7}}


def log_normal(x, mean, deviation):
    return -((x - mean) / deviation) ** 2 / 2 - math.log(deviation * math.sqrt(2 * math.pi))


class Sample(SurveyTest):
    def test_its_intervals_and_evidence_are_those_of_a_grid(self):
        self.simulate(SURVEY, 400)
        sample = self.report("sample", "truth.lua", "stars.csv", "--draws", 4000, "-o", "draws.csv")
        self.assertTrue(sample["converged"])
        self.assertEqual(len(self.rows("draws.csv")), sample["draw_count"])

        power_step, log_q_step = 0.06, 0.15
        grid = [(2 + power_step * i, -2.4 + log_q_step * j) for i in range(34) for j in range(30)]
        self.write("sets", "".join(f"{power} {math.exp(log_q)}\n" for power, log_q in grid))
        reports = self.reports("truth.lua", "stars.csv", "--sets", "sets")
        best = max(report["log_likelihood"] for report in reports)
        weights = [math.exp(report["log_likelihood"] - best
                            + log_normal(power, 3, 2) + log_normal(log_q, 0, 0.5))
                   for report, (power, log_q) in zip(reports, grid)]
        self.assertAlmostEqual(sample["log_evidence"],
                               best + math.log(sum(weights) * power_step * log_q_step), delta=0.2)
        for axis, (step, scale) in enumerate(((power_step, float), (log_q_step, math.log))):
            for key, share in (("lower", 0.1587), ("median", 0.5), ("upper", 0.8413)):
                value = scale(sample[key][axis])
                below = sum(weight * min(1, max(0, (value - point[axis]) / step + 0.5))
                            for weight, point in zip(weights, grid))
                self.assertAlmostEqual(below / sum(weights), share, delta=0.05)

    def test_a_stopped_sample_ends_as_an_unbroken_one(self):
        command = ("sample", "truth.lua", self.simulate(SURVEY, 400), "--draws", 8000,
                   "--backend", "cpu")
        unbroken = self.report(*command)
        self.stop(command, b"sweeps [1-9]")
        resumed = self.report(*command)
        self.assertLess(resumed.pop("evaluations"), unbroken.pop("evaluations"))
        self.assertEqual(resumed, unbroken)
        self.assertEqual(list(self.folder.glob("checkpoints/*")), [])
