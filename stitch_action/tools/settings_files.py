"""The data in a settings file, so that comments, quotes and order are no change."""

import configparser
import json
import re
from pathlib import PurePosixPath
from typing import Any, Protocol

import tomli

from stitch_action.config.yaml_files import load_documents
from stitch_action.errors import FixError

_INI_NAMES = (".flake8", ".coveragerc", ".pylintrc", "pylintrc", ".editorconfig")
# tsconfig.json and its kin allow comments and trailing commas.
_JSON_EXTRAS = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)|,(?=\s*+[}\]])', re.S)
# configparser raises AttributeError for an indented line after a key with no value.
_UNREADABLE = (ValueError, configparser.Error, AttributeError, FixError)


class TextFile(Protocol):
    @property
    def path(self) -> str: ...

    @property
    def text(self) -> str: ...


def data_of(file: TextFile) -> Any:
    """For a file of no known format, or a broken one: its lines, less blanks and comments."""
    try:
        return _parse(file)
    except _UNREADABLE:
        return _lines(file)


def is_broken(file: TextFile) -> bool:
    try:
        _parse(file)
    except _UNREADABLE:
        return True
    return False


def _parse(file: TextFile) -> Any:
    path = PurePosixPath(file.path)
    if path.suffix == ".toml" or path.name == "Pipfile":
        return tomli.loads(file.text)
    if path.name == "package.json":
        return json.loads(file.text or "{}")
    if path.suffix in (".json", ".jsonc") or (path.name.endswith("rc") and file.text[:1] == "{"):
        plain = _JSON_EXTRAS.sub(r"\1", _JSON_EXTRAS.sub(r"\1", file.text))
        return json.loads(plain) if plain.strip() else {}
    if path.suffix in (".yml", ".yaml"):
        return load_documents(file.text.encode(), file.path)
    if path.suffix in (".ini", ".cfg") or path.name in _INI_NAMES:
        parser = configparser.RawConfigParser(strict=False, allow_no_value=True, default_section="")
        parser.read_string(f"[top]\n{file.text}")
        sections = {name: parser[name] for name in parser.sections() if parser[name]}
        return {name: {k: (v or "").split() for k, v in s.items()} for name, s in sections.items()}
    return _lines(file)


def _lines(file: TextFile) -> list[list[str]]:
    meant = (line for line in file.text.split("\n") if not re.match(r"\s*(#(?!!)|$)", line))
    return [re.sub(r"\s#\s.*", "", line).split() for line in meant]
