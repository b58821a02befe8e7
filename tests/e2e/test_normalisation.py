"""On random workunits, bad ones included, a fit is refused or its probabilities add up to 1."""
import random

from areas import box, model
from support import BAD_INPUT, OK, StarsiftTest, parse_json

WORKUNITS = 40
SURVEY = (150, 190)  # in mu
FINE_STEP = 0.025  # degrees


def open_intervals(limits, cuts):
    """What the cuts leave of the limits."""
    inner = (edge for cut in cuts for edge in cut if limits[0] < edge < limits[1])
    edges = sorted({*limits, *inner})
    return [(low, high) for low, high in zip(edges, edges[1:])
            if not any(first < (low + high) / 2 < last for first, last in cuts)]


class Normalisation(StarsiftTest):
    def draw_workunit(self, seed):
        """Simulates stars, and returns a workunit for them with its head, limits and cuts."""
        rng = random.Random(seed)

        def rarely(usual, *others):
            return rng.choice(others) if rng.random() < 0.12 else usual

        head = f"convolve = 8; modfit = {rng.choice(['true', 'false'])}; wedge = "
        streams = [(rng.uniform(-2, -0.5), rng.uniform(*SURVEY), rng.uniform(8, 35),
                    rng.uniform(0, 3), rng.uniform(0, 6), 10 ** rng.uniform(-0.8, 0.7))
                   for _ in range(rng.randint(1, 2))]
        self.write("truth.lua", model(box(SURVEY), streams=streams, head=head + "19"))
        self.starsift("simulate", "truth.lua", "--count", 400, "--seed", seed, "-o", "stars.txt")

        head += str(rarely(19, 18, 20))
        head += rarely("", "; max = { background = { epsilon = 1.05 } }")
        limits = rarely(SURVEY, (150, 215), (160, 190))
        # Half of the cuts lie on a stream, where they may overlap. Some stick out of the stripe.
        middles = [rng.choice([streams[0][1], rng.uniform(*SURVEY)]) + rng.uniform(-1, 1)
                   for _ in range(rng.choice([0, 0, 1, 2]))]
        cuts = [(middle - rng.uniform(0.5, 3), middle + rng.uniform(0.5, 3)) for middle in middles]

        def steps():
            return [rng.choice(counts) if rng.random() < 0.5 else counts[-1]
                    for counts in ([4, 20, 70, 300], [5, 20, 80, 400], [1, 4, 32])]

        areas = [box(limits, steps=steps()),
                 *(box(cut, rng.choice([1.25, 2]), steps=steps()) for cut in cuts)]
        return model(*areas, streams=streams, head=head), head, limits, cuts

    def integrals(self, *arguments):
        (report,) = self.reports(*arguments)
        return [report["background_integral"], *report["stream_integral"]]

    def total_probability(self, fit, head, limits, cuts):
        """By summing every cell of a fine grid over each open part, so with no cuts."""
        values = fit["parameters"]
        streams = [values[first:first + 6] for first in range(2, len(values), 6)]
        parts = []
        for low, high in open_intervals(limits, cuts):
            area = box((low, high), steps=(260, 1 + int((high - low) / FINE_STEP), 100))
            self.write("part.lua", model(area, streams=streams, head=head, halo=values[:2]))
            parts.append(self.integrals("part.lua", "stars.txt", "--all-stars", "--method", "grid"))
        return sum(stars / fit["stars"] * sum(truths) / used
                   for stars, used, *truths in zip([fit["background_stars"], *fit["stream_stars"]],
                                                   self.integrals("best.lua"), *parts))

    def test_random_workunits(self):
        refused = 0
        for seed in range(WORKUNITS):
            text, *survey = self.draw_workunit(seed)
            done = self.starsift("fit", self.write("model.lua", text), "stars.txt", "--json",
                                 "--write-params", "best.lua", status=None)
            with self.subTest(seed=seed):
                self.assertIn(done.returncode, (OK, BAD_INPUT), done.stderr)
                refused += done.returncode == BAD_INPUT
                if done.returncode == OK:
                    (fit,) = parse_json(done.stdout)
                    self.assertLessEqual(fit["parameters"][0], 1)
                    self.assertAlmostEqual(self.total_probability(fit, *survey), 1, delta=0.01)
        self.assertTrue(WORKUNITS / 4 <= refused <= WORKUNITS * 3 / 4, refused)
