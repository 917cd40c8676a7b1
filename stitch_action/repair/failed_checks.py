"""Checks that fail: what to work on when there are several, and whether a patch got further."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from stitch_action.checks import Check
from stitch_action.diagnosis import same_failure
from stitch_action.failures import Diagnosis, ErrorType

MAX_OTHER_FAILURES = 3
MAX_OTHER_EXCERPT_CHARS = 2500


@dataclass(frozen=True)
class FailedCheck:
    check: Check
    diagnosis: Diagnosis
    is_new: bool = False  # the check passed before the patch
    doubt: str = ""  # why its exit status of 0 proves nothing

    @property
    def blames_patch(self) -> bool:
        return self.is_new or bool(self.doubt)


def combined_diagnosis(failed: Sequence[FailedCheck], *also: Diagnosis) -> Diagnosis:
    """One diagnosis for several failed checks, so that one patch can fix them all."""
    seen = [each.diagnosis for each in failed] + list(also)
    real = [each for each in seen if not each.error_type.needs_no_patch] or seen
    hardest = min(real, key=lambda each: (each.is_unclear, each.error_type.is_light))
    others = [each for each in real if each is not hardest and not same_failure(each, hardest)]
    others = others[:MAX_OTHER_FAILURES]
    excerpts = [hardest.excerpt, *(each.excerpt[:MAX_OTHER_EXCERPT_CHARS] for each in others)]
    return replace(
        hardest,
        failures=tuple(failure for each in (hardest, *others) for failure in each.failures),
        excerpt="\n\n".join(excerpts),
    )


def is_progress(before: Sequence[FailedCheck], after: Sequence[FailedCheck]) -> bool:
    """Whether a patch that leaves failures still fixed something, and broke nothing."""
    if any(each.blames_patch for each in after):
        return False
    trends = set()
    for now in after:
        was = next((earlier for earlier in before if earlier.check is now.check), None)
        trends.add(trend(was.diagnosis, now.diagnosis) if was else "worse")
    return "worse" not in trends and (len(after) < len(before) or "better" in trends)


def trend(before: Diagnosis, after: Diagnosis) -> Literal["better", "same", "worse"]:
    was, now = (
        {(f.test_name,) if f.test_name else (f.file_path, f.error_message) for f in each.failures}
        for each in (before, after)
    )
    more_tests = (after.tests_run or 0) - (before.tests_run or 0)
    if more_tests < 0:
        return "worse"
    if now and now < was:
        return "better"
    if now == was:
        return "same"
    next_tool = now and not {f.tool for f in before.failures} & {f.tool for f in after.failures}
    got_further = (now and more_tests) or next_tool or _stage(after) > _stage(before)
    return "better" if was and not was & now and got_further else "worse"


def _stage(diagnosis: Diagnosis) -> int:
    """Code is parsed, then built, then run. Output that names no failure is taken for a run's."""
    is_unparsed = any(each.error_type == "SyntaxError" for each in diagnosis.failures)
    if is_unparsed or diagnosis.error_type.is_transient:
        return 0
    kinds = {each.category for each in diagnosis.failures}
    return 1 if any(kind == ErrorType.BUILD or kind.is_type_error for kind in kinds) else 2
