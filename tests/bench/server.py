"""The rows that measure starsift-server, on `production` in a campaign of a million tasks."""
import contextlib
import os
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from process import choose_cores
from programs import Failed, Programs
from workunits import PRODUCTION, lua_file, parameter_sets

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from campaigns import Job, ProjectFolder  # noqa: E402
from results import resealed  # noqa: E402

NAME = "bench"
RECORDED_TASKS = 1_000_000
SEARCH_COUNT, SEARCH_STARTS = 50, 80
BUNDLE_SETS = 10_000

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
    start = time.perf_counter()
    with one_core():
        action()
    return time.perf_counter() - start


class Campaign:
    """Has one real search and one real bundle, and knows how long a host took for each."""

    def __init__(self, programs: Programs):
        self.starsift = programs.starsift
        self.project = ProjectFolder(programs.folder / "project",
                                     self.starsift.with_name("starsift-server"), patience=None)
        self.project.server("create", NAME, programs.write("campaign.lua", lua_file(PRODUCTION)),
                            programs.stars(PRODUCTION.wedge, None), "--budget", 2 * RECORDED_TASKS)
        (search,) = self.submit("--searches", 1, "--starts", SEARCH_STARTS)
        self.search, self.search_estimate = self.compute(search)
        self.project.deliver(search, self.search)
        with self.project.database() as database:
            database.executescript(FILLING)

        lines = (" ".join(row) + "\n" for row in parameter_sets(PRODUCTION.bundle(BUNDLE_SETS)))
        (self.bundle_job,) = self.submit("--sets", programs.write("bundle.txt", "".join(lines)))
        self.bundle, self.bundle_estimate = self.compute(self.bundle_job)

    def submit(self, *flags: object) -> list[Job]:
        known = len(self.project.jobs())
        self.project.server("submit", NAME, *flags)
        return self.project.jobs()[known:]

    def compute(self, job: Job) -> tuple[str, float]:
        """The result, and the estimated time as a share of the real one."""
        ((core_flops,),) = self.project.sql("SELECT core_flops FROM campaign")
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        result = self.project.compute(job, "--threads", 1, program=self.starsift)
        spent = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
        return result, float(job.options["rsc_fpops_est"]) / core_flops / spent


campaign_of = cache(Campaign)


def searches(programs: Programs) -> str:
    """Each is the real search's result under another task's seed, and costs the server the same."""
    campaign = campaign_of(programs)
    jobs = campaign.submit("--searches", 2 * SEARCH_COUNT, "--starts", SEARCH_STARTS)
    jobs = [job for job in jobs if "random" in job.arguments]
    results = [resealed(campaign.search.replace("seed 1\n", f"seed {job.number}\n"))
               for job in jobs]
    seconds = seconds_of(lambda: list(map(campaign.project.deliver, jobs, results)))
    return f"{len(jobs) / seconds:.1f} a second"


def bundles(programs: Programs) -> str:
    campaign = campaign_of(programs)
    seconds = seconds_of(lambda: campaign.project.deliver(campaign.bundle_job, campaign.bundle))
    return f"{seconds:.2f} s for {BUNDLE_SETS:,} sets, which fill {len(campaign.bundle):,} bytes"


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


def estimates(programs: Programs) -> str:
    campaign = campaign_of(programs)
    return (f"{campaign.search_estimate:.2f}x for a search of {SEARCH_STARTS} starts, "
            f"{campaign.bundle_estimate:.2f}x for a bundle of {BUNDLE_SETS:,} sets")
