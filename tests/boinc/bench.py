#!/usr/bin/env python3
"""Times a BOINC task: its share of the CPU, its longest GPU launch, and how soon it obeys.

Finds the program in $STARSIFT_BUILD (default build).
"""
import argparse
import os
import tempfile
import time
from pathlib import Path

from e2e import support
from jobs import cpu_seconds, endless_job, gpu_seconds, job_lasting, process_state, saved_position
from slot import CONTROL, Slot

REPEATS = 5
QUIET_SECONDS = 1.5  # longer than the second that a task may take to obey
TICK = 1 / os.sysconf("SC_CLK_TCK")


def long_run(slot: Slot) -> None:
    with tempfile.TemporaryFile("w+") as printed:
        start = time.monotonic()
        slot.start("--json", stdout=printed)
        while "called boinc_finish" not in slot.log() and not slot.has_ended():
            time.sleep(0.01)
        wall, cpu = time.monotonic() - start, process_state(slot.process.pid)[1] * TICK
        if slot.exit_status() != 0:
            raise SystemExit(slot.log())
        printed.seek(0)
        report = support.parse_json(printed.read())[0]
    print(f"On {report['device_name'] or 'the CPU'}, a grid run up to boinc_finish")
    print(f"  wall time        {wall:7.2f} s")
    print(f"  CPU time         {cpu:7.2f} s, {cpu / wall:.1%} of that")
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
    options = parser.parse_args()
    grant = {"ncpus": options.threads, "gpu_device_num": 0 if options.gpu else -1}
    long_job = job_lasting(options.seconds, gpu_seconds if options.gpu else cpu_seconds)
    for measure, job in ((long_run, long_job), (obedience, endless_job())):
        with tempfile.TemporaryDirectory() as folder:
            slot = Slot(Path(folder), job, checkpoint_period=60, **grant)
            try:
                measure(slot)
            finally:
                slot.kill()


if __name__ == "__main__":
    main()
