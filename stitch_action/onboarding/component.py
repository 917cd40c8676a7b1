"""Finds the GitLab component in a project's CI files, or adds it and changes nothing else."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from stitch_action.ci_config.gitlab_pipeline import read_pipeline
from stitch_action.ci_config.jobs import as_list, as_mapping, as_text
from stitch_action.config.loading import ReadFile
from stitch_action.config.yaml_files import load_documents, load_with_nodes
from stitch_action.errors import FixError
from stitch_action.forges.gitlab.jobs import OWN_JOB_NAME

COMPONENT = "$CI_SERVER_FQDN/org/stitch/stitch@1"
ENVIRONMENT = "stitch"
_ITEM = f"component: {COMPONENT}"
_INCLUDED = re.compile(r"/stitch@|templates/stitch\.yml$")
BY_HAND = f"Add `- {_ITEM}` under `include:`."


def has_component(read: ReadFile, path: str) -> bool:
    """Whether the CI file or its includes run stitch. A job written out by hand counts too."""
    paths = []

    def read_and_record(name: str) -> bytes | None:
        paths.append(name)
        return read(name)

    if read_pipeline(read_and_record, path).jobs_named(OWN_JOB_NAME):
        return True
    documents = (data for name in paths for data in load_documents(read(name) or b"", name))
    entries = (entry for data in documents for entry in as_list(as_mapping(data).get("include")))
    values = (v for entry in entries for v in as_mapping(entry).values() or [entry])
    return any(_INCLUDED.search(as_text(part)) for value in values for part in as_list(value))


def with_component(content: bytes, path: str) -> bytes | None:
    """The CI file with the component included, by inserting text alone. None if every insertion
    would change what the rest of the file means."""
    documents = [pair for pair in load_with_nodes(content, path) if pair[0] is not None]
    *header, data = [data for data, _ in documents] or [{}]
    if not isinstance(data, dict):
        return None
    includes = [{"component": COMPONENT}, *as_list(data.get("include"))]
    text = content.decode(errors="surrogateescape")
    newline = "\r\n" if "\r\n" in text else "\n"
    for start, end, insertion in _edits(text, documents[-1][1] if documents else None):
        changed = text[:start] + re.sub(r"\r?\n", newline, insertion) + text[end:]
        edited = changed.encode(errors="surrogateescape")
        if _parsed(edited, path) == [*header, data | {"include": includes}]:
            return edited
    return None


def _edits(text: str, root: yaml.Node | None) -> Iterator[tuple[int, int, str]]:
    """Ways to add the include, best first: a span of the text, and what to put in its place."""
    pairs = root.value if root else []
    key, value = next((pair for pair in pairs if pair[0].value == "include"), (None, None))
    indent = " " * (root.start_mark.column if root else 0)
    if key is None or value is None:
        block = f"include:\n{indent}  - {_ITEM}\n"
        if root:
            first = _above_its_comments(text, root.start_mark.index - len(indent))
            yield first, first, f"{indent}{block}\n"
        line_break = "\n" if text.rpartition("\n")[2] else ""
        yield len(text), len(text), line_break + indent + block
        return
    start, end, column = value.start_mark.index, value.end_mark.index, value.start_mark.column
    next_line = text.find("\n", key.end_mark.index) + 1
    if isinstance(value, yaml.SequenceNode) and value.flow_style:
        yield start + 1, start + 1, f"{{{_ITEM}}}, " if value.value else f"{{{_ITEM}}}"
    elif isinstance(value, yaml.SequenceNode):
        dash = re.compile(r"^( *)- ", re.M).search(text, next_line)  # an anchor may come first
        yield next_line, next_line, f"{dash[1] if dash else indent}- {_ITEM}\n"
    elif value.start_mark.line == key.start_mark.line:
        item = f"\n{indent}  - "
        existing = item + text[start:end] if end > start else ""
        yield key.end_mark.index, end, f":{item}{_ITEM}{existing}"
    elif column >= 2:  # one entry on lines of its own: its dash takes the place of two spaces
        yield start - 2, start, f"- {_ITEM}\n{' ' * (column - 2)}- "


def _above_its_comments(text: str, place: int) -> int:
    """The start of the comment lines that lead up to `place`."""
    lines = text[:place].removeprefix("\ufeff").splitlines(keepends=True)
    while lines and lines[-1].lstrip().startswith("#"):
        place -= len(lines.pop())
    return place


def _parsed(content: bytes, path: str) -> list[Any] | None:
    try:
        return [data for data in load_documents(content, path) if data is not None]
    except FixError:
        return None
