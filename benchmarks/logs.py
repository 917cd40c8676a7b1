"""Scores the excerpt and the triage on labelled CI logs.

    python -m benchmarks.logs CORPUS [--max-chars N] [--misses]

Each folder in CORPUS holds logs and a labels.jsonl. A label has `log`, `project`, and one of
`evidence` (the text that explains the failure), `intermittent` (true or false) or `types` (the
error types that are right, with `files` for those that may be blamed).

A third of each set is held out and scored apart: by project, or by time where a set has only one.
--misses never lists those, so that nobody tunes on them.
"""

import argparse
import gzip
import hashlib
import json
import re
from collections import Counter
from pathlib import Path
from statistics import fmean

from stitch_action.diagnosis import diagnose

COLOUR_CODE = re.compile(r"(\x1b|\^\[)(\[[\d;?]*[a-zA-Z]|\(B)")
LINE_TIME = re.compile(r"(?m)^\ufeff?\d{4}-\S+Z ")
SHORTEST_EVIDENCE = 8


def comparable(text):
    """What is left to compare when colour and white space don't count."""
    return "".join(char for char in COLOUR_CODE.sub("", text) if char > " " and not char.isspace())


def split(labels):
    if len({label["project"] for label in labels}) == 1:
        in_time = sorted(labels, key=lambda label: int(label["log"].partition(".")[0]))
        cut = len(in_time) * 2 // 3
        return {"tuning": in_time[:cut], "held out": in_time[cut:]}
    parts = {"tuning": [], "held out": []}
    for label in labels:
        is_held = hashlib.sha256(label["project"].encode()).digest()[0] % 3 == 0
        parts["held out" if is_held else "tuning"].append(label)
    return parts


def read_log(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        return file.read()


def excerpt_scores(cases, max_chars, on_miss):
    shares = {"stitch": [], "tail": []}
    for label, log in cases:
        text = log.decode(errors="replace")
        whole = comparable(text)
        evidence = {comparable(line) for line in "\n".join(label["evidence"]).splitlines()}
        evidence = [line for line in evidence if len(line) >= SHORTEST_EVIDENCE and line in whole]
        if not evidence:
            continue
        excerpts = {
            "stitch": diagnose([log], max_chars=max_chars).excerpt,
            "tail": COLOUR_CODE.sub("", LINE_TIME.sub("", text))[-max_chars:],
        }
        for reader, excerpt in excerpts.items():
            shown = comparable(excerpt)
            shares[reader].append(fmean(line in shown for line in evidence))
        if shares["stitch"][-1] < 0.5:
            on_miss(label)
    return "; ".join(
        f"{reader}: shown {fmean(map(bool, found)):.3f}, recall {fmean(found):.3f}"
        for reader, found in shares.items()
    )


def triage_scores(cases, max_chars, on_miss):
    outcomes = Counter()
    for label, log in cases:
        predicted = diagnose([log], max_chars=max_chars).error_type.is_transient
        outcomes[predicted, label["intermittent"]] += 1
        if predicted != label["intermittent"]:
            on_miss(label)
    right, false_alarms, missed = outcomes[True, True], outcomes[True, False], outcomes[False, True]
    f1 = 2 * right / max(2 * right + false_alarms + missed, 1)
    return f"f1 {f1:.3f} ({right} found, {missed} missed, {false_alarms} false alarms)"


def is_one_of(path, right):
    """A log gives a path from the root of the disk, or from the step's folder. GitHub masks a
    folder that is named like a secret."""
    path = path.rpartition("***/")[2]
    return any(path.endswith(each) or each.endswith(f"/{path}") for each in right)


def type_scores(cases, max_chars, on_miss):
    types, files = [], []
    for label, log in cases:
        found = diagnose([log], max_chars=max_chars, guess_place=True)
        types.append(found.error_type in label["types"])
        if right := label.get("files"):
            files.append([is_one_of(each.file_path, right) for each in found.failures])
        if not types[-1]:
            on_miss(label)
    anywhere, first = sum(map(any, files)), sum(any(each[:1]) for each in files)
    return (
        f"right type {sum(types)} of {len(types)}; "
        f"right file {anywhere} of {len(files)}, {first} of them in the first failure"
    )


SCORERS = {"evidence": excerpt_scores, "intermittent": triage_scores, "types": type_scores}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--max-chars", type=int, default=7000)
    parser.add_argument("--misses", action="store_true")
    args = parser.parse_args()
    sets = sorted(args.corpus.glob("*/labels.jsonl"))
    if not sets:
        parser.error(f"no folder in {args.corpus} has a labels.jsonl")
    for path in sets:
        labels = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        score = next(scorer for key, scorer in SCORERS.items() if key in labels[0])
        for part, chosen in split(labels).items():
            if not chosen:
                continue
            misses = []
            cases = ((label, read_log(path.parent / label["log"])) for label in chosen)
            result = score(cases, args.max_chars, misses.append)
            print(f"{path.parent.name}, {part}, {len(chosen)} logs: {result}")
            if args.misses and part == "tuning":
                print(*(f"  {label['log']}\n" for label in misses), sep="", end="")


if __name__ == "__main__":
    main()
