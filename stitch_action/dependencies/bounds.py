"""Edits a manifest so that a package stays below the release that broke the project."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from stitch_action.dependencies.ecosystems import CARGO, NPM, PYPI, Ecosystem, ecosystem_of
from stitch_action.dependencies.moves import Move
from stitch_action.dependencies.specs import SPEC, name_pattern, release_of, same_package
from stitch_action.tools.manifests import changed_entries, declared_names, package_in

# Where a manifest gives the package NAME a range, and what joins two limits. Go has no ranges.
_QUOTED_RANGES: dict[Ecosystem | None, tuple[str, str]] = {
    NPM: (r'"NAME"\s*:\s*"([^"|:/]*)"', " "),
    CARGO: (
        r"(?m)(?:^NAME(?:\.version| *= *\{[^}\n]*?\bversion)?"
        r'|dependencies\.NAME\]\s*\n(?:\w.*\n){0,9}?version) *= *"([^"]*)"',
        ", ",
    ),
}


class Manifest(NamedTuple):
    path: str
    text: str

    @property
    def without_bom(self) -> "Manifest":
        return Manifest(self.path, self.text.removeprefix("\ufeff"))

    def declares(self, package: str) -> bool:
        return same_package(package) in _declared(self)


@lru_cache(maxsize=128)
def _declared(manifest: Manifest) -> set[str]:
    return set(map(same_package, declared_names(manifest.without_bom)))


def bound_for(move: Move) -> str:
    """Shuts out the whole step that the package took: `<2.0.0` for 1.4.2 to 2.1.0, since 2.0 may
    be what broke. Empty if it moved down."""
    old, new = release_of(move.old), release_of(move.new)
    if not old < new:
        return ""
    pairs = list(zip_longest(old, new, fillvalue=0))
    place = next(n for n, (was, now) in enumerate(pairs) if was != now)
    limit = [*(was for was, _ in pairs[:place]), pairs[place][0] + 1, *[0] * 3]
    return "<" + ".".join(map(str, limit[: max(place + 1, min(move.new.count(".") + 1, 3))]))


def with_bound(manifest: Manifest, package: str, bound: str) -> str | None:
    """The text with the bound on each declaration of the package; None if it has none."""
    text = manifest.text
    for start, end, replacement in reversed(list(_edits(manifest, package, bound))):
        edited = text[:start] + replacement + text[end:]
        if _changes_only(package, Manifest(manifest.path, text), edited):
            text = edited
    return None if text == manifest.text else text


def with_new_requirement(manifest: Manifest, package: str, bound: str) -> str | None:
    """For a Python package that the project gets through another."""
    text, requirement = manifest.text, package + bound
    newline = "\r\n" if "\r\n" in text else "\n"
    edited = text + ("" if text.endswith("\n") else newline) + requirement + newline
    if not manifest.path.endswith((".txt", ".in")):
        opening = r"(?m)(?:^dependencies|install_requires) *= *\[(\s*)"
        edited = re.sub(opening, lambda m: f'{m[0]}"{requirement}",{m[1] or " "}', text, count=1)
    is_python = ecosystem_of(manifest.path) is PYPI
    return edited if is_python and _changes_only(package, manifest, edited) else None


def _edits(manifest: Manifest, package: str, bound: str) -> Iterator[tuple[int, int, str]]:
    """For each place that looks like a declaration, a span and what to put there."""
    name = name_pattern(package)
    if (ecosystem := ecosystem_of(manifest.path)) in _QUOTED_RANGES:
        pattern, separator = _QUOTED_RANGES[ecosystem]
        for found in re.finditer(pattern.replace("NAME", name), manifest.text):
            kept = found[1] + separator if re.search(r"\d", found[1]) else ""
            yield *found.span(1), kept + bound
    elif ecosystem is PYPI:
        requirement = (
            rf"(?i)(?<![\w.-]){name}(?![\w.-])(?:\[[\w, -]*\])?(?: *\(?(?=[<>=!~])({SPEC}))?"
        )
        for found in re.finditer(requirement, manifest.text):
            yield found.end(), found.end(), f",{bound}" if found[1] else bound


def _changes_only(package: str, manifest: Manifest, edited: str) -> bool:
    """Tells a declaration from a comment, a description or a setting of the same name."""
    after = Manifest(manifest.path, edited)
    entries = changed_entries(manifest.without_bom, after.without_bom, "dependency")
    return {same_package(package_in(key)) for key in entries} == {same_package(package)}
