"""Downloads the two releases of a move with the registry's own client, and reads parts of them."""

import base64
import binascii
import io
import re
import shlex
import tarfile
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace

from stitch_action.checks import Check, Runner
from stitch_action.dependencies.ecosystems import Ecosystem
from stitch_action.dependencies.moves import Move
from stitch_action.dependencies.specs import SPEC
from stitch_action.project_files import decoded
from stitch_action.sandbox import indexes

MAX_SOURCE_FILES = 60
MAX_READ_BYTES = 20_000_000  # of both releases together
_CHANGELOG = r"(^|/)(change|history|news|release|upgrad|migrat)[^/]*(/[^/]*)?$"
# Some packages keep their changelog in their description.
_DESCRIPTION = r"^(\./)?(readme[^/]*|PKG-INFO|[^/]*\.dist-info/METADATA)$"
_NOT_THE_PACKAGE = r"/(tests?|__tests__|examples?|benches|docs?|node_modules)/|_test\.go|\.min\.js"
_MARK = "stitch: the archive follows"
# The sandbox may be a container, so the files come back as output. Both releases give the same
# paths, which shows what took the place of a definition that is gone.
_SCRIPT = """\
top=$(mktemp -d) && trap 'rm -rf "$top"' EXIT && mkdir "$top/old" "$top/new"
unpack() {{ spec=$1 to=$2
{unpack}
}}
client={client} name={name}
unset UV_EXCLUDE_NEWER NPM_CONFIG_BEFORE  # both versions are known, and an index may keep no dates
unpack {old} "$top/old" & unpack {new} "$top/new" & wait
cd "$top"
files() {{ (cd "$1" && find . -type f -size -1000k | awk '{{ print length, $0 }}' | sort -n \\
  | cut -d ' ' -f 2-); }}
code() {{ files "$1" | grep -E {sources} | grep -Ev {others} | tr '\\n' '\\0' \\
  | (cd "$1" && xargs -0 grep -lE {definition} /dev/null) | head -n {most}; }}
set +e
{{ files new | grep -Ei {notes} | grep -Ev {sources} | head -n 20; code old; code new; }} \\
  | sort -u | while read -r path; do ls "old/$path" "new/$path"; done > list 2>/dev/null
echo {mark}; tar czf - -T list | base64
"""


@dataclass(frozen=True)
class Releases:
    """Some files of both releases, by their path in the package."""

    old: dict[str, str] = field(default_factory=dict)
    new: dict[str, str] = field(default_factory=dict)

    @property
    def changelogs(self) -> list[str]:
        """The texts that may list the new release's changes, the likeliest first."""
        by_kind = (re.compile(each, re.I) for each in (_CHANGELOG, _DESCRIPTION))
        paths = sorted(self.new, key=len)
        return [self.new[path] for kind in by_kind for path in paths if kind.search(path)]


def download(
    runner: Runner, check: Check, ecosystem: Ecosystem, move: Move, names: Collection[str]
) -> Releases:
    """The changelogs, and the files that may define `names`. Empty where they cannot be had."""
    is_plain = re.fullmatch(ecosystem.name, move.name) and all(
        re.fullmatch(SPEC, spec) for spec in (move.old, move.new)
    )
    if not is_plain or not (client := runner.provide(check, ecosystem.client, None)):
        return Releases()
    words = "|".join(name for name in names if name.isidentifier()) or "$^"
    values = {
        "name": move.name,
        "old": move.old,
        "new": move.new,
        "notes": f"{_CHANGELOG}|{_DESCRIPTION}",
        "sources": f"({'|'.join(map(re.escape, ecosystem.sources))})$",
        "others": _NOT_THE_PACKAGE,
        "definition": _definition_of(words),
        "mark": _MARK,
    }
    quoted = {key: shlex.quote(value) for key, value in values.items()}
    script = _SCRIPT.format(unpack=ecosystem.unpack, client=client, most=MAX_SOURCE_FILES, **quoted)
    settings = indexes.for_uv(indexes.without_passwords(indexes.install_settings()))
    for_uv = {name: value for name, value in settings.items() if name.startswith("UV_")}
    done = runner.run(replace(check, env={**for_uv, **check.env}, pipefail=False), script)
    return _unpacked(done.output.rpartition(_MARK)[2])


def _definition_of(words: str) -> str:
    """A pattern for grep that lets a few uses through, and no definition slip."""
    keyword = "def|class|func|function|fn|type|struct|enum|trait|interface|const|let|var|static"
    after_keyword = rf"\b({keyword})\b[^=]*\b({words})\b"
    return rf"{after_keyword}|^\s*((module\.)?exports\.|async |pub )?({words})\b\s*[=:(<?]"


def _unpacked(output: str) -> Releases:
    releases, room = Releases(), MAX_READ_BYTES
    with suppress(binascii.Error, tarfile.TarError, EOFError, OSError, ValueError):
        packed = io.BytesIO(base64.b64decode(output))
        with tarfile.open(fileobj=packed, mode="r|gz") as archive:
            for member in archive:
                if (room := room - member.size) < 0:
                    break
                side, _, path = member.name.partition("/./")
                if member.isfile() and (file := archive.extractfile(member)):
                    (releases.old if side == "old" else releases.new)[path] = decoded(file.read())
    return releases
