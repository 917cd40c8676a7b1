"""Adds to a user's YAML file by inserting text, so that its comments and layout stay.

An edit is kept only if the file then parses to the old data plus the addition. Otherwise, as where
an anchor would spread it, the result is None and the change is left to the user.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import yaml

from stitch_action.ci_config.jobs import as_list
from stitch_action.config.yaml_files import load_documents, load_with_nodes
from stitch_action.errors import FixError

Edit = tuple[int, int, str]  # a span of the text, and what to put in its place


def as_scalar(text: str) -> str:
    """`text` as a YAML scalar, quoted unless YAML is sure to read it as a string."""
    is_word = re.fullmatch(r"(?i)y|n|yes|no|on|off|true|false|null", text)
    if re.fullmatch(r"[A-Za-z]([\w. -]*\w)?", text) and not is_word:
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def with_item(content: bytes, keys: Sequence[str], item: str) -> bytes | None:
    """Appends `item`, which is YAML, to the list at `keys`. A single value becomes a list, and a
    missing last key is added."""
    (value,) = load_documents(item.encode(), "")

    def edits(text: str, root: yaml.Node | None) -> Iterator[Edit]:
        node, inline = _node_at(root, keys), item if "\n" not in item else _as_flow_mapping(item)
        if node is None:
            yield from _new_entry(text, _node_at(root, keys[:-1]), f"{keys[-1]}: [{inline}]")
        elif not isinstance(node, yaml.SequenceNode):
            start, end = node.start_mark.index, node.end_mark.index
            yield start, end, f"[{text[start:end]}, {inline}]" if end > start else f" [{inline}]"
        elif node.flow_style:
            end = node.value[-1].end_mark.index if node.value else node.end_mark.index - 1
            yield end, end, f", {inline}" if node.value else inline
        else:
            yield from _new_item(text, node, item)

    return edited(content, keys, lambda old: [*as_list(old), value], edits)


def with_key(content: bytes, keys: Sequence[str], key: str) -> bytes | None:
    """Adds `key`, with no value, to the mapping at `keys`."""
    return edited(
        content,
        keys,
        lambda old: old | {key: None},
        lambda text, root: _new_entry(text, _node_at(root, keys), f"{key}:"),
    )


def edited(
    content: bytes,
    keys: Sequence[str],
    change: Callable[[Any], Any],
    edits: Callable[[str, yaml.Node | None], Iterator[Edit]],
) -> bytes | None:
    """Takes the first of `edits` to the last document that makes just that `change` at `keys`."""
    documents = [pair for pair in load_with_nodes(content, "") if pair[0] is not None]
    *header, data = [data for data, _ in documents] or [{}]
    if not isinstance(data, dict):
        return None
    wanted = [*header, _changed(data, keys, change)]
    text = content.decode(errors="surrogateescape")
    newline = "\r\n" if "\r\n" in text else "\n"
    for start, end, insertion in edits(text, documents[-1][1] if documents else None):
        changed = text[:start] + re.sub(r"\r?\n", newline, insertion) + text[end:]
        result = changed.encode(errors="surrogateescape")
        with suppress(FixError):
            if [each for each in load_documents(result, "") if each is not None] == wanted:
                return result
    return None


def _changed(data: Any, keys: Sequence[str], change: Callable[[Any], Any]) -> Any:
    if not keys or not isinstance(data, dict):
        return data if keys else change(data)
    # YAML 1.1 reads the key `on` as true.
    key = next((k for k in data if ("on" if k is True else str(k)) == keys[0]), keys[0])
    return data | {key: _changed(data.get(key), keys[1:], change)}


def _node_at(node: yaml.Node | None, keys: Sequence[str]) -> yaml.Node | None:
    for name in keys:
        entries = node.value if isinstance(node, yaml.MappingNode) else []
        node = next((value for key, value in entries if key.value == name), None)
    return node


def _new_entry(text: str, mapping: yaml.Node | None, entry: str) -> Iterator[Edit]:
    if mapping is None:
        yield _lines_at(text, len(text), entry)
    elif isinstance(mapping, yaml.MappingNode) and mapping.flow_style:
        start = text.index("{", mapping.start_mark.index) + 1
        yield start, start, f"{entry} , " if entry.endswith(":") else f"{entry}, "
    elif isinstance(mapping, yaml.MappingNode):
        column = mapping.value[0][0].start_mark.column
        for end in _ends_of(text, mapping, column):
            yield _lines_at(text, end, " " * column + entry)


def _new_item(text: str, sequence: yaml.SequenceNode, item: str) -> Iterator[Edit]:
    start = sequence.start_mark.index - sequence.start_mark.column
    if dash := re.compile(r"^( *)-( {1,3}|\s)", re.M).search(text, start):
        lead = f"{dash[1]}-{' ' * len(dash[2])}"
        lines = lead + item.replace("\n", "\n" + " " * len(lead))
        for end in _ends_of(text, sequence, len(dash[1]) + 1):
            is_spaced = re.search(rf"\n\s*\n{dash[1]}[-#]", text[dash.start() : end])
            yield _lines_at(text, end, f"\n{lines}" if is_spaced else lines)


def _ends_of(text: str, block: yaml.Node, column: int) -> Iterator[int]:
    """Where a block's last line may end. To the parser it goes on up to whatever follows, over
    blank lines and the comments of that next part, which are indented less than `column`."""
    last = block.end_mark.index
    last -= block.end_mark.column if last < len(text) else 0
    lines, end = re.findall(r".*\n|.+", text[:last]), last
    while lines and re.fullmatch(rf"\s*| {{0,{max(column - 1, 0)}}}#.*\n?", lines[-1]):
        end -= len(lines.pop())
    yield from (end, last)  # a `|+` script keeps its blank lines


def _lines_at(text: str, place: int, lines: str) -> Edit:
    is_line_start = text[:place].removeprefix("\ufeff")[-1:] in ("", "\n")
    return place, place, f"{lines}\n" if is_line_start else f"\n{lines}"


def _as_flow_mapping(lines: str) -> str:
    return f"{{{', '.join(lines.splitlines())}}}"
