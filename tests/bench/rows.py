"""The benchmark's rows. Each takes the programs and gives a line of figures."""
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import server
from process import choose_cores
from programs import OPENCL, TINY_GRID, Failed, Programs, Skipped, Timing
from workunits import BROKEN, FULL_GRID, NARROW, PRODUCTION, STAR_COUNTS, Grid, Workunit

# One core needs minutes for the full grid. Its time is in proportion to the cells.
SAMPLE_GRID = Grid(100, 80, 64)
SCALE = math.prod(FULL_GRID) / math.prod(SAMPLE_GRID)
SAMPLE = PRODUCTION.on(SAMPLE_GRID)

GRID = "--method grid"
REDUCED = "--method reduced"
AVX2 = "--simd avx2"
SINGLE = "--precision single"
SHORT_BUNDLE, CPU_BUNDLE, LONG_BUNDLE = (PRODUCTION.bundle(count) for count in (5, 200, 10000))


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.2f}x"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def agreement(ours: Timing, theirs: Timing, flags: str = "") -> str:
    """Compares the sets that both ran."""
    limit = 5e-8 if SINGLE in flags else 1e-10
    errors = [abs(one - other) for one, other in zip(ours.fitnesses, theirs.fitnesses)]
    if not all(error <= limit for error in errors):
        raise Failed(f"the fitness differs by more than {limit:.0e}: "
                     f"{ours.fitnesses[:len(errors)]} against {theirs.fitnesses}")
    return f"fitness within {max(errors):.0e}"


def scaled_seconds(sample: Timing) -> float:
    """The whole process, had it summed the full grid."""
    return sample.seconds + (SCALE - 1) * sample.integral_seconds


def further_set_seconds(bundle: Timing, first: Timing) -> float:
    return (bundle.seconds - first.seconds) / (len(bundle.fitnesses) - 1)


def require_simd(flags: str) -> None:
    with open("/proc/cpuinfo") as description:
        if AVX2 in flags and "avx2" not in description.read():
            raise Skipped("no AVX2")


def cpu_grid(flags: str, programs: Programs) -> str:
    require_simd(flags)
    peer = programs.peer_on_cpu(SAMPLE)
    ours = programs.ours_on_cpu(SAMPLE, flags)
    return (f"{times(peer.integral_seconds / ours.integral_seconds)} the peer's speed; "
            f"{agreement(ours, peer)}")


def two_cores(programs: Programs) -> str:
    if len(choose_cores(2)) < 2:
        raise Skipped("one core")
    work = PRODUCTION.on(SAMPLE_GRID._replace(mu=FULL_GRID.mu // 2))
    one, two = (programs.ours_on_cpu(work, GRID, cores) for cores in (1, 2))
    return f"{times(one.integral_seconds / two.integral_seconds)} one core's speed"


def cpu_process(work: Workunit, flags: str, programs: Programs) -> str:
    require_simd(flags)
    peer = programs.peer_on_cpu(work.on(SAMPLE_GRID))
    ours = programs.ours_on_cpu(work, flags)
    return (f"{times(scaled_seconds(peer) / ours.seconds)} the peer's speed (scaled); "
            f"{agreement(programs.ours_on_cpu(work.on(SAMPLE_GRID), flags), peer)}")


def gain_split(programs: Programs) -> str:
    peer = scaled_seconds(programs.peer_on_cpu(SAMPLE))
    grid = scaled_seconds(programs.ours_on_cpu(SAMPLE, GRID))
    reduced = programs.ours_on_cpu(PRODUCTION, REDUCED).seconds
    return (f"{times(peer / reduced)} = {times(peer / grid)} from the kernel, "
            f"times {times(grid / reduced)} from the method (scaled)")


def further_sets(programs: Programs) -> str:
    peer = programs.peer_on_cpu(SAMPLE)
    peer_seconds = SCALE * peer.integral_seconds + peer.likelihood_seconds
    ours = further_set_seconds(programs.ours_on_cpu(CPU_BUNDLE, REDUCED),
                               programs.ours_on_cpu(PRODUCTION, REDUCED))
    check = SHORT_BUNDLE.on(Grid(50, 40, 16))
    return (f"{times(peer_seconds / ours)} the peer's speed (scaled); "
            f"{agreement(programs.ours_on_cpu(check, REDUCED), programs.peer_on_cpu(check))}")


def growth(small: Workunit, large: Workunit, programs: Programs) -> str:
    before, after = (programs.ours_on_cpu(work, REDUCED) for work in (small, large))
    return (f"{times(after.seconds / before.seconds)} the time, "
            f"{times(after.peak_megabytes / before.peak_megabytes)} the memory")


def memory(work: Workunit, flags: str, programs: Programs) -> str:
    return f"{programs.ours_on_cpu(work, flags).peak_megabytes:.1f} MB"


def memory_over_bundle(programs: Programs) -> str:
    work = replace(PRODUCTION, grid=TINY_GRID, star_count=200)
    return ", ".join(f"{memory(work.bundle(count), GRID, programs)} for {count:,} sets"
                     for count in (5, LONG_BUNDLE.set_count))


def gpu_time(work: Workunit, flags: str, figure: str, programs: Programs) -> str:
    ours = programs.ours_on_gpu(work, flags)
    line = duration(getattr(ours, figure))
    if not programs.peer:
        return f"{line}; no peer"
    peer = programs.peer_on_gpu(work)
    return (f"{line} against {duration(getattr(peer, figure))}: "
            f"{times(getattr(peer, figure) / getattr(ours, figure))} the peer's speed; "
            f"{agreement(ours, peer, flags)}")


def gpu_launch(programs: Programs) -> str:
    return duration(programs.ours_on_gpu(PRODUCTION, GRID).longest_launch_seconds)


def gpu_sets(programs: Programs) -> str:
    ours = programs.ours_on_gpu(LONG_BUNDLE, "--gpu-likelihood")
    rate = LONG_BUNDLE.set_count / ours.seconds
    if not programs.peer:
        return f"{rate:,.0f} sets a second; no peer"
    peer = programs.peer_on_gpu(SHORT_BUNDLE)
    peer_rate = 1 / further_set_seconds(peer, programs.peer_on_gpu(PRODUCTION))
    return (f"{rate:,.0f} sets a second against {peer_rate:.2f}: {times(rate / peer_rate)} "
            f"the peer's speed; {agreement(ours, peer)}")


class Row(NamedTuple):
    name: str
    title: str
    measure: Callable[[Programs], str]


STRIPE_STARS = STAR_COUNTS[PRODUCTION.wedge]

ROWS = [
    Row("cpu-grid", "The grid's integral, one core (target 3.5x)", partial(cpu_grid, GRID)),
    Row("cpu-grid-avx2", "The same with AVX2", partial(cpu_grid, f"{GRID} {AVX2}")),
    Row("cpu-two-cores", "The grid's integral, two cores (target 1.8x)", two_cores),
    Row("cpu-production", "Whole process, one core (target 4,000x)",
        partial(cpu_process, PRODUCTION, REDUCED)),
    Row("cpu-production-avx2", "The same with AVX2", partial(cpu_process, PRODUCTION, AVX2)),
    Row("cpu-split", "Where that gain comes from: peer / grid, and grid / reduced", gain_split),
    Row("cpu-bundle", "Each further set of 200, one core (target 10,000x)", further_sets),
    Row("cpu-narrow", "Narrow streams, whole process, one core (target 2,000x)",
        partial(cpu_process, NARROW, REDUCED)),
    Row("cpu-broken", "Broken power law, whole process, one core (target 100x)",
        partial(cpu_process, BROKEN, REDUCED)),
    Row("cpu-more-stars", "Ten times the stars, both simulated (at most 10x)",
        partial(growth, replace(PRODUCTION, star_count=STRIPE_STARS),
                replace(PRODUCTION, star_count=10 * STRIPE_STARS))),
    Row("cpu-more-steps", "Ten times the steps on each axis (at most 10x)",
        partial(growth, PRODUCTION, PRODUCTION.on(Grid(*(10 * steps for steps in FULL_GRID))))),
    Row("cpu-memory", "Peak memory, one set (at most 64 MB)", partial(memory, PRODUCTION, REDUCED)),
    Row("cpu-memory-bundle", "Peak memory, 200 sets (at most 256 MB)",
        partial(memory, CPU_BUNDLE, REDUCED)),
    Row("cpu-memory-grid", "Peak memory, the grid with all its rays and 2 r steps (at most 64 MB)",
        partial(memory, PRODUCTION.on(FULL_GRID._replace(r=2)), GRID)),
    Row("cpu-memory-flat", "Peak memory over a long bundle, on a tiny grid", memory_over_bundle),
    Row("gpu-double", "The grid's integral, double (target 95 ms on an H100)",
        partial(gpu_time, PRODUCTION, GRID, "integral_seconds")),
    Row("gpu-single", "The same in single, against the peer's double (target 40 ms)",
        partial(gpu_time, PRODUCTION, f"{GRID} {SINGLE}", "integral_seconds")),
    Row("gpu-opencl", "The same in double through OpenCL (target 2.5x)",
        partial(gpu_time, PRODUCTION, f"{GRID} {OPENCL}", "integral_seconds")),
    Row("gpu-launch", "The longest launch (at most 16.7 ms)", gpu_launch),
    Row("gpu-process", "The grid, whole process (target 0.6 s)",
        partial(gpu_time, PRODUCTION, GRID, "seconds")),
    Row("gpu-bundle", "The same for 5 sets (target 1.2 s)",
        partial(gpu_time, SHORT_BUNDLE, GRID, "seconds")),
    Row("gpu-sets", "10,000 sets, whole process (target 1,000 a second)",
        gpu_sets),
    Row("server-searches", "A search validated and assimilated, one core (target 2% of the task)",
        server.searches),
    Row("server-bundles", "The same for a bundle", server.bundles),
    Row("server-samples", "The same for a sample", server.samples),
    Row("server-submit", "Tasks submitted, less BOINC's own programs", server.submissions),
    Row("server-status", "status with a million tasks (under 1 s)", server.status),
]
