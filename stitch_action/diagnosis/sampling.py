"""Keeps the parts of a large log that may matter, in bounded memory."""

import heapq
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from stitch_action.diagnosis.baseline import Baseline
from stitch_action.diagnosis.marks import KeepReason, Mark, reasons_to_keep, signals_in

GAP = "[...]"

_BATCH_BLOCKS = 128
_HEAD_BLOCKS = 2
_TAIL_BLOCKS = 8
_MAX_BLOCKS = 256
_MAX_SHAPES = 100_000
# For each reason, by priority: how many blocks are kept, and how many before and after each.
_QUOTAS: dict[KeepReason, tuple[int, int, int]] = {
    "end": (6, 4, 0),
    "signal": (12, 1, 1),
    "new": (12, 0, 0),
    "fact": (12, 0, 0),
    "possible report": (8, 0, 1),
    "report": (_MAX_BLOCKS, 1, 1),
}

NumberedBlock = tuple[int, bytes]


@dataclass(order=True)
class _Candidate:
    score: float
    negated_position: int
    blocks: list[NumberedBlock] = field(compare=False)


def sample(blocks: Iterable[bytes], baseline: Baseline | None) -> str:
    """The log's head and tail, and the blocks with the rarest marks. GAP stands for the rest."""
    sampler = _Sampler(baseline)
    waiting = enumerate(blocks)
    while batch := list(islice(waiting, _BATCH_BLOCKS)):
        marks = reasons_to_keep([block for _, block in batch])
        for numbered, its_marks in zip(batch, marks, strict=True):
            sampler.consider(numbered, its_marks)
    kept = sampler.kept()
    gap = f"\n{GAP}".encode()
    parts = (kept[n] if n == 0 or n - 1 in kept else gap + kept[n] for n in sorted(kept))
    return b"".join(parts).decode(errors="replace").removeprefix("\n")


class _GitHubSteps:
    """Follows which blocks belong to a step that failed, since no other step is parsed."""

    def __init__(self) -> None:
        self._start = 0  # of the present step
        self._last_errors: dict[int, int] = {}  # by the step's start
        self._has_verdict = False

    def follow(self, number: int, kinds: set[str]) -> None:
        self._has_verdict |= "github exit" in kinds
        if "github error" in kinds:
            self._last_errors[self._start] = number
        if "github step" in kinds:
            self._start = number

    def may_have_failed(self, number: int) -> bool:
        failed = self._last_errors.items()
        return not self._has_verdict or any(first <= number <= last for first, last in failed)


class _Sampler:
    def __init__(self, baseline: Baseline | None) -> None:
        self._baseline = baseline
        self._head: list[NumberedBlock] = []
        self._recent: deque[NumberedBlock] = deque(maxlen=_TAIL_BLOCKS)
        self._last_starts: dict[Mark, NumberedBlock] = {}
        self._candidates: dict[KeepReason, list[_Candidate]] = {reason: [] for reason in _QUOTAS}
        self._awaiting_next: list[_Candidate] = []
        self._steps = _GitHubSteps()
        self._marks_seen: Counter[Mark] = Counter()
        self._reports_seen: Counter[Mark] = Counter()  # since a step or a command last started
        self._shapes_seen: set[int] = set()

    def consider(self, numbered: NumberedBlock, marks: list[Mark]) -> None:
        number, block = numbered
        self._recent.append(numbered)
        self._steps.follow(number, {mark.kind for mark in marks})
        if number < _HEAD_BLOCKS:
            self._head.append(numbered)
        starts = [mark for mark in marks if mark.reason == "start"]
        if starts:  # what came before may have passed, however much it reported
            self._reports_seen.clear()
        while self._awaiting_next:
            self._awaiting_next.pop().blocks.append(numbered)
        for reason, score in self._scores(block, marks).items():
            limit, before, after = _QUOTAS[reason]
            candidate = _Candidate(score, -number, list(self._recent)[-before - 1 :])
            if reason == "end":
                candidate.blocks += self._last_starts.values()  # however long the step ran
            if after:
                self._awaiting_next.append(candidate)
            heapq.heappush(self._candidates[reason], candidate)
            if len(self._candidates[reason]) > limit:
                heapq.heappop(self._candidates[reason])
        self._last_starts.update((mark, numbered) for mark in starts)

    def kept(self) -> dict[int, bytes]:
        kept = dict([*self._head, *self._recent, *self._last_starts.values()])
        every = self._candidates["report"]
        reports = [each for each in every if self._steps.may_have_failed(-each.negated_position)]
        for candidates in (self._candidates | {"report": reports}).values():
            for candidate in sorted(candidates, reverse=True):
                if len(kept) < _MAX_BLOCKS:
                    kept.update(candidate.blocks)
        return kept

    def _scores(self, block: bytes, marks: list[Mark]) -> dict[KeepReason, float]:
        """Scores a block. A mark counts less each time it occurs, so noise crowds nothing out."""
        if any(mark.reason == "signal" for mark in marks):
            marks = [mark for mark in marks if mark.reason != "signal"]
            marks += signals_in(self._unseen_lines(block))
        scores: dict[KeepReason, float] = defaultdict(float)
        for mark in marks:
            if mark.reason in _QUOTAS:
                seen = self._reports_seen if mark.reason == "report" else self._marks_seen
                seen[mark] += 1
                scores[mark.reason] += mark.weight / seen[mark]
        if self._baseline and (new := self._baseline.new_lines(block)):
            # The fewer they are, the more a line stands out.
            weights = (mark.weight for mark in signals_in(b"\n".join(new)))
            scores["new"] = max(weights, default=0.0) + 1 / len(new)
        return scores

    def _unseen_lines(self, block: bytes) -> bytes:
        """The block's lines that differ from all earlier ones by more than their numbers."""
        if len(self._shapes_seen) > _MAX_SHAPES:
            self._shapes_seen.clear()
        shapes = [*map(hash, block.translate(None, b"0123456789").split(b"\n"))]
        new = set(shapes) - self._shapes_seen
        if not new:
            return b""
        self._shapes_seen |= new
        lines = dict(zip(shapes, block.split(b"\n"), strict=True))
        return b"\n".join(map(lines.__getitem__, new))
