"""Includes the GitLab component in a project's CI file, and changes nothing else."""

import re
from collections.abc import Iterator

import yaml

from stitch_action.ci_config.jobs import as_list
from stitch_action.onboarding.yaml_edits import Edit, edited
from stitch_action.release import MAJOR_VERSION, REPOSITORY

COMPONENT = f"$CI_SERVER_FQDN/{REPOSITORY}/stitch@{MAJOR_VERSION}"
ENVIRONMENT = "stitch"
_ITEM = f"component: {COMPONENT}"
BY_HAND = f"Add `- {_ITEM}` under `include:`."


def with_component(content: bytes) -> bytes | None:
    """It comes first, so that the project's own includes can override it."""
    return edited(
        content, ["include"], lambda old: [{"component": COMPONENT}, *as_list(old)], _edits
    )


def _edits(text: str, root: yaml.Node | None) -> Iterator[Edit]:
    """Ways to add the include, best first."""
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
