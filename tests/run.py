#!/usr/bin/env python3
"""Runs every test on programs that are already built, and counts the outcomes.

Needs only Python and the checkout, so a build folder can be carried to a machine with a GPU.
"""
import argparse
import os
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SUITE_TIME_LIMIT = 900  # seconds; only to end a hang

# These are slow, or would do the same again, so they run on the first build alone.
ONCE = {Path("tests/boinc/test_client.py"), Path("tests/boinc/test_campaign_clients.py"),
        Path("tests/e2e/test_install.py"), Path("tests/e2e/test_manuals.py"),
        Path("tests/e2e/test_normalisation.py"), Path("tests/e2e/test_sample_answers.py"),
        Path("tests/e2e/test_campaign_samples.py"), Path("tests/boinc/test_sample_task.py"),
        Path("tests/e2e/test_gpu.py"), Path("tests/e2e/test_gpu_fit.py"),
        Path("tests/e2e/test_survey_sample.py"),
        Path("tests/unit/test_oclgrind.c"), Path("tests/boinc/test_opencl_task.py"),
        *(path.relative_to(ROOT) for path in ROOT.glob("tests/python/test_*.py"))}

# A sanitizer's default status, 1, is one that starsift also gives. The CUDA driver needs the gap,
# and PoCL replaces the stack for signals.
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "exitcode=99:allocator_may_return_null=1:protect_shadow_gap=0"
                    ":use_sigaltstack=0",
    "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1",
}

# Both kinds of suite report in the Test Anything Protocol. cmocka's skips are "not ok".
TAP_LINE = re.compile(r"^(?P<failed>not )?ok \d+ (?:# SKIP (?P<skipped>.*)|- .*)$", re.MULTILINE)


def suite_command(source: Path, build: Path) -> list[str]:
    if source.suffix == ".c":
        return [str(build / source.with_suffix(""))]
    # The package's tests run where `make test` has installed it; elsewhere they are skipped.
    installed = build / "python/environment/bin/python"
    python = installed if source.parent.name == "python" and installed.exists() else sys.executable
    return [str(python), "tests/support/tap.py", str(source)]


def run_command(command: list[str], build: Path) -> tuple[bool, str]:
    """Whether it succeeded, and all that it printed."""
    environment = {**SANITIZER_OPTIONS, **os.environ,
                   "STARSIFT_BUILD": str(build), "CMOCKA_MESSAGE_OUTPUT": "TAP"}
    try:
        done = subprocess.run(command, cwd=ROOT, env=environment, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              timeout=SUITE_TIME_LIMIT)
    except (OSError, subprocess.TimeoutExpired) as error:
        return False, f"{error}\n"
    output = done.stdout.decode(errors="replace")
    return done.returncode == 0, f"{output}exit status {done.returncode}\n"


def summary(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped"))


def run_suite(source: Path, build: Path) -> Counter[str]:
    start = time.monotonic()
    succeeded, output = run_command(suite_command(source, build), build)
    tests = list(TAP_LINE.finditer(output))
    counts = Counter("skipped" if test["skipped"] else "failed" if test["failed"] else "passed"
                     for test in tests)
    if not counts["failed"] and not (succeeded and tests):
        counts["failed"] = 1  # a crash, a leak, or a suite without tests
    print(f"  {str(source):44}{time.monotonic() - start:6.1f} s  {summary(counts)}")
    if counts["failed"]:
        print(output)
    for test in tests:
        if test["skipped"]:
            print(f"    skipped {test['skipped']}")
    sys.stdout.flush()
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="+", type=Path, metavar="BUILD",
                        help="a folder that `make test-programs` has filled")
    parser.add_argument("--only", action="append", metavar="WORD",
                        help="run the suites whose path holds this word; may be repeated")
    options = parser.parse_args()
    found = sorted(ROOT.glob("tests/unit/test_*.c")) + sorted(ROOT.glob("tests/*/test_*.py"))
    sources = [source for source in (path.relative_to(ROOT) for path in found)
               if any(word in str(source) for word in options.only or [""])]
    if not sources:
        parser.error("no suite matches")

    counts: Counter[str] = Counter()
    for build in options.builds:
        print(f"Testing {build}", flush=True)
        for source in sources:
            if source not in ONCE or build == options.builds[0]:
                counts += run_suite(source, build.resolve())
    print(summary(counts))
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
