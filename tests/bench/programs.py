"""Runs starsift and the peer on a workunit, and reads what they print."""
import json
import re
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import workunits
from process import Finished, measure
from workunits import PRODUCTION, Grid, Workunit

REPEAT_SECONDS = 4.0  # no repeat starts once a measurement has taken this long
TINY_GRID = Grid(8, 8, 4)
OPENCL = "--backend opencl"  # measured only on a card that CUDA has too, so never on PoCL
GPU_FAILED = 6  # starsift's exit status


class Skipped(Exception):
    """The machine lacks something that a row needs."""


class Failed(Exception):
    """A program failed, or two of them disagree."""


@dataclass(frozen=True)
class Timing:
    seconds: float  # the whole process
    peak_megabytes: float
    integral_seconds: float  # these three are the first set's
    likelihood_seconds: float
    longest_launch_seconds: float
    fitnesses: tuple[float, ...]


def succeed(command: list[str], cores: int | None = None) -> Finished:
    finished = measure(command, cores)
    if finished.status:
        raise Failed(f"{Path(command[0]).name} gave exit status {finished.status}: "
                     f"{finished.stderr.strip()[-300:]}")
    return finished


def read_ours(finished: Finished) -> Timing:
    sets = [json.loads(line) for line in finished.stdout.splitlines()]
    return Timing(finished.seconds, finished.peak_megabytes, sets[0]["integral_seconds"],
                  sets[0]["likelihood_seconds"], sets[0].get("longest_launch_seconds") or 0.0,
                  tuple(result["search_likelihood"] for result in sets))


def read_peer(finished: Finished, on_gpu: bool) -> Timing:
    def numbers(pattern: str) -> list[float]:
        found = re.findall(pattern + r" (\S+)", finished.stderr)
        if not found:
            raise Failed(f"the peer printed no '{pattern}': {finished.stderr.strip()[-300:]}")
        return [float(number) for number in found]

    # Only its OpenCL path prints the first, which leaves out the time to compile the kernel.
    integral = numbers("Integration time:" if on_gpu else "Integral 0 time =")
    return Timing(finished.seconds, finished.peak_megabytes, integral[0],
                  numbers("Likelihood time =")[0], 0.0, tuple(numbers(r"<search_likelihood\d*>")))


@dataclass(frozen=True)
class Programs:
    """Rows share measurements: each is taken once, when it is first asked for."""
    starsift: Path
    peer: Path | None
    stars_folder: Path | None
    folder: Path
    repeats: int

    def write(self, ending: str, text: str) -> str:
        path = self.folder / f"{len(list(self.folder.iterdir()))}-{ending}"
        path.write_text(text)
        return str(path)

    @cache
    def stars(self, wedge: int, count: int | None) -> str:
        if self.stars_folder and not count:
            return str(self.stars_folder / f"stars-{wedge}.txt")
        model = self.write("model.lua", workunits.lua_file(workunits.STAR_MODELS[wedge]))
        path = self.write("stars.txt", "")
        succeed([str(self.starsift), "simulate", model, "--seed", "1", "-o", path,
                 "--count", str(count or workunits.STAR_COUNTS[wedge])])
        return path

    def inputs(self, work: Workunit) -> list[str]:
        path = (self.write("bundle.txt", workunits.text_file(work)) if work.set_count > 1
                else self.write("workunit.lua", workunits.lua_file(work)))
        return ["-a", path, "-s", self.stars(work.wedge, work.star_count), "-i", *work.flags()]

    def our_command(self, work: Workunit, flags: str) -> list[str]:
        command = [str(self.starsift), "run", "--json", *self.inputs(work), *flags.split()]
        if work.set_count > 1:
            lines = (" ".join(values) + "\n" for values in workunits.parameter_sets(work))
            command += ["--sets", self.write("sets.txt", "".join(lines))]
        return command

    def peer_command(self, work: Workunit, flags: str) -> list[str]:
        if not self.peer:
            raise Skipped("no peer")
        command = [str(self.peer), *self.inputs(work), *flags.split()]
        if work.set_count > 1:
            values = [value for values in workunits.parameter_sets(work) for value in values]
            command += ["-np", str(len(values)), "-p", *values]
        return command

    def median(self, work: Workunit, run: Callable[[], Timing]) -> Timing:
        runs = [run()]
        while len(runs) < self.repeats and sum(done.seconds for done in runs) < REPEAT_SECONDS:
            runs.append(run())
        if len(runs[0].fitnesses) != work.set_count:
            raise Failed(f"{len(runs[0].fitnesses)} results for {work.set_count} sets")
        figures = {name: statistics.median(getattr(done, name) for done in runs)
                   for name in vars(runs[0]) if name != "fitnesses"}
        return Timing(**figures, fitnesses=runs[0].fitnesses)

    @cache
    def ours_on_cpu(self, work: Workunit, flags: str, cores: int = 1) -> Timing:
        command = self.our_command(work, f"--backend cpu --threads {cores} {flags}")
        return self.median(work, lambda: read_ours(succeed(command, cores)))

    @cache
    def peer_on_cpu(self, work: Workunit) -> Timing:
        command = self.peer_command(work, "--force-no-opencl")
        return self.median(work, lambda: read_peer(succeed(command, 1), on_gpu=False))

    @cache
    def has_gpu(self, flags: str = "") -> bool:
        """Also warms the driver."""
        command = self.our_command(PRODUCTION.on(TINY_GRID),
                                   f"--backend cuda --method grid {flags}")
        return measure(command, None).status != GPU_FAILED

    @cache
    def ours_on_gpu(self, work: Workunit, flags: str) -> Timing:
        if not self.has_gpu() or (OPENCL in flags and not self.has_gpu(OPENCL)):
            raise Skipped("no GPU")
        command = self.our_command(work, f"--backend cuda {flags}")
        return self.median(work, lambda: read_ours(succeed(command)))

    @cache
    def warm_peer(self) -> None:
        # Small first, to notice a peer that falls back on the CPU before it takes minutes.
        for work in PRODUCTION.on(Grid(32, 64, 16)), PRODUCTION:
            read_peer(succeed(self.peer_command(work, "-r")), on_gpu=True)

    @cache
    def peer_on_gpu(self, work: Workunit) -> Timing:
        """Each figure is the better of its two ways to wait for the GPU."""
        self.warm_peer()

        def timed(flags: str) -> Timing:
            command = self.peer_command(work, flags)
            return self.median(work, lambda: read_peer(succeed(command), on_gpu=True))

        one, other = vars(timed("-r")), vars(timed("-r -m -1"))
        return Timing(**{name: min(one[name], other[name]) for name in one})
