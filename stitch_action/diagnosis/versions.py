"""The versions of the tools that a job installed or ran."""

import re
from collections.abc import Sequence

from stitch_action.diagnosis.lines import Line, facts
from stitch_action.text import version_key

# Their packages are named with the registry, as `cargo:regex`, so that no Python one is meant.
_REGISTRIES = frozenset({"cargo", "gem", "composer"})


def tool_versions(lines: Sequence[Line]) -> dict[str, str]:
    """Each tool's version, by lower-case name. A later mention wins, as a later install does."""
    versions: dict[str, str] = {}
    # Only the last copy of a line counts.
    last = {line.shown: line for line in reversed(lines) if "version" in line.kinds}
    for fact in facts([*last.values()][::-1], "version"):
        for package in fact.get("packages", "").split():
            name, _, version = package.rpartition("-")
            if name and version[:1].isdigit():
                versions[name] = version
        versions |= re.findall(r"(?:^|,)([\w.-]+)==(\d[\w.+!]*)", fact.get("pins", ""))
        if "python" in fact:
            versions["python"] = fact["python"]
        if "tool" in fact:
            versions[fact["tool"]] = fact["version"].rstrip(".")
        for registry in _REGISTRIES & fact.keys():
            # Cargo builds two releases of one crate in any order.
            name, version = f"{registry}:{fact[registry]}", fact["version"]
            if versions.setdefault(name, version) != version:
                versions[name] = max(versions[name], version, key=version_key)
    return {name.lower().replace("_", "-"): version for name, version in versions.items()}
