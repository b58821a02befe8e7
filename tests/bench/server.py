"""The rows that measure starsift-server, on `production` in a campaign of a million tasks.

Times are the processor's, which a busy machine hardly changes.
"""
import contextlib
import os
import resource
import statistics
import sys
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from process import choose_cores
from programs import Failed, Programs
from workunits import PRODUCTION, lua_file, parameter_sets

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from campaigns import Job, ProjectFolder  # noqa: E402

NAME = "bench"
RECORDED_TASKS = 1_000_000
SEARCH_COUNT, SEARCH_STARTS = 10, 8000
BUNDLE_SETS, SAMPLE_DRAWS = 10_000, 2000

# Copies of the first task and its result. Half of them found the best fit, and a twentieth also had
# a result refused.
FILLING = f"""
BEGIN;
WITH RECURSIVE number(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM number WHERE n < {RECORDED_TASKS})
INSERT INTO task (campaign, application, kind, state, sets, size, flops, result, fitness)
    SELECT campaign, application, iif(n % 3, 'search', 'follow-up'), state, sets, size, flops,
        result || n, fitness - n % 2 * 1e-9 * n
    FROM task, number WHERE id = 1;
INSERT INTO result (name, task, campaign, fitness, parameters)
    SELECT result, id, campaign, fitness, (SELECT parameters FROM result WHERE rowid = 1)
    FROM task WHERE id > 1;
INSERT INTO result (name, task, campaign, refusal)
    SELECT result || 'x', id, campaign, 'is cut short' FROM task WHERE id % 20 = 0;
COMMIT;
"""


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, choose_cores(1))
    try:
        yield
    except AssertionError as cause:
        raise Failed(cause) from cause
    finally:
        os.sched_setaffinity(0, allowed)


def seconds_of(action: Callable[[], object]) -> float:
    """That the programs which it calls have spent."""
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with one_core():
        action()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start


class Work(NamedTuple):
    job: Job
    result: str
    seconds: float  # of its host
    estimate: float


class Campaign:
    """Has one real search, bundle and sample, and knows how long a host took for each."""

    def __init__(self, programs: Programs):
        self.starsift = programs.starsift
        self.project = ProjectFolder(programs.folder / "project",
                                     self.starsift.with_name("starsift-server"), patience=None)
        self.inputs = (programs.write("campaign.lua", lua_file(PRODUCTION)),
                       programs.stars(PRODUCTION.wedge, None))
        self.project.server("create", NAME, *self.inputs, "--budget", 2 * RECORDED_TASKS)
        self.search = self.compute("--searches", 1, "--starts", SEARCH_STARTS)
        self.project.deliver(self.search.job, self.search.result)
        with self.project.database() as database:
            database.executescript(FILLING)

        lines = (" ".join(row) + "\n" for row in parameter_sets(PRODUCTION.bundle(BUNDLE_SETS)))
        self.sets = programs.write("bundle.txt", "".join(lines))

    @cached_property
    def bundle(self) -> Work:
        return self.compute("--sets", self.sets)

    @cached_property
    def sample(self) -> Work:
        """Of three streams, as a spare one converges slowly."""
        self.project.server("create", "sample", *self.inputs, "--streams", 3)
        return self.compute("--samples", 1, "--draws", SAMPLE_DRAWS, name="sample")

    def submit(self, *flags: object, name: str = NAME) -> list[Job]:
        known = len(self.project.jobs())
        self.project.server("submit", name, *flags)
        return self.project.jobs()[known:]

    def compute(self, *flags: object, name: str = NAME) -> Work:
        (job,) = self.submit(*flags, name=name)
        results: list[str] = []
        seconds = seconds_of(lambda: results.append(
            self.project.compute(job, "--threads", 1, program=self.starsift)))
        ((core_flops,),) = self.project.sql("SELECT core_flops FROM campaign WHERE name = ?", name)
        return Work(job, results[0], seconds, float(job.options["rsc_fpops_est"]) / core_flops)

    def describe(self, work: Work, repeats: int) -> str:
        """Each upload has a new name, and so is judged anew."""
        seconds = [seconds_of(lambda: self.project.deliver(work.job, work.result))
                   for _ in range(repeats)]
        mean = statistics.mean(seconds)
        return (f"{mean:.2f} s (at most {max(seconds):.2f}) for {len(work.result):,} bytes, "
                f"{mean / work.seconds:.2%} of the host's {work.seconds:.0f} s, which were "
                f"estimated at {work.estimate / work.seconds:.2f}x")


campaign_of = cache(Campaign)


def searches(programs: Programs) -> str:
    campaign = campaign_of(programs)
    return f"{SEARCH_STARTS:,} starts: {campaign.describe(campaign.search, SEARCH_COUNT)}"


def bundles(programs: Programs) -> str:
    campaign = campaign_of(programs)
    return f"{BUNDLE_SETS:,} sets: {campaign.describe(campaign.bundle, 3)}"


def samples(programs: Programs) -> str:
    campaign = campaign_of(programs)
    return f"{SAMPLE_DRAWS:,} draws: {campaign.describe(campaign.sample, 3)}"


def submissions(programs: Programs) -> str:
    campaign, count = campaign_of(programs), 500
    seconds = seconds_of(lambda: campaign.project.server("submit", NAME, "--searches", count))
    return f"{count / seconds:.0f} a second"


def status(programs: Programs) -> str:
    project = campaign_of(programs).project
    if project.status(NAME)["valid"] < RECORDED_TASKS:
        raise Failed("the tasks are not all there")
    seconds = statistics.median(seconds_of(lambda: project.status(NAME))
                                for _ in range(programs.repeats))
    megabytes = (project.folder / "starsift.sqlite").stat().st_size / 1e6
    return f"{seconds:.2f} s; the database has {megabytes:,.0f} MB"
