"""Finds the moves that logs do not show, as after `pip -q` or `npm install`, by release dates."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from stitch_action.dependencies.bounds import Manifest
from stitch_action.dependencies.ecosystems import NPM, PYPI, ecosystem_of
from stitch_action.dependencies.moves import Drift, Move
from stitch_action.dependencies.specs import is_range, same_package, specs_in
from stitch_action.sandbox.downloads import newest_release
from stitch_action.tools.manifests import required_names

MAX_PACKAGES = 3  # each is two questions to its registry
# Each registry that keeps dates, and what it puts between a name and a range.
_REGISTRIES = {PYPI: ("pypi", ""), NPM: ("npm", "@")}


def unlogged_moves(drift: Drift, unlocked: Iterable[Manifest], messages: str) -> Iterator[Move]:
    """Only for packages that the failure names, and only if no code has changed."""
    for name, registry, requirement in islice(_floating(unlocked, messages), MAX_PACKAGES):
        if not (installs := drift.installs()):
            return
        logged = [each.version_of(name) for each in installs]
        if all(logged):
            continue
        old, new = (
            version or newest_release(registry, requirement, each.time)
            for version, each in zip(logged, installs, strict=True)
        )
        if old and new and old != new:
            yield Move(name, old, new)


def _floating(manifests: Iterable[Manifest], messages: str) -> Iterator[tuple[str, str, str]]:
    """The name, the registry and the requirement of each that is not pinned to one version."""
    for manifest in manifests:
        if not (ecosystem := ecosystem_of(manifest.path)) or ecosystem not in _REGISTRIES:
            continue
        registry, separator = _REGISTRIES[ecosystem]
        found = specs_in(manifest.path, manifest.text.encode(errors="surrogateescape"))
        specs = {same_package(name): min(each) for name, each in found.items()}
        for name in required_names(manifest.without_bom):
            spec = specs.get(same_package(name), "")
            is_floating = not spec or is_range(spec)
            is_named = Move(name, "", "").is_named_in(messages)
            if is_floating and is_named and re.fullmatch(ecosystem.name, name):
                yield name, registry, name + (spec and separator + spec)
