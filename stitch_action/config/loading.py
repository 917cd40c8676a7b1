"""Finds `.stitch.yml` and turns each mistake in it into one line."""

import difflib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from stitch_action.config.schema import Config, ConfigSection
from stitch_action.config.yaml_files import MAX_BYTES, data_of, load_with_nodes
from stitch_action.errors import FixError

CONFIG_NAMES = (".stitch.yml", ".stitch.yaml")
_TEXT_TAG = "tag:yaml.org,2002:str"
ReadFile = Callable[[str], bytes | None]


def load_config(root: Path) -> Config:
    def read(name: str) -> bytes | None:
        if not (root / name).is_file():
            return None
        with (root / name).open("rb") as file:
            return file.read(MAX_BYTES + 1)

    return read_config(read)


def read_config(read: ReadFile) -> Config:
    found = {name: content for name in CONFIG_NAMES if (content := read(name)) is not None}
    if len(found) > 1:
        raise FixError("Both .stitch.yml and .stitch.yaml exist. Keep one of them.")
    return parse_config(*found.popitem()) if found else Config()


def parse_config(name: str, content: bytes) -> Config:
    content = content.replace("\N{NO-BREAK SPACE}".encode(), b" ")  # pasted from a web page
    documents = [pair for pair in load_with_nodes(content, name) if pair[0] is not None]
    if not documents:
        return Config()
    if len(documents) > 1:
        line = documents[1][1].start_mark.line + 1
        raise FixError(f"{name}, line {line}: a second YAML document starts. Remove the `---`.")
    data, root = documents[0]
    for key in _repeated_keys(root):
        line = key.start_mark.line + 1
        raise FixError(f"{name}, line {line}: `{key.value}` is set twice. Keep one of them.")
    try:
        return _validated(data, root)
    except ValidationError as error:
        # A value that may take several forms gets an error for each. The deepest fits best.
        problem = max(error.errors(), key=lambda e: (e["type"] == "extra_forbidden", len(e["loc"])))
        line, keys, _ = _locate(root, problem["loc"])
        raise FixError(f"{name}, line {line}: {_explain(problem, keys)}") from None


def _validated(data: object, root: yaml.Node) -> Config:
    """Where text is wanted, a value stays as it was typed: to YAML, the branch 2.10 is 2.1."""
    try:
        return Config.model_validate(data)
    except ValidationError as error:
        data_of(root)  # which resolves merge keys in the nodes too
        for problem in error.errors():
            if problem["type"] == "string_type" and problem["input"] is not None:
                *_, node = _locate(root, problem["loc"])
                node.tag = _TEXT_TAG if isinstance(node, yaml.ScalarNode) else node.tag
    return Config.model_validate(data_of(root))


def _repeated_keys(node: yaml.Node) -> Iterator[yaml.Node]:
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _repeated_keys(item)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if key.value in seen:
                yield key
            seen.add(key.value)
            yield from _repeated_keys(value)


def _locate(node: yaml.Node, location: Sequence[str | int]) -> tuple[int, list[str], yaml.Node]:
    """The line, keys and value that pydantic's location leads to. It also names union members."""
    line, keys = node.start_mark.line, []
    for step in location:
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == str(step):
                    node, line = value, key.start_mark.line
                    keys.append(key.value)
    return line + 1, keys, node


def _explain(problem: ErrorDetails, keys: list[str]) -> str:
    path = ".".join(keys)
    if problem["type"] == "extra_forbidden":
        return f"unknown key `{path}`. The nearest known key is `{_nearest_key(keys)}`."
    if problem["type"] == "missing":
        key = problem["loc"][-1]
        return f"this entry of `{path.removesuffix(f'.{key}')}` needs a value for `{key}`."
    if problem["type"] == "model_type":
        return f"`{path or 'the file'}` should hold `key: value` lines."
    if isinstance(problem["input"], dict) and problem["type"] == "string_type":
        return f"`{path}` should be text. Put quotes around a value that holds a colon."
    return f"`{path}`: {problem['msg']}."


def _nearest_key(keys: list[str]) -> str:
    """The known key most like an unknown one, at any level: it may be indented wrongly."""
    *parents, unknown = keys or [""]
    known = sorted(set(_known_keys(Config, ())))
    misplaced = [path for path in known if path[-1] == unknown]
    beside = {path[-1]: path for path in known if list(path[:-1]) == parents}
    anywhere = {path[-1]: path for path in known} | beside
    close = difflib.get_close_matches(unknown.lower(), beside, 1, 0.7)
    if misplaced and not close:
        return ".".join(misplaced[0])
    return ".".join(anywhere[(close or difflib.get_close_matches(unknown, anywhere, 1, 0))[0]])


def _known_keys(annotation: object, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if isinstance(annotation, type) and issubclass(annotation, ConfigSection):
        for name, field in annotation.model_fields.items():
            yield (*path, name)
            yield from _known_keys(field.annotation, (*path, name))
    for member in getattr(annotation, "__args__", ()):
        yield from _known_keys(member, path)
