"""Runs libFuzzer on each reader in turn. `make fuzz` builds the program and calls this."""
import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from targets import HERE, TARGETS, environment, findings, seeds

HANG_SECONDS = 30  # for one input; a Lua script may take 2
MAX_INPUT_BYTES = 8192


def fuzz(target: str, build: Path, seconds: int) -> bool:
    """Whether nothing was found. The corpus is kept, so that the next run goes further."""
    folder = build / "runs" / target
    corpus, log = folder / "corpus", folder / "log"
    corpus.mkdir(parents=True, exist_ok=True)
    for path in seeds(target) + findings(target):
        shutil.copyfile(path, corpus / path.name)
    dictionaries = [f"-dict={path}" for path in HERE.glob(f"dictionaries/{target}.dict")]
    with tempfile.TemporaryDirectory(dir=folder) as scratch, log.open("w") as stream:
        status = subprocess.call(
            [build / "tests/fuzz/libfuzzer", f"-max_total_time={seconds}", *dictionaries,
             f"-timeout={HANG_SECONDS}", f"-max_len={MAX_INPUT_BYTES}",
             f"-artifact_prefix={folder}/", corpus],
            env=environment(target, scratch), stdout=stream, stderr=stream)
    output = log.read_text(errors="replace")
    done = re.search(r"^#(\d+)\s+DONE +cov: (\d+)", output, re.MULTILINE)
    if status == 0 and done:
        print(f"  {target:20}{int(done[1]):12,} inputs {int(done[2]):6,} edges  clean", flush=True)
        return True
    report = re.split(r"^#\d+\t.*\n", output, flags=re.MULTILINE)[-1]
    print(f"  {target:20}failed:\n{report}\nThe whole log is {log}. Once the fault is mended, "
          f"keep the input in tests/fuzz/findings/{target}.", flush=True)
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of the build with libFuzzer")
    parser.add_argument("--seconds", type=int, required=True, help="for each target")
    parser.add_argument("--only", action="append", metavar="WORD",
                        help="run the targets whose name holds this word; may be repeated")
    options = parser.parse_args()
    chosen = [name for name in TARGETS if any(word in name for word in options.only or [""])]
    if not chosen:
        parser.error(f"no target matches; they are {', '.join(TARGETS)}")
    if options.seconds < 1:
        parser.error("each target needs at least a second")
    clean = [fuzz(target, options.build.resolve(), options.seconds) for target in chosen]
    print(f"{sum(clean)} of {len(clean)} targets ran clean for {options.seconds} s each.")
    return 0 if all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
