"""Parses the failure reports in a step's output, using the tools' log formats."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from stitch_action.diagnosis.jvm import class_of_test, file_of_class, own_frames
from stitch_action.diagnosis.lines import Line, shape
from stitch_action.diagnosis.mentions import paths_in, tests_in
from stitch_action.diagnosis.paths import is_library
from stitch_action.diagnosis.patterns import Groups, find, find_all, matches
from stitch_action.diagnosis.sampling import GAP
from stitch_action.diagnosis.steps import LogStep
from stitch_action.languages import is_collected, language_of
from stitch_action.tools.log_format import Format

_MAX_REPORT_LINES = 3000
_MAX_GENERAL_STARTS = 1000
_MAX_GENERAL_STARTS_ALIKE = 10
_MAX_STARTS = 20_000


@dataclass
class Report:
    """One failure as a tool reported it, with its lines in the log."""

    format: Format
    span: range
    fields: Groups
    text: str
    heading: int | None = None  # the earlier line that gives a field, such as its file
    earlier: Sequence[int] = ()  # the lines that a test printed before its verdict


class StepParser:
    def __init__(self, lines: Sequence[Line], step: LogStep) -> None:
        self._lines = lines
        self._step = step
        self._tried: Counter[Format | str] = Counter()
        self._pattern_found: dict[str, bool] = {}
        self._headings: dict[Format, tuple[int, int | None]] = {}  # searched up to, found at
        self._footers: dict[Format, tuple[int, str]] = {}  # found at, and its folder
        # Keeps the work linear in a log where many lines look like the start of a report.
        self._scan_budget = 4 * len(step.output) + 5000

    def reports(self) -> list[Report]:
        precise = list(self._scan(vague=False))
        passed = {report.fields["test"] for report in precise if "passed" in report.fields}
        precise = [report for report in precise if report.fields.get("test") not in passed]
        return precise or list(self._scan(vague=True))

    def _scan(self, vague: bool) -> Iterator[Report]:
        resume = 0
        for number in self._step.output:
            line = self._lines[number]
            if number < resume or "report" not in line.kinds:
                continue
            for mark in line.marks:
                form = mark.format
                if not form or form.vague != vague:
                    continue
                if self._may_try(form, line) and (report := self._read(form, number)):
                    yield report
                    resume = report.span.stop
                    break

    def _may_try(self, form: Format, line: Line) -> bool:
        if not form.tool:
            self._tried[shape(line.text)] += 1
            if self._tried[shape(line.text)] > _MAX_GENERAL_STARTS_ALIKE:
                return False
        self._tried[form] += 1
        return self._tried[form] <= (_MAX_STARTS if form.tool else _MAX_GENERAL_STARTS)

    def _read(self, form: Format, start: int) -> Report | None:
        if form.needs and not self._step_matches(form.needs):
            return None
        first = self._lines[start]
        fields = find(form.start, first.text) or find(form.start, first.shown) or {}
        span = range(start, self._end(form, start))
        if all("in baseline" in self._lines[n].kinds for n in span):
            return None
        text = "\n".join(self._lines[n].text for n in span).rstrip()
        if form.confirm and not matches(form.confirm, text):
            return None
        if form.unless and matches(form.unless, text):
            return None
        earlier = [n for n in first.earlier if n in self._step.output][:_MAX_REPORT_LINES]
        text = "".join(f"{self._lines[n].text}\n" for n in earlier) + text
        heading = self._heading(form, start)
        above = {} if heading is None else find(form.above, self._lines[heading].text) or {}
        fields = _completed(fields, form, text, above)
        is_bare_test = "/" not in fields.get("file", "/") and is_collected(fields["file"])
        if is_bare_test and (package := self._package(form, span, fields)):
            fields["file"] = f"{package}/{fields['file']}"
        if first.folder and "file" in fields and not fields["file"].startswith("/"):
            fields["file"] = f"{first.folder}/{fields['file']}"
        return None if "ignore" in fields else Report(form, span, fields, text, heading, earlier)

    def _end(self, form: Format, start: int) -> int:
        end = start + 1
        if not form.body and not form.until:
            return end
        stop = min(self._step.output.stop, start + _MAX_REPORT_LINES, end + self._scan_budget)
        for number in range(end, stop):
            line = self._lines[number]
            self._scan_budget -= 1
            if not line.text.strip():
                continue
            if line.text == GAP or not line.kinds.isdisjoint(("github exit", "travis exit")):
                break
            if form.until and matches(form.until, line.text):
                break
            if form.body and (_starts(form, line) or not matches(form.body, line.text)):
                return number + 1 if form.closing else end
            end = number + 1
        return end

    def _heading(self, form: Format, start: int) -> int | None:
        if not form.above:
            return None
        searched, heading = self._headings.get(form, (self._step.output.start, None))
        earlier = reversed(range(searched, start))
        heading = next((n for n in earlier if find(form.above, self._lines[n].text)), heading)
        self._headings[form] = start, heading
        return heading

    def _package(self, form: Format, span: range, fields: Groups) -> str:
        """The folder of a test file that is given by its name alone, if the log says."""
        if not form.below:
            return fields.get("folder", "")
        if self._footers.get(form, (-1, ""))[0] < span.stop:
            later = range(span.stop, self._step.output.stop)
            found = ((n, find(form.below, self._lines[n].text)) for n in later)
            footers = ((n, each.get("folder", "")) for n, each in found if each is not None)
            self._footers[form] = next(footers, (later.stop, ""))
        return self._footers[form][1]

    def _step_matches(self, pattern: str) -> bool:
        if pattern not in self._pattern_found:
            self._pattern_found[pattern] = matches(pattern, self._whole_text)
        return self._pattern_found[pattern]

    @cached_property
    def _whole_text(self) -> str:
        return "\n".join(self._lines[n].text for n in chain(self._step.header, self._step.output))


def _starts(form: Format, line: Line) -> bool:
    return any(mark.format is form for mark in line.marks)


def _completed(fields: Groups, form: Format, text: str, above: Groups) -> Groups:
    """The fields of a report's first line, with those that the rest of it gives."""
    installed: Groups = {}  # a place in installed code counts only if the report has no other
    if is_library(fields.get("file", "")):
        installed = {name: fields.pop(name) for name in ("file", "line") if name in fields}
    is_jvm = any("<package>" in pattern for pattern in form.details)
    test_class = class_of_test(above | fields) if is_jvm else ""
    for found in chain(_details(form, text, test_class), [installed, above]):
        if "file" in fields and "file" in found:
            found = {name: found[name] for name in found.keys() - {"line"}}
        fields = found | fields
    if "file" not in fields and (form.vague or "test" in fields):
        fields |= _mentioned_place(text)
    if "file" not in fields and test_class:
        fields["file"] = file_of_class(test_class, form.tool)
    if "file" not in fields and "test" in fields and (named := next(tests_in(text), None)):
        fields["file"] = named.file
    return fields


def _mentioned_place(text: str) -> Groups:
    """The first path with a line number, or else the first of source code or of a document."""
    unnumbered: Groups = {}
    for file, line, _ in paths_in(text):
        if line:
            return {"file": file, "line": str(line)}
        if "/" in file and (language_of(file) or file.endswith((".md", ".rst"))):
            unnumbered.setdefault("file", file)
    return unnumbered


def _details(form: Format, text: str, test_class: str) -> Iterator[Groups]:
    for pattern in form.details:
        yield next(iter(_in_project(pattern, text, test_class)), {})
    for pattern in form.last:
        yield [{}, *_in_project(pattern, text, test_class)][-1]


def _in_project(pattern: str, text: str, test_class: str) -> Iterable[Groups]:
    """The matches that are not in installed code."""
    found = find_all(pattern, text)
    own = (each for each in found if not is_library(each.get("package") or each.get("file", "")))
    if "<package>" in pattern:
        return own_frames(list(own), text.partition("\n")[0], test_class)
    return own
