"""A small stripe with known truth, for the tests of `starsift fit`."""
from support import StarsiftTest, parse_json, workunit_text

# The background, then two streams that are well apart, and thin enough to tell from their mirror
# images in the plane of the stripe.
TRUTH = (0.997, 0.6,
         -1.2, 160.0, 20.0, 0.8, 1.0, 2.0,
         -1.0, 205.0, 30.0, 2.0, 2.4, 2.0)
ONE_STREAM = TRUTH[:8]
EPSILON, MU, R, THETA, PHI, SIGMA = range(2, 8)  # the first stream's places in a set
# Two streams that differ in mu alone, and priors that leave only that free.
TWINS = (0.997, 0.6, -2.6, 160.0, 20.0, 0.8, 1.0, 2.0, -2.6, 205.0, 20.0, 0.8, 1.0, 2.0)
TWINS_PRIORS = ",".join(f"{name}=uniform:{value}:{value}" for name, value in zip(
    ("epsilon", "q", *(f"streams.{key}" for key in ("epsilon", "r", "theta", "phi", "sigma"))),
    TWINS[:3] + TWINS[4:8]))
GRID = (16, 24, 4)
FIT_KEYS = ("search_likelihood", "parameters", "errors", "covariance", "evaluations",
            "starts_at_optimum")


def lua_text(values=ONE_STREAM, extra=""):
    return workunit_text(values, GRID, convolve=10, extra=extra)


def changed(values, place, value):
    return (*values[:place], value, *values[place + 1:])


def classic_text(background_flags="0, 1, 1, 0", stream_flags="1, 1, 1, 1, 1", mu=(135, 160, 230)):
    """A text parameter file with one stream; `mu` is its min, value and max."""
    return f"""number_parameters: 4
background_weight: 0.0
background_parameters[4]: 1.0, 0.6, 12.0, 1.0
background_step[4]: 0, 0, 0, 0
background_min[4]: 0.0, 0.3, 1.0, 0.1
background_max[4]: 3.0, 1.0, 30.0, 3.0
optimize_parameter[4]: {background_flags}
number_streams: 1, 5
stream_weight: -1.2
stream_weight_step: 0
stream_weight_min: -20.0
stream_weight_max: 20.0
optimize_weight: 1
stream_parameters[5]: {mu[1]}, 20.0, 0.8, 1.0, 2.0
stream_step[5]: 0, 0, 0, 0, 0
stream_min[5]: {mu[0]}, 2.0, 0.0, 0.0, 0.1
stream_max[5]: {mu[2]}, 60.0, 3.14, 3.14, 20.0
optimize_parameter[5]: {stream_flags}
convolve: 10
sgr_coordinates: 0
wedge: 19
r[min,max,steps]: 16.0, 22.5, {GRID[0]}
mu[min,max,steps]: 135.0, 230.0, {GRID[1]}
nu[min,max,steps]: -1.25, 1.25, {GRID[2]}
number_cuts: 0
"""


def fit_numbers(fit):
    return {key: fit[key] for key in FIT_KEYS}


class FitTest(StarsiftTest):
    def simulate(self, text, *flags, count=2000):
        self.write("truth", text)
        self.starsift("simulate", "truth", "--count", count, "--seed", 1, "-o", "stars.txt", *flags)

    def fit(self, workunit, *flags):
        done = self.starsift("fit", workunit, "stars.txt", "--json", *flags)
        (fit,) = parse_json(done.stdout)
        return fit

    def fitness(self, workunit, *flags):
        return self.reports(workunit, "stars.txt", *flags)[0]["search_likelihood"]


class SampleTest(FitTest):
    def sample(self, workunit, *flags, **expected):
        done = self.starsift("sample", workunit, "stars.txt", "--json", *flags, **expected)
        (sample,) = parse_json(done.stdout)
        return sample
