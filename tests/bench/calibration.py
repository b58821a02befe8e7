"""Are `sample`'s intervals right? Draws stripes from the prior, and counts the truths within them.

The exit status is 1 if a share is more than three standard errors from what it should be, or if the
goodness of fit's p-values are not uniform. With --choose it instead asks the evidence for the
number of clear streams, and the status is 1 if that is wrong for more than one stripe in ten.
"""
import argparse
import json
import math
import random
import statistics
import sys
import tempfile
from pathlib import Path

from coverage import kolmogorov_distance, lua_table
from process import measure
from programs import Failed, succeed

UNCONVERGED = 8  # starsift's exit status
BACKGROUND = {"epsilon": (0.99, 1.0), "q": (0.5, 0.8)}
STREAM = {"epsilon": (-2.5, -0.5), "mu": (145, 220), "r": (10, 40), "theta": (0, math.pi),
          "phi": (0, math.pi), "sigma": (1.5, 6)}
LEVELS = {0.68: ("lower", "upper"), 0.95: ("lower_95", "upper_95")}


def draw_stream(chance: random.Random) -> dict[str, float]:
    stream = {key: chance.uniform(*bounds) for key, bounds in STREAM.items()}
    share = chance.uniform(*(1 / (1 + math.exp(-bound)) for bound in STREAM["epsilon"]))
    return {**stream, "epsilon": math.log(share / (1 - share)),
            "theta": math.acos(chance.uniform(-1, 1))}


def model_text(background: dict[str, float], streams: list[dict[str, float]]) -> str:
    tables = ", ".join(map(lua_table, streams))
    return f"background = {lua_table(background)}; streams = {{ {tables} }}"


def workunit(background: dict[str, float], streams: list[dict[str, float]]) -> str:
    low, high = (model_text({key: bounds[end] for key, bounds in BACKGROUND.items()},
                            [{key: bounds[end] for key, bounds in STREAM.items()}] * len(streams))
                 for end in (0, 1))
    return f"""wedge = 19
modfit = true
{model_text(background, streams)}
min = {{ {low} }}
max = {{ {high} }}
area = {{ {{ r_min = 16, r_max = 22.5, r_steps = 700, mu_min = 135, mu_max = 230, mu_steps = 800,
           nu_min = -1.25, nu_max = 1.25, nu_steps = 320 }} }}
"""


class Stripe:
    def __init__(self, options: argparse.Namespace, folder: Path, seed: int) -> None:
        self.options, self.folder, self.seed = options, folder, seed
        chance = random.Random(seed)
        self.background = {key: chance.uniform(*bounds) for key, bounds in BACKGROUND.items()}
        self.streams = [draw_stream(chance) for _ in range(options.streams)]
        for k, stream in enumerate(self.streams if options.choose else []):
            low, high = STREAM["mu"]  # clear ones: apart, heavy and not wide
            place = (k + chance.uniform(0.25, 0.75)) / options.streams
            stream.update(mu=low + (high - low) * place, epsilon=chance.uniform(-1.8, -1),
                          sigma=chance.uniform(1.5, 3))
        (folder / "truth.lua").write_text(workunit(self.background, self.streams))
        succeed([str(options.starsift.resolve()), "simulate", str(folder / "truth.lua"), "--count",
                 str(options.stars), "--seed", str(seed), "-o", str(folder / "stars.txt")])

    def sample(self, stream_count: int) -> dict | None:
        """From the middle of the bounds, so that it knows nothing of the truth."""
        background, stream = ({key: statistics.fmean(bounds) for key, bounds in table.items()}
                              for table in (BACKGROUND, STREAM))
        (self.folder / "guess.lua").write_text(workunit(background, [stream] * stream_count))
        finished = measure([str(self.options.starsift.resolve()), "sample",
                            str(self.folder / "guess.lua"), str(self.folder / "stars.txt"),
                            "--checkpoint-dir", str(self.folder), "--seed", str(self.seed),
                            "--json", *self.options.flags.split()], None)
        if finished.status not in (0, UNCONVERGED):
            raise Failed(finished.stderr)
        return None if finished.status else json.loads(finished.stdout)

    def truth_beside(self, sample: dict) -> list[float]:
        """With the streams in the sample's order, and each axis by the angles nearest to its."""
        truth, left = list(self.background.values()), list(self.streams)
        for first in range(len(truth), len(sample["median"]), len(STREAM)):
            median = dict(zip(STREAM, sample["median"][first:]))
            stream = min(left, key=lambda one: sum(
                ((one[key] - median[key]) / (STREAM[key][1] - STREAM[key][0])) ** 2
                for key in ("epsilon", "mu", "r", "sigma")))
            left.remove(stream)
            turns = min(((math.remainder(sign * stream["theta"] - median["theta"], math.pi),
                          math.remainder(stream["phi"] + turn - median["phi"], math.tau))
                         for sign, turn in ((1, 0), (-1, math.pi))), key=lambda by: math.hypot(*by))
            truth += {**stream, "theta": median["theta"] + turns[0],
                      "phi": median["phi"] + turns[1]}.values()
        return truth


def report_coverage(pairs: list[tuple[dict, list[float]]]) -> bool:
    names, holds = pairs[0][0]["parameter_names"], True
    angles = [i for i, name in enumerate(names) if name.endswith(("theta", "phi"))]
    for label, places in (("all", range(len(names))), ("angles", angles)):
        for level, (lower, upper) in LEVELS.items():
            # One stripe's parameters are correlated, so the stripes are the independent trials.
            shares = [statistics.fmean(sample[lower][i] <= truth[i] <= sample[upper][i]
                                       for i in places) for sample, truth in pairs]
            spread = math.sqrt(max(statistics.variance(shares), level * (1 - level) / len(places))
                               / len(shares))
            share = statistics.fmean(shares)
            print(f"{label}, {level:.0%} intervals: {share:.1%} +/- {spread:.1%}")
            holds &= abs(share - level) <= 3 * spread
    distance = kolmogorov_distance([sample["goodness"]["p_value"] for sample, _ in pairs])
    print(f"p-values: Kolmogorov's statistic is {distance:.2f} (if uniform, 95% are below 1.36)")
    return holds and distance < 1.95


def calibrate(options: argparse.Namespace, folder: Path) -> bool:
    pairs = []
    for seed in range(1, options.stripes + 1):
        stripe = Stripe(options, folder, seed)
        if sample := stripe.sample(options.streams):
            pairs.append((sample, stripe.truth_beside(sample)))
    print(f"{len(pairs)} of {options.stripes} stripes converged")
    return report_coverage(pairs) and len(pairs) >= 0.95 * options.stripes


def choose(options: argparse.Namespace, folder: Path) -> bool:
    right = 0
    for seed in range(1, options.stripes + 1):
        stripe = Stripe(options, folder, seed)
        fewer, true, more = (sample["log_evidence"] if sample else math.nan for sample in
                             map(stripe.sample, range(options.streams - 1, options.streams + 2)))
        print(f"stripe {seed}: ln Z leads that of one stream fewer by {true - fewer:.1f}, "
              f"and of one more by {true - more:.1f}", flush=True)
        right += true > fewer and true > more
    print(f"right for {right} of {options.stripes}")
    return right >= 0.9 * options.stripes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("starsift", type=Path)
    parser.add_argument("--stripes", type=int, default=100, help="default: %(default)s")
    parser.add_argument("--streams", type=int, default=1, help="default: %(default)s")
    parser.add_argument("--stars", type=int, default=10000, help="default: %(default)s")
    parser.add_argument("--choose", action="store_true")
    parser.add_argument("--flags", default="", help="more for starsift sample")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return 0 if (choose if options.choose else calibrate)(options, Path(scratch)) else 1


if __name__ == "__main__":
    sys.exit(main())
