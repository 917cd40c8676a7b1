"""Ranks the code and the changes by their distance from the failure.

The failure's own place is at 0, what that line calls at 1, and what its function calls at 2.
"""

import re
from collections.abc import Sequence

from stitch_action.failures import Diagnosis
from stitch_action.guard.roles import is_test_data
from stitch_action.languages import is_test_file
from stitch_action.redaction import is_source_code
from stitch_action.repair.context.code_map import CodeMap
from stitch_action.repair.context.hunks import Hunk, changed_files, hunks_of, stale_expectations
from stitch_action.repair.context.likely_faults import BEHIND_THE_RANKED, rank_source
from stitch_action.repair.context.snippets import MAX_NEAR_TESTS, Snippet, SnippetFinder
from stitch_action.repair.context.topic import Topic
from stitch_action.repair.sources import Sources, is_prose
from stitch_action.repair.suspect import Suspect
from stitch_action.tools.manifests import is_dependency_file

ESSENTIAL = 1.0  # shown even when the prompt has to grow for it
NEAR_A_SYNTAX_ERROR = 1.2
NEAR_A_REPORTED_LINE = 1.9
NEAR_A_TEST = 2.3
NEAR_A_KNOWN_CHANGE = 3.0
FAR = 100.0
TESTS_IN_FULL = 2
SHORT_HUNK_CHARS = 500
_REMOVED_CODE = re.compile(r"^-(?!.*\b(?:import|use|using|require)\b).*", re.M)
_LONG_LINE = re.compile(
    r"(?i)line.?too.?long|line.?length|max-len\b|line is (too long|\d+ characters|longer than)"
)


class Ranking:
    def __init__(
        self, sources: Sources, diagnosis: Diagnosis, suspect: Suspect, cwd: str, evidence: str
    ) -> None:
        """`evidence` is more text that may name places, such as the check's command."""
        kind, failures = diagnosis.error_type, diagnosis.failures
        self.diagnosis, self.code = diagnosis, CodeMap(sources)
        self.finder = SnippetFinder(sources, self.code, diagnosis, cwd)
        self.finder.find(evidence)
        self.is_lint = kind in ("lint", "format")
        # A linter, a compiler or a type checker points at the fault. A test only shows its effect.
        is_checker = kind.is_light or kind.is_type_error
        self.is_local = is_checker and any(each.line_number for each in failures)
        self.is_long_lines = self.is_local and all(
            _LONG_LINE.search(f"{each.error_type} {each.error_message}") for each in failures
        )
        self.reached = {snippet.path for snippet in self.finder.snippets}
        hunks = [] if self.is_long_lines else hunks_of(suspect, sources, self.reached)
        source = [each for each in hunks if not (is_prose(each.path) or is_test_file(each.path))]
        self.hunks = {hunk: self._place(hunk, source) for hunk in hunks}
        # An update of a dependency says neither which code must follow it, nor that a test is old.
        own = [each for each in source if not is_dependency_file(each.path)]
        is_small_change = bool(own) and all(_is_small(each, source) for each in source)
        self._wants_new_code = not own and self._only_tests_miss_a_name()
        self.has_small_cause = (self.is_local and not self._wants_new_code) or is_small_change
        self._add_likely_edits(own, sources)
        # One failed test may be a slip. Several, or one that no longer builds, may be out of date.
        is_widespread = len(failures) > 1 or not kind.is_test_failure
        failing = (test.path for test in self._tests() if test.focus and not self.is_lint)
        self.outdated_files = list(dict.fromkeys(failing)) if own and is_widespread else []
        shows_an_effect = kind.is_test_failure or self._wants_new_code
        is_anywhere = shows_an_effect and self.reach(is_first=True) == FAR
        self.tests_are_brief = is_anywhere and not own
        if is_anywhere:
            rank_source(self.finder, self.code, sources.files, self._topic(suspect))
        if self.tests_are_brief:
            self._make_room_for_source()

    @property
    def is_rename(self) -> bool:
        """Whether the change took away a name that is now missing, other than from an import."""
        removed = (row for hunk in self.hunks for row in _REMOVED_CODE.findall(hunk.text))
        return any(name in row for row in removed for name in self.finder.missing)

    @property
    def better_whole(self) -> list[Snippet]:
        """What a patch may have to change far from the reported line: a function that does not
        compile, or an outdated test, with the tables and helpers that it uses."""
        return [
            each
            for each in self.finder.snippets
            if (each.path in self.outdated_files and each.distance <= 2)
            or (self.is_local and not self.is_lint and each.focus and not each.distance)
        ]

    def reach(self, *, is_first: bool) -> float:
        """How far from the failure code is worth sending, at first and after a wrong patch."""
        if not is_first:
            return NEAR_A_KNOWN_CHANGE if self.is_lint else FAR
        if any(failure.error_type == "SyntaxError" for failure in self.diagnosis.failures):
            return NEAR_A_SYNTAX_ERROR  # whatever could not import it is beside the point
        if self.is_local and not self.finder.mentions:
            return NEAR_A_REPORTED_LINE
        near = (hunk for hunk, distance in self.hunks.items() if distance < 2)
        is_known = any(not is_test_file(hunk.path) for hunk in near)
        is_reported = self.is_local and not self._wants_new_code
        return NEAR_A_KNOWN_CHANGE if is_known or is_reported else FAR

    def _only_tests_miss_a_name(self) -> bool:
        places = (each.file_path for each in self.diagnosis.failures)
        return bool(self.finder.missing) and not self.is_lint and all(map(is_test_file, places))

    def _add_likely_edits(self, changed: Sequence[Hunk], sources: Sources) -> None:
        is_test_failure = self.diagnosis.error_type.is_test_failure
        for hit in stale_expectations(changed, sources) if is_test_failure else ():
            self.finder.add_place(hit.path, hit.line, 2)
        for hit in self.finder.mentions if self.is_rename else ():
            self.finder.add_lines(hit.path, hit.line)

    def _topic(self, suspect: Suspect) -> Topic:
        failures = self.diagnosis.failures[:MAX_NEAR_TESTS]
        paths = [*(each.file_path for each in failures), *changed_files(suspect)]
        rows = (row for hunk in self.hunks for row in hunk.text.split("\n"))
        return Topic(
            " ".join(re.split(r"::| > ", each.test_name, maxsplit=1)[-1] for each in failures),
            [path for path in paths if is_test_file(path) or is_test_data(path)],
            "\n".join(row for row in rows if row.startswith("+")),
            "\n".join(
                "\n".join(self.code.lines(test.path)[test.span[0] - 1 : test.span[1]])
                for test in self._tests()[:MAX_NEAR_TESTS]
            ),
        )

    def _tests(self) -> list[Snippet]:
        return [snippet for snippet in self.finder.snippets if is_test_file(snippet.path)]

    def _make_room_for_source(self) -> None:
        """Where no source changed, the first tests say what is wanted, and the rest repeat it."""
        tests = self._tests()
        first = [test for test in tests if test.distance < ESSENTIAL][:TESTS_IN_FULL]
        for test in (test for test in tests if test not in first):
            is_helper = not test.focus and test.distance <= 2
            test.distance = NEAR_A_TEST if is_helper else max(test.distance, BEHIND_THE_RANKED)
        telling = [hunk for hunk in self.hunks if _shows_what_is_wanted(hunk, first)]
        for hunk, distance in self.hunks.items():
            is_needed = hunk in telling[:MAX_NEAR_TESTS]
            self.hunks[hunk] = 1.2 if is_needed else max(distance, BEHIND_THE_RANKED)

    def _place(self, hunk: Hunk, source: Sequence[Hunk]) -> float:
        """A hunk's distance. Code that has just changed is the likeliest cause, so this also
        brings the code around the hunk nearer."""
        snippets = [snippet for snippet in self.finder.snippets if snippet.path == hunk.path]
        is_small = _is_small(hunk, source)
        may_be_cause = hunk in source and is_source_code(hunk.path) and not self.is_local
        is_touched = False
        for snippet in snippets:
            if inside := [n for n in hunk.changed if snippet.span[0] <= n <= snippet.span[1]]:
                snippet.distance = min(snippet.distance, ESSENTIAL if is_small else 1.8)
                snippet.focus, is_touched = snippet.focus or inside[:1], True
        if is_touched and is_small:
            return ESSENTIAL if may_be_cause else 1.2
        if is_touched:
            return 1.7 if hunk in source else 2.5
        if is_small and may_be_cause:
            # A test may reach it in a way that no name shows.
            self.finder.add_place(hunk.path, hunk.changed[0], 1.9)
            return ESSENTIAL
        mentions = self.finder.mentions
        if mentions and (snippets or any(hit.path == hunk.path for hit in mentions)):
            return 1.9
        if may_be_cause:
            return 1.9 if snippets else 2.5  # a change says more than the code around it
        if snippets:
            return 3
        if is_prose(hunk.path) or self.is_lint:
            return float("inf")
        return 3.5 if is_small or (hunk in source and not self.is_local) else 9


def _is_small(hunk: Hunk, source: Sequence[Hunk]) -> bool:
    """Whether it is short, in a change that has few hunks of source."""
    return len(source) <= 4 and len(hunk.changed) <= 10


def _shows_what_is_wanted(hunk: Hunk, tests: Sequence[Snippet]) -> bool:
    """New cases in one of these tests or in a fixture file, or a short change to any test."""
    is_inside = any(
        test.path == hunk.path and test.span[0] <= hunk.changed[-1] <= test.span[1] + 2
        for test in tests
    )
    fails_here = any(
        test.path == hunk.path and set(test.focus) & set(hunk.changed) for test in tests
    )
    is_new_case = hunk.only_adds and ((is_inside and not fails_here) or is_test_data(hunk.path))
    is_short = len(hunk.text) <= SHORT_HUNK_CHARS and is_test_file(hunk.path)
    return is_new_case or is_short
