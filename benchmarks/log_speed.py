"""Times the whole `stitch diagnose` process on large logs, beside a plain search of each line.

    python -m benchmarks.log_speed [--runs N]

The logs are made here, from a seed. Times are CPU seconds, the median of the runs.
"""

import argparse
import gzip
import random
import re
import sys
from itertools import cycle

from benchmarks.measuring import expect, measure, median, scratch
from tests.support.repos import STITCH

PLAIN_SEARCH = """
import re, sys
search = re.compile("error|fail|exception", re.IGNORECASE).search
with open(sys.argv[1], encoding="utf-8", errors="replace") as log:
    print(sum(1 for line in log if search(line)))
"""
CAUSE = "src/cart.c:41:9: error: 'subtotal' undeclared (first use in this function)"
WORDS = ["cart", "price", "order", "stock", "parser", "session", "queue", "report", "cache"]
QUIET = (
    "Compiling {word}-{n} v1.{n}.0",
    "tests/test_{word}.py::test_{word}_{n} PASSED",
    "[{n}/99999] Building object src/{word}/{word}_{n}.o",
    "INFO {word} handled request {n} in {n} ms",
)
NOISY = (
    "\x1b[32mtests/test_errors.py::test_{word}_failure_{n} PASSED\x1b[0m",
    "\x1b[33mWARN\x1b[0m {word} {n}: retrying after error",
    "ERROR: {word} {n} was refused, as this test intends",
    "src/{word}.c:{n}:1: warning: unused variable '{word}'",
    "$ ./run {word} {n}",
)
STAMP = "2026-01-02T03:04:05.1234567Z "


def with_cause_in_the_middle(megabytes, forms, stamp=""):
    rng = random.Random(0)
    for number in range(megabytes):
        if number == megabytes // 2:
            yield f"{stamp}{CAUSE}\n".encode()
        made = (
            rng.choice(forms).format(word=rng.choice(WORDS), n=rng.randrange(99999))
            for _ in range(40_000)
        )
        text = "".join(f"{stamp}{line}\n" for line in made).encode()
        yield text[: text.rindex(b"\n", 0, 1_000_000) + 1]


def spliced(megabytes, folder, *, whole=False):
    """Real logs end to end, with one error in the middle. Unless `whole`, they lose their own
    alarming lines."""
    alarming = re.compile(rb"(?i)error|fail|exception|fatal|panic|traceback|exit")
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".log", ".gz"))
    random.Random(0).shuffle(paths)
    size, half = 0, megabytes * 500_000
    for path in cycle(paths):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as log:
            for line in (line for line in log if whole or not alarming.search(line)):
                yield line
                if size < half <= size + len(line):
                    yield f"\n{CAUSE}\n".encode()
                size += len(line)
                if size >= 2 * half:
                    return


def cases():
    """(name, chunks, whether the excerpt must hold CAUSE)"""
    yield "20 MB, plain", with_cause_in_the_middle(20, QUIET), True
    yield "20 MB, timestamps", with_cause_in_the_middle(20, QUIET, STAMP), True
    yield "20 MB, colour, alarming words", with_cause_in_the_middle(20, NOISY, STAMP), True
    yield "200 MB, timestamps", with_cause_in_the_middle(200, QUIET, STAMP), True
    yield "one 50 MB line", (b"error " * 166_667 for _ in range(50)), False
    errors = (f"src/m{n % 997}.py:{n}:1: F401 `m{n}` is unused\n".encode() for n in range(10**6))
    yield "a million error lines", errors, False
    yield "20 MB of random bytes", (random.Random(n).randbytes(10**6) for n in range(20)), False
    yield "empty", [], False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = range(parser.parse_args().runs)
    print(f"{'log':32}{'stitch':>8}{'search':>8}{'ratio':>7}{'peak MB':>9}")
    with scratch() as folder:
        log = folder / "job.log"
        for name, chunks, has_cause in cases():
            with log.open("wb") as file:
                file.writelines(chunks)
            cost = median(measure([STITCH, "diagnose", "--output", "json", log]) for _ in runs)
            plain = median(measure([sys.executable, "-c", PLAIN_SEARCH, log]) for _ in runs)
            expect(cost.code == 0 and (not has_cause or CAUSE in cost.json["excerpt"]), cost)
            times = f"{cost.cpu:8.2f}{plain.cpu:8.2f}{cost.cpu / plain.cpu:7.2f}"
            print(f"{name:32}{times}{cost.megabytes:9.0f}")


if __name__ == "__main__":
    main()
