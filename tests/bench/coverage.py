"""Are the errors right? Fits many simulated stripes, and counts the parameters within 1 sigma.

Each stripe is drawn by `simulate` from one known model, with a seed of its own, and fitted from
random starts. The exit status is 1 if the share is more than three standard errors from 68.3%, or
if the goodness of fit's p-values are not uniform.
"""
import argparse
import json
import math
import statistics
import sys
import tempfile
from pathlib import Path

from programs import succeed

ONE_SIGMA = math.erf(1 / math.sqrt(2))
BACKGROUND = {"epsilon": 0.997, "q": 0.6}
STREAMS = [  # in order of mu, with axes well clear of where they wrap
    {"epsilon": -1.2, "mu": 160.0, "r": 20.0, "theta": 0.8, "phi": 1.0, "sigma": 2.0},
    {"epsilon": -1.0, "mu": 205.0, "r": 35.0, "theta": 2.0, "phi": 2.4, "sigma": 4.0},
]
TRUTH = [value for record in (BACKGROUND, *STREAMS) for value in record.values()]


def lua_table(record: dict[str, float]) -> str:
    return "{ " + ", ".join(f"{key} = {value}" for key, value in record.items()) + " }"


WORKUNIT = f"""wedge = 19
modfit = true
background = {lua_table(BACKGROUND)}
streams = {{ {", ".join(map(lua_table, STREAMS))} }}
area = {{ {{ r_min = 16, r_max = 22.5, r_steps = 700, mu_min = 135, mu_max = 230, mu_steps = 800,
           nu_min = -1.25, nu_max = 1.25, nu_steps = 320 }} }}
"""


def pulls_of(fit: dict) -> list[float]:
    """(fitted - true) / error, in the truth's order, of the parameters that have an error."""
    values, errors = fit["parameters"], fit["errors"]
    firsts = sorted(range(len(BACKGROUND), len(values), 6), key=lambda first: values[first + 1])
    order = [*range(len(BACKGROUND)), *(first + i for first in firsts for i in range(6))]
    return [(values[i] - true) / errors[i] for i, true in zip(order, TRUTH) if errors[i]]


def fit_one(options: argparse.Namespace, folder: Path, seed: int) -> dict:
    starsift, workunit, stars = (str(path) for path in (
        options.starsift.resolve(), folder / "truth.lua", folder / "stars.txt"))
    succeed([starsift, "simulate", workunit, "--count", str(options.stars), "--seed", str(seed),
             "-o", stars])
    fit: dict = json.loads(succeed([starsift, "fit", workunit, stars, "--start", "random",
                                    "--starts", str(options.starts), "--json"]).stdout)
    return fit


def kolmogorov_distance(p_values: list[float]) -> float:
    """From the uniform distribution, times the root of their number."""
    count = len(p_values)
    return math.sqrt(count) * max(max(p - rank / count, (rank + 1) / count - p)
                                  for rank, p in enumerate(sorted(p_values)))


def share_within(pulls: list[float], sigmas: float) -> float:
    return statistics.fmean(abs(pull) <= sigmas for pull in pulls)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("starsift", type=Path)
    parser.add_argument("--seeds", type=int, default=36, help="default: %(default)s")
    parser.add_argument("--stars", type=int, default=50000, help="default: %(default)s")
    parser.add_argument("--starts", type=int, default=32, help="default: %(default)s")
    options = parser.parse_args()
    if options.seeds < 2:
        parser.error("--seeds must be at least 2")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "truth.lua").write_text(WORKUNIT)
        fits = [fit_one(options, Path(scratch), seed) for seed in range(1, options.seeds + 1)]
    stripes = [pulls for pulls in map(pulls_of, fits) if pulls]
    distance = kolmogorov_distance([fit["goodness"]["p_value"] for fit in fits])

    # The parameters of one stripe are correlated, so the stripes are the independent trials.
    shares = [share_within(pulls, 1) for pulls in stripes]
    share, spread = statistics.fmean(shares), statistics.stdev(shares) / math.sqrt(len(shares))
    pulls = [pull for stripe in stripes for pull in stripe]
    print(f"{len(fits)} stripes of {options.stars} stars; "
          f"{len(pulls)} of their {len(fits) * len(TRUTH)} parameters have an error")
    print(f"within 1 sigma: {share:.1%} +/- {spread:.1%} (expected {ONE_SIGMA:.1%})")
    print(f"within 2 sigma: {share_within(pulls, 2):.1%} (expected {math.erf(math.sqrt(2)):.1%})")
    print(f"stripes with a parameter beyond 5 sigma: "
          f"{sum(share_within(stripe, 5) < 1 for stripe in stripes)}")
    print(f"p-values: Kolmogorov's statistic is {distance:.2f} (if uniform, 95% are below 1.36)")
    return 0 if abs(share - ONE_SIGMA) <= 3 * spread and distance < 1.95 else 1


if __name__ == "__main__":
    sys.exit(main())
