"""Runs one process and measures its wall time and peak memory. Linux only."""
import ctypes
import os
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36

# A child of Python starts with Python's memory as its peak. So a small shell forks the process and
# exits, and we adopt the orphan. It waits for its input to close, which starts the clock.
LAUNCHER = 'exec 3<&0; { read -r _ <&3; exec "$@" >stdout 3<&-; } 2>stderr & echo $!'


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: str
    stderr: str
    seconds: float
    peak_megabytes: float


def choose_cores(count: int) -> set[int]:
    """Fewer than asked if there are fewer. Avoids two threads of one core where it can."""
    allowed = sorted(os.sched_getaffinity(0))
    one_of_each = {}
    for cpu in allowed:
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        one_of_each[siblings.read_text() if siblings.exists() else cpu] = cpu
    return set((list(one_of_each.values()) if len(one_of_each) >= count else allowed)[-count:])


def measure(command: list[str], core_count: int | None) -> Finished:
    """Runs in a fresh folder, pinned to so many cores or free to use them all."""
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1)) != 0:
        raise OSError(ctypes.get_errno(), "cannot adopt orphans")
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            ["sh", "-c", LAUNCHER, "sh", *command], cwd=folder,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE) as launcher:
        assert launcher.stdin and launcher.stdout
        pid = int(launcher.stdout.readline())
        launcher.wait()
        try:
            if core_count:
                os.sched_setaffinity(pid, choose_cores(core_count))
            start = time.perf_counter()
            launcher.stdin.close()
            _, status, usage = os.wait4(pid, 0)
        except BaseException:
            os.kill(pid, signal.SIGKILL)  # a shell's background job ignores Ctrl-C
            raise
        seconds = time.perf_counter() - start
        stdout, stderr = (Path(folder, name).read_text(errors="replace")
                          for name in ("stdout", "stderr"))
    return Finished(os.waitstatus_to_exitcode(status), stdout, stderr, seconds,
                    usage.ru_maxrss * 1024 / 1e6)
