#!/usr/bin/env python3
"""Times a BOINC task: its share of the CPU, its longest GPU launch, and how soon it obeys.

Finds the program in $STARSIFT_BUILD (default build).
"""
import argparse
import os
import re
import tempfile
import time
from pathlib import Path

from e2e import support
from jobs import (Job, cpu_seconds, endless_job, gpu_seconds, job_lasting, process_state,
                  saved_position)
from slot import CONTROL, Slot

REPEATS = 5
QUIET_SECONDS = 1.5  # longer than the second that a task may take to obey
TICK = 1 / os.sysconf("SC_CLK_TCK")


def whole_run(slot: Slot, *flags: str, **popen: object) -> None:
    start = time.monotonic()
    slot.start(*flags, **popen)
    while "called boinc_finish" not in slot.log() and not slot.has_ended():
        time.sleep(0.01)
    wall, cpu = time.monotonic() - start, process_state(slot.process.pid)[1] * TICK
    if slot.exit_status() != 0:
        raise SystemExit(slot.log())
    print(re.search(r"BOINC task on .*", slot.log())[0])
    print(f"  wall time        {wall:7.2f} s, up to boinc_finish")
    print(f"  CPU time         {cpu:7.2f} s, {cpu / wall:.1%} of that")


def long_run(slot: Slot) -> None:
    with tempfile.TemporaryFile("w+") as printed:
        whole_run(slot, "--json", stdout=printed)
        printed.seek(0)
        report = support.parse_json(printed.read())[0]
    print(f"  longest launch   {1000 * report['longest_launch_seconds']:7.2f} ms")


def flag(slot: Slot, request: str) -> float:
    """Sends a request, and returns the time at which the API took it and set its flag."""
    slot.post(request)
    while slot.channels[CONTROL] and not slot.has_ended():
        time.sleep(0.001)
    return time.monotonic()


def suspend_delay(slot: Slot) -> float:
    """Until the checkpoint is in place. The run writes it with all else idle, then sleeps."""
    flagged = flag(slot, "suspend")
    seen, changed = None, flagged
    while time.monotonic() - changed < QUIET_SECONDS:
        if (now := saved_position(slot.path)) != seen:
            seen, changed = now, time.monotonic()
        time.sleep(0.001)
    return changed - flagged


def quit_delay(slot: Slot) -> float:
    flagged = flag(slot, "quit")
    slot.process.wait()
    return time.monotonic() - flagged


def obedience(slot: Slot) -> None:
    suspends, quits, paused_cpu = [], [], []
    for _ in range(REPEATS):
        slot.start()
        slot.wait_for_progress()
        suspends.append(suspend_delay(slot))
        before = process_state(slot.process.pid)[1]
        time.sleep(1)
        paused_cpu.append((process_state(slot.process.pid)[1] - before) * TICK)
        slot.send("resume")
        slot.wait_for_progress()
        quits.append(quit_delay(slot))
    print(f"From the API's flag, the worst of {REPEATS}")
    print(f"  suspend: saved   {1000 * max(suspends):7.0f} ms")
    print(f"  CPU while paused {1000 * max(paused_cpu):7.0f} ms a second")
    print(f"  quit: gone       {1000 * max(quits):7.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true", help="a task for GPU 0")
    parser.add_argument("--threads", type=int, default=1, help="granted by the client")
    parser.add_argument("--seconds", type=float, default=30, help="of the long run, on one thread")
    parser.add_argument("--search", nargs=3, metavar=("WORKUNIT", "STARS", "STARTS"),
                        help="time this search, under the modified fit, in place of grids")
    options = parser.parse_args()
    grant = {"ncpus": options.threads, "gpu_device_num": 0 if options.gpu else -1}
    if options.search:
        workunit, stars, starts = options.search
        inputs = {"astronomy_parameters.txt": Path(workunit).read_text(),
                  "stars.txt": Path(stars).read_text()}
        runs = [(whole_run, Job(inputs, ("fit", "-f", "--start", "random", "--starts", starts)))]
    else:
        long_job = job_lasting(options.seconds, gpu_seconds if options.gpu else cpu_seconds)
        runs = [(long_run, long_job), (obedience, endless_job())]
    for measure, job in runs:
        with tempfile.TemporaryDirectory() as folder:
            slot = Slot(Path(folder), job, checkpoint_period=60, **grant)
            try:
                measure(slot)
            finally:
                slot.kill()


if __name__ == "__main__":
    main()
