"""Reads the command in a comment."""

import re
from dataclasses import dataclass

OWN_TEXT = "<!-- stitch:"  # all that stitch writes starts with this, so none of it is a command
_COMMAND = re.compile(r"/stitch(?!\S)[^\S\n]*(\S*)(.*)", re.I | re.S)


@dataclass(frozen=True)
class Command:
    name: str  # apply, fix, stop, or a word that stitch does not know
    hint: str  # the rest of the comment


def read_command(body: str) -> Command | None:
    """None unless the comment starts with one."""
    found = _COMMAND.match(body)
    return Command(found[1].lower(), found[2].strip()) if found else None
