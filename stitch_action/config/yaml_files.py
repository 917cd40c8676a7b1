"""Reads YAML that we don't trust, within limits, and says where it is wrong."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from typing import Any

import yaml

from stitch_action.errors import FixError

MAX_BYTES = 1_000_000
MAX_DEPTH = 50
MAX_VALUES = 200_000  # with aliases expanded, which is how a small file becomes a huge one
_TYPED = re.compile(r"(?i)true|false|[-+]?(0|[1-9]\d*)(\.\d*)?")


class _Constructor(yaml.constructor.SafeConstructor):
    """Keeps a tagged value, such as GitLab's `!reference [a, b]`, as `{"!reference": [a, b]}`."""


def _tagged(constructor: _Constructor, suffix: str, node: yaml.Node) -> dict[str, Any]:
    if isinstance(node, yaml.SequenceNode):
        return {f"!{suffix}": constructor.construct_sequence(node, deep=True)}
    problem = f"unknown tag !{suffix} (a value that starts with ! needs quotes)"
    raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


_Constructor.add_multi_constructor("!", _tagged)


class _Yaml12Constructor(_Constructor):
    """Since YAML 1.2, `on`, `no`, `22:22` and dates are text."""

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        is_typed = node.tag.endswith((":bool", ":int", ":float", ":timestamp"))
        if is_typed and isinstance(node, yaml.ScalarNode) and not _TYPED.fullmatch(node.value):
            return node.value
        return super().construct_object(node, deep)


def load_documents(content: bytes, name: str, *, as_yaml_1_2: bool = False) -> list[Any]:
    """The data of each document."""
    constructor = _Yaml12Constructor if as_yaml_1_2 else _Constructor

    def load(loader: Any) -> list[Any]:
        with _explaining(content, name):
            return [constructor().construct_document(n) for n in _compose(content, name, loader)]

    with suppress(FixError):
        return load(yaml.CSafeLoader)
    # libyaml is ten times as fast, but Python's parser says more exactly what is wrong.
    return load(yaml.SafeLoader)


def load_with_nodes(content: bytes, name: str) -> list[tuple[Any, yaml.Node]]:
    """Each document's data, beside the nodes that know its place in the text."""
    with _explaining(content, name):
        nodes = _compose(content, name, yaml.SafeLoader)
        # Building data flattens merge keys in place.
        return [(data_of(deepcopy(node)), node) for node in nodes]


def data_of(node: yaml.Node) -> Any:
    return _Constructor().construct_document(node)


def _compose(content: bytes, name: str, loader: Any) -> list[yaml.Node]:
    if len(content) > MAX_BYTES:
        raise FixError(f"{name} is over the limit of {MAX_BYTES:,} bytes.")
    _check_size(yaml.parse(content, loader), name)
    return list(yaml.compose_all(content, loader))


@contextmanager
def _explaining(content: bytes, name: str) -> Iterator[None]:
    try:
        yield
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise FixError(f"{name}{line}: {error.problem}. Correct the YAML there.") from None
    except yaml.reader.ReaderError as error:
        line = f", line {content[: error.position].count(10) + 1}"
        raise FixError(f"{name}{line}: {error.reason}. Save the file as UTF-8.") from None
    except ValueError as error:
        raise FixError(f"{name}: {error}. Put that value in quotes.") from None
    except (LookupError, AttributeError, OverflowError):  # PyYAML's own, as for `!!bool x`
        raise FixError(f"{name}: a value does not fit its tag, or has a bad escape.") from None


def _check_size(events: Iterable[yaml.Event], name: str) -> None:
    values = 0
    open_collections: list[tuple[str | None, int]] = []
    anchor_sizes: dict[str | None, int] = {}
    for event in events:
        values += 1
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, values))
            anchor_sizes[event.anchor] = MAX_VALUES  # an alias inside its own anchor never ends
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_collections.pop()
            anchor_sizes[anchor] = values - start
        elif isinstance(event, yaml.AliasEvent):
            values += anchor_sizes.get(event.anchor, 0)
        if len(open_collections) > MAX_DEPTH:
            raise FixError(f"{name} is nested deeper than the limit of {MAX_DEPTH} levels.")
        if values > MAX_VALUES:
            raise FixError(f"{name} expands to more than the limit of {MAX_VALUES:,} values.")
