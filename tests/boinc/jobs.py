"""Jobs of a chosen length, their standalone results, and ways to watch one run."""
import math
import re
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from e2e import interruption, support

RESULT_NAME = "starsift_result"
KEPT_BYTES = 64512  # of standard error, from its end, in what the client reports
ALARMING = re.compile(r"error|fail|warning|cannot|can't|unknown|invalid|abort", re.I)


@dataclass
class Job:
    inputs: dict  # text, by logical name
    arguments: tuple = ("--sets", "sets.txt")


@dataclass
class Outputs:
    tags: list
    result: str


def small_job(set_count=2, **workunit):
    return Job({"astronomy_parameters.txt": support.workunit_text(**workunit),
                "stars.txt": support.stars_text(),
                "sets.txt": support.sets_text(support.parameter_sets(set_count))})


def grid_job(rays, set_count=3):
    """With a cut, and about so many rays in each area."""
    side = math.ceil(math.sqrt(rays))
    job = small_job(set_count, steps=(200, side, side), convolve=120, cut=True)
    return Job(job.inputs, (*job.arguments, "--method", "grid"))


def endless_job():
    """Minutes on the fastest GPU."""
    return grid_job(4e7, set_count=30)


def search_job(starts, steps=(100, 400, 20)):
    job = small_job(1, steps=steps, convolve=10,
                    extra="min = { streams = { { sigma = 1 }, { sigma = 1 } } }")
    return Job(job.inputs, ("fit", *job.arguments, "--start", "random", "--starts", str(starts)))


def search_fitness(result):
    return float(re.search(r"^fitness (.*)$", result, re.M)[1])


def run_standalone(job, *flags):
    """Returns the finished process and its result file."""
    with tempfile.TemporaryDirectory(prefix="starsift-test-") as folder:
        for name, text in job.inputs.items():
            Path(folder, name).write_text(text)
        done = subprocess.run([support.STARSIFT, *job.arguments, "--result", RESULT_NAME,
                               "--backend", "cpu", "--threads", "1", *flags],
                              cwd=folder, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr
        return done, Path(folder, RESULT_NAME).read_text()


def standalone(job, *flags):
    done, result = run_standalone(job, *flags)
    return Outputs(support.parse_tags(done.stderr), result)


def cpu_seconds(job):
    """Unlike wall time, this is the same on a busy machine. No other child may end meanwhile."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    run_standalone(job)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


def gpu_seconds(job):
    done, _ = run_standalone(job, "--backend", "cuda", "--json")
    return support.parse_json(done.stdout)[0]["integral_seconds"]


def job_lasting(seconds, measure=cpu_seconds):
    rays = 4
    while (spent := measure(grid_job(rays))) < 0.25:
        rays *= 4
    return grid_job(rays * seconds / spent)


def search_lasting(seconds):
    """A search also has costs that do not grow with its starts, so two are timed."""
    starts, spent = 64, cpu_seconds(search_job(64))
    while (more := cpu_seconds(search_job(2 * starts)) - spent) < 0.25:
        starts, spent = 2 * starts, spent + more
    return search_job(math.ceil(starts * seconds / more))


def gpu_search_lasting(seconds):
    """A GPU is far faster once it leaps in large rounds, so only a long search tells its pace."""
    starts = 65536
    while True:
        done, _ = run_standalone(search_job(starts), "--backend", "cuda", "--json")
        spent = support.parse_json(done.stdout)[0]["seconds"]
        if spent > seconds / 2:
            return search_job(math.ceil(starts * seconds / spent))
        starts *= 3


def wait_for(event, what):
    """Returns event()'s first true value."""
    deadline = time.monotonic() + support.PATIENCE
    while not (value := event()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.05)
    return value


def position_in(checkpoint):
    """That of a search is its number of evaluations, and that of a sample its round's sweeps."""
    count = re.search(rb"^(?:evaluations|sweeps) (\d+)$", checkpoint.read_bytes()[:300], re.M)
    return (int(count[1]),) if count else interruption.position_in(checkpoint)


def saved_position(slot):
    """Of the newest checkpoint; None if there is none, or it is being replaced this instant."""
    try:
        return max(map(position_in, slot.glob("checkpoints/*.checkpoint")), default=None)
    except FileNotFoundError:
        return None


def wait_for_checkpoint(slot, after=interruption.START):
    return wait_for(lambda: (now := saved_position(slot)) and now > after and now, "a checkpoint")


def process_state(pid):
    """(state letter, CPU time of all threads in clock ticks). A zombie and a lost one are Z."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return "Z", 0
    return fields[0], int(fields[11]) + int(fields[12])


def library_folders(pid, name="libboinc"):
    """Where the process has loaded such libraries from."""
    maps = Path(f"/proc/{pid}/maps").read_text()
    return {Path(folder) for folder in re.findall(rf" (/.*)/{name}[^/\n]*$", maps, re.M)}


def wait_until_idle(pid):
    """Until the process lives, but sleeps and has used no CPU time for half a second."""
    def is_idle():
        before = process_state(pid)
        time.sleep(0.5)
        return before[0] == "S" and process_state(pid) == before
    wait_for(is_idle, "the task to pause")
