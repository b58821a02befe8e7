"""Measures `starsift sample`'s effective draws a second, and bounds those of NUTS and emcee.

`ours` samples, and leaves its draws in FOLDER. The others start their chains at those draws, so
they are spared the search, and their compiling and tuning are not timed. The workunit is a text
file for an SDSS stripe without cuts, taken with the modified fit. It needs JAX and SciPy, and
NumPyro or emcee.
"""
import argparse
import ctypes
import json
import re
import shlex
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import logit, ndtri

from programs import succeed

AGREEMENT = 0.2  # in ln L, up to a constant, between another likelihood and ours
NUTS_CHAINS = 8  # as many as ours
MODFIT = 1  # STARSIFT_MODFIT


def run_ours(options):
    options.folder.mkdir(parents=True, exist_ok=True)
    print("| Seed | Seconds | Worst R-hat | Fewest effective draws | A second | ln Z |\n"
          "|--:|--:|--:|--:|--:|--:|")
    reports = []
    for seed in options.seeds:
        path = options.folder.resolve() / f"{seed}.json"
        finished = succeed([str(options.starsift.resolve()), "sample", "--modfit", "--json",
                            str(options.parameters.resolve()), str(options.stars.resolve()),
                            "--seed", str(seed), "-o", str(path.with_suffix(".csv")),
                            *shlex.split(options.flags)])
        report = json.loads(finished.stdout)
        draws = min(report["effective_draws"])
        reports.append({**report, "rate": draws / finished.seconds})
        path.write_text(json.dumps(reports[-1]))
        print(f"| {seed} | {finished.seconds:.1f} | {max(report['r_hat']):.4f} | {draws:.0f} "
              f"| {reports[-1]['rate']:.1f} | {report['log_evidence']:.2f} |", flush=True)
    lower, median, upper = (np.array([report[key] for report in reports])
                            for key in ("lower", "median", "upper"))
    spread = np.ptp([lower, median, upper], axis=1) / np.mean(upper - lower, axis=0)
    print(f"\nMedians and the ends of intervals agree to {spread.max():.2f} of an interval.")


class Posterior:
    """Our first seed's draws and priors, and a chart without bounds. Angles may go round."""

    def __init__(self, folder):
        paths = sorted(folder.glob("*.json"))
        reports = [json.loads(path.read_text()) for path in paths]
        self.rate = np.median([report["rate"] for report in reports])
        self.names = reports[0]["parameter_names"]
        table = np.loadtxt(paths[0].with_suffix(".csv"), delimiter=",", skiprows=1)
        table = np.random.default_rng(1).permutation(table)
        self.draws, self.log_likelihoods = table[:, :-2], table[:, -2]
        priors = np.array([re.fullmatch(r"(uniform|logistic|isotropic) from (\S+) to (\S+)",
                                        prior).groups() for prior in reports[0]["priors"]])
        self.kinds, (self.low, high) = priors[:, 0], priors[:, 1:].astype(float).T
        self.width = high - self.low
        self.is_angle = np.array([name.endswith(("theta", "phi")) for name in self.names])
        shares = np.clip((self.draws - self.low) / self.width, 1e-9, 1 - 1e-9)
        points = np.where(self.is_angle, self.draws, logit(shares))
        self.scales = np.ptp(np.percentile(points, [31, 69], axis=0), axis=0)
        self.points = points / self.scales

    def values(self, points, xp=np):
        """The sets at these points, and the log of the prior's density there."""
        z = points * self.scales
        log_share, log_rest = -xp.logaddexp(0, -z), -xp.logaddexp(0, z)
        values = xp.where(self.is_angle, z, self.low + self.width * xp.exp(log_share))
        logistic, polar = (values[..., self.kinds == kind] for kind in ("logistic", "isotropic"))
        return values, ((log_share + log_rest)[..., ~self.is_angle].sum(axis=-1)
                        + (logistic - 2 * xp.logaddexp(0, logistic)).sum(axis=-1)
                        + xp.log(xp.abs(xp.sin(polar))).sum(axis=-1))

    def check(self, log_likelihoods):
        """Takes another's figures for our first draws."""
        errors = log_likelihoods - self.log_likelihoods[:len(log_likelihoods)]
        worst = np.abs(errors - errors.mean()).max()
        print(f"Its ln L is within {worst:.1e} of ours at {len(errors)} draws, but for a constant.")
        if not worst <= AGREEMENT:
            sys.exit("That is another likelihood.")

    def scores(self, points):
        """Normal scores of their ranks among our draws, by which effective draws are counted."""
        normal = ndtri((np.arange(len(self.points)) + 0.625) / (len(self.points) + 0.25))
        return np.stack([np.interp(points[..., i], np.sort(ours), normal)
                         for i, ours in enumerate(self.points.T)], axis=-1)


def report_bound(posterior, points, seconds):
    """`points` is by step, chain and parameter.

    A short run cannot show its autocorrelation time, but it bounds it. A reversible chain with the
    correlation c at lag k has about c^n or more at lag n k, so its time is 2 k c / (1 - c) at
    least. As the chains begin in the posterior, 1 - c is half the mean square of a score's change.
    """
    scores = posterior.scores(points)
    steps, chains, _ = scores.shape
    print(f"{chains} chains made {steps} steps in {seconds:.1f} s.\n\n"
          "| Lag, seconds | Slowest parameter | Its correlation | Effective draws a second, at "
          "most | Ours, times that |\n|--:|---|--:|--:|--:|")
    lags = [steps // parts for parts in (8, 4, 2)]
    correlations = np.array([1 - np.mean((scores[lag:] - scores[:-lag]) ** 2, axis=(0, 1)) / 2
                             for lag in lags])
    slowest = correlations[0].argmax()  # at a longer lag, noise would choose it
    for lag, kept in zip(lags, correlations[:, slowest]):
        lag_seconds = seconds * lag / steps
        rate = chains * (1 - kept) / (2 * kept * lag_seconds) if kept > 0 else np.inf
        print(f"| {lag_seconds:.1f} | {posterior.names[slowest]} | {kept:.3f} | {rate:.3g} "
              f"| {posterior.rate / rate:.0f} |")
    within = scores.var(axis=0, ddof=1).mean(axis=0)
    r_hat = np.sqrt((steps - 1) / steps + scores.mean(axis=0).var(axis=0, ddof=1) / within)
    print(f"\nIts worst R-hat is {r_hat.max():.2f}. Ours gave {posterior.rate:.1f} a second.")


def steps_for(seconds, step):
    """What step() returns, time after time, and the seconds that this really took."""
    started, results = time.perf_counter(), []
    while time.perf_counter() - started < seconds or len(results) < 8:
        results.append(step())
    return np.array(results), time.perf_counter() - started


def fastest_jax_likelihood(posterior, tables):
    import jax

    from jax_likelihood import log_likelihood

    rates, batches = {}, posterior.draws[:12 * NUTS_CHAINS].reshape(12, NUTS_CHAINS, -1)
    for recomputes in False, True:
        form = partial(log_likelihood, recomputes=recomputes)
        compiled = jax.jit(jax.vmap(jax.value_and_grad(form), (0, None)))
        posterior.check(np.concatenate([compiled(batch, tables)[0] for batch in batches]))
        results, seconds = steps_for(0.3, lambda: np.asarray(compiled(batches[0], tables)[1]))
        rates[form] = len(results) * NUTS_CHAINS / seconds
        print(f"With recomputes={recomputes}, it gives {rates[form]:.0f} gradients a second.")
    return max(rates, key=rates.get)


def run_nuts(options):
    import jax
    from numpyro.diagnostics import effective_sample_size
    from numpyro.infer.hmc import hmc

    from jax_likelihood import Stripe, tables_of

    posterior = Posterior(options.folder)
    tables = tables_of(Stripe(options.parameters, options.stars))
    log_likelihood = fastest_jax_likelihood(posterior, tables)

    def potential(tables, point):
        values, log_prior = posterior.values(point, jax.numpy)
        return -log_likelihood(values, tables) - log_prior

    # The tables go as arguments, since the compiler is very slow with large constants.
    begin, draw = hmc(potential_fn_gen=lambda tables: partial(potential, tables), algo="NUTS")

    def first_state(point, key, tables):
        return begin(point, options.warm_up, step_size=0.1, dense_mass=True, rng_key=key,
                     max_tree_depth=options.depth, model_args=(tables,))

    started, keys = time.perf_counter(), jax.random.split(jax.random.PRNGKey(1), NUTS_CHAINS)
    state = jax.jit(jax.vmap(first_state, (0, 0, None)))(posterior.points[:len(keys)], keys, tables)
    advance = jax.jit(jax.vmap(lambda state, tables: draw(state, (tables,)), (0, None)))
    advance, gradients = advance.lower(state, tables).compile(), []
    print(f"Compiling took {time.perf_counter() - started:.0f} s.", flush=True)

    def step():
        nonlocal state
        state = advance(state, tables)
        gradients.append(np.asarray(state.num_steps).sum())
        return np.asarray(state.z)

    started = time.perf_counter()
    for _ in range(options.warm_up):
        step()
    print(f"Tuning took {time.perf_counter() - started:.0f} s.")
    gradients.clear()
    points, seconds = steps_for(options.seconds, step)
    print(f"On {jax.devices()[0].device_kind}, NUTS used {sum(gradients) / seconds:.0f} gradients "
          f"a second, {np.mean(gradients) / NUTS_CHAINS:.0f} for a draw.")
    report_bound(posterior, points, seconds)
    own = sum(effective_sample_size(chain[None]) for chain in points.swapaxes(0, 1))
    print(f"Were each chain's own peak the whole posterior, it would give {own.min() / seconds:.1f}"
          " a second.")


def library_likelihood(path, parameters, stars):
    """A function of many sets, through `starsift_evaluate`."""
    library, error = ctypes.CDLL(str(path.resolve())), ctypes.create_string_buffer(1028)
    library.starsift_open.restype = ctypes.c_void_p
    with tempfile.NamedTemporaryFile() as file:
        np.savetxt(file.name, stars, header=str(len(stars)), comments="")
        work = library.starsift_open(bytes(parameters), file.name.encode(), MODFIT, error)

    def log_likelihoods(sets):
        fitnesses = np.empty(len(sets))
        if not work or library.starsift_evaluate(
                ctypes.c_void_p(work), np.ascontiguousarray(sets).ctypes,
                ctypes.c_size_t(len(sets)), fitnesses.ctypes, error):
            sys.exit(ctypes.string_at(ctypes.byref(error, 4)).decode())
        return fitnesses * len(stars) * np.log(10)
    return log_likelihoods


def run_emcee(options):
    import emcee

    from jax_likelihood import Stripe

    posterior = Posterior(options.folder)
    log_likelihoods = library_likelihood(options.library, options.parameters,
                                         Stripe(options.parameters, options.stars).stars)
    posterior.check(log_likelihoods(posterior.draws[:100]))

    def log_posteriors(points):
        values, log_priors = posterior.values(points)
        return log_likelihoods(values) + log_priors

    size = len(posterior.names)
    sampler = emcee.EnsembleSampler(2 * size, size, log_posteriors, vectorize=True)
    states = sampler.sample(posterior.points[:2 * size], iterations=None, store=False)
    next(states)
    points, seconds = steps_for(options.seconds, lambda: next(states).coords.copy())
    print(f"emcee evaluated {2 * size * len(points) / seconds:.0f} sets a second, and accepted "
          f"{np.diff(points, axis=0).any(axis=2).mean():.1%}.")
    report_bound(posterior, points, seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "folder", "parameters", "stars":
        parser.add_argument(name, type=Path, metavar=name.upper())
    samplers = parser.add_subparsers(required=True)
    ours, nuts, emcee = (samplers.add_parser(name) for name in ("ours", "nuts", "emcee"))
    ours.add_argument("starsift", type=Path)
    ours.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4])
    ours.add_argument("--flags", default="", help="more for it, as in --flags='--backend cpu'")
    nuts.add_argument("--warm-up", type=int, default=300, help="draws (default: %(default)s)")
    nuts.add_argument("--depth", type=int, default=6, help="of a tree (default: %(default)s)")
    emcee.add_argument("library", type=Path, help="libstarsift.so, of any release")
    for each in nuts, emcee:
        each.add_argument("--seconds", type=float, default=30, help="default: %(default)s")
    for each, run in (ours, run_ours), (nuts, run_nuts), (emcee, run_emcee):
        each.set_defaults(run=run)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
