"""Runs one file of unittest tests and reports in the Test Anything Protocol, as cmocka does."""
import signal
import sys
import unittest
from pathlib import Path


class Outcomes(unittest.TestResult):
    def __init__(self) -> None:
        super().__init__()
        self.passes: list[unittest.TestCase] = []

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.passes.append(test)


def main(source: Path) -> int:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    outcomes = Outcomes()
    unittest.defaultTestLoader.discover(str(source.parent), source.name).run(outcomes)
    faults = outcomes.failures + outcomes.errors
    faults += [(test, "was expected to fail") for test in outcomes.unexpectedSuccesses]
    lines = [("ok", f"- {test.id()}") for test in outcomes.passes]
    lines += [("ok", f"# SKIP {test.id()}: {reason}") for test, reason in outcomes.skipped]
    lines += [("not ok", f"- {test.id()}\n{trace}") for test, trace in faults]
    print(f"\n1..{len(lines)}")
    for number, (verdict, text) in enumerate(lines, start=1):
        print(verdict, number, text)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
