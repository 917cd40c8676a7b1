"""Lists who else calls the functions that a patch is likely to change."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from pathlib import PurePosixPath

from stitch_action.languages import is_test_file
from stitch_action.redaction import is_source_code
from stitch_action.repair.context.code_map import CodeMap, FoundDefinition
from stitch_action.repair.context.ranking import Ranking
from stitch_action.repair.context.windows import is_comment
from stitch_action.repair.sources import Hit, Sources, shorten
from stitch_action.repair.task import Section

MAX_FUNCTIONS = 3
MAX_CALLERS = 60  # of a function whose signature is in question
MAX_OTHER_USES = 5  # of any other
MAX_CALL_LINES = 12
_CALLED = re.compile(r"\b\w+(?=\()")
_ABOUT_ARGUMENTS = re.compile(r"(?i)argument|parameter|applied to given types")


def callers(sources: Sources, ranking: Ranking) -> list[Section]:
    """A compiler stops early and tests miss callers, so a log seldom names them all."""
    code, snippets = ranking.code, ranking.finder.snippets
    reported = {(each.path, line) for each in snippets if not each.distance for line in each.focus}
    wanted = sorted(_in_question(ranking, reported), key=lambda pair: -pair[1])
    sections = []
    for function, limit in wanted[:MAX_FUNCTIONS]:
        calls = [h for h in _calls(sources, code, function) if (h.path, h.line) not in reported]
        # Tests have to follow new parameters, but seldom a new type.
        with_tests = limit == MAX_CALLERS and _is_about_arguments(ranking)
        shown = [hit for hit in calls if with_tests or not is_test_file(hit.path)][:limit]
        rows = [_quote(code, hit) for hit in shown]
        sources.sent.update(hit.path for hit in shown)
        title = f"{'the' if shown == calls else 'some'} other calls of {function.definition.name}"
        sections += [Section(title, "\n".join(rows))] if rows else []
    return list(dict.fromkeys(sections))  # two methods may have one name


def _in_question(
    ranking: Ranking, reported: Collection[tuple[str, int]]
) -> Iterator[tuple[FoundDefinition, int]]:
    """The functions near the failure that matter to their callers, with how many to list."""
    code, diagnosis = ranking.code, ranking.diagnosis
    # A complaint about arguments stands at a function's own header, or at a call of it.
    blamed = reported if _is_about_arguments(ranking) else ()
    called = _CALLED.findall("\n".join(code.lines(path)[line - 1] for path, line in blamed))
    changed = {(hunk.path, line) for hunk in ranking.hunks for line in hunk.changed}
    for snippet in ranking.finder.snippets:
        if snippet.distance >= 2 or snippet.is_header or not snippet.definition:
            continue
        if is_test_file(snippet.path) and diagnosis.error_type.is_test_failure:
            continue
        function = FoundDefinition(snippet.path, snippet.definition)
        header = {(snippet.path, line) for line in _header(code, function)}
        is_helper = diagnosis.error_type.is_test_failure and snippet.focus
        if header.intersection(blamed) or header & changed:
            yield function, MAX_CALLERS
        elif header and (is_helper or snippet.definition.name in called):
            yield function, MAX_OTHER_USES


def _is_about_arguments(ranking: Ranking) -> bool:
    failures = ranking.diagnosis.failures[:10]
    return any(_ABOUT_ARGUMENTS.search(each.error_message) for each in failures)


def _header(code: CodeMap, function: FoundDefinition) -> range:
    """The lines of a function's name and parameters. Empty for a test, a hook such as `__init__`,
    or what is no function."""
    name, first, last = (
        function.definition.name,
        function.definition.first,
        function.definition.last,
    )
    if not re.fullmatch(r"(?!(?i:test)|__)\w+", name):
        return range(0)
    lines = code.lines(function.path)
    opening = re.compile(rf"(?!\s*(?:[#*]|/[/*])).*\b{name}\b[^(]{{0,80}}\(")
    start = next((n for n in range(first, last + 1) if opening.match(lines[n - 1])), None)
    return _up_to_closing_bracket(lines, start) if start else range(0)


def _calls(sources: Sources, code: CodeMap, function: FoundDefinition) -> list[Hit]:
    """Other things may have that name, so the files that name its class or module come first."""
    name, owner = function.definition.name, function.definition.owner
    pattern = rf"(^|[^[:alnum:]_'\"]){name}(::)?(<.*>)?\("
    hits = [
        hit
        for hit in sources.search("-E", "-e", pattern, limit=2 * MAX_CALLERS)
        if is_source_code(hit.path)
        and code.language(hit.path) is code.language(function.path)
        and not is_comment(hit.text)
        and not any(d.first <= hit.line <= d.last for d in code.outline(hit.path).named(name))
    ]
    home = owner.name if owner else PurePosixPath(function.path).stem
    knows = {
        path: path == function.path or any(home in line for line in code.lines(path))
        for path in {hit.path for hit in hits}
    }
    return sorted(hits, key=lambda hit: (not knows[hit.path], is_test_file(hit.path)))


def _quote(code: CodeMap, hit: Hit) -> str:
    lines = code.lines(hit.path)
    numbers = _up_to_closing_bracket(lines, hit.line)
    rest = (shorten(lines[number - 1]) for number in numbers[1:])
    return "\n".join([f"{hit.path}:{hit.line}: {hit.text}", *rest])


def _up_to_closing_bracket(lines: Sequence[str], first: int) -> range:
    rows = lines[first - 1 : first - 1 + MAX_CALL_LINES]
    depths = accumulate(row.count("(") - row.count(")") for row in rows)
    length = next((count for count, depth in enumerate(depths, 1) if depth <= 0), len(rows))
    return range(first, first + length)
