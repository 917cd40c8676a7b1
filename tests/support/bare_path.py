"""A PATH that holds what stitch's image does, and no other toolchain."""

import os
import sys
from pathlib import Path

from stitch_action.tools import TOOLS
from stitch_action.tools.toolchains import toolchain_for


def bare_path(folder):
    """Fills `folder` with links to the system's other programs."""
    folder.mkdir(exist_ok=True)
    fixers = {tool.program for tool in TOOLS if tool.fix}
    for program in (*Path("/usr/bin").iterdir(), *Path("/bin").iterdir()):
        is_kept = not toolchain_for(program.name) and program.name not in fixers
        if is_kept and not os.path.lexists(folder / program.name):
            (folder / program.name).symlink_to(program)
    return os.pathsep.join([str(Path(sys.executable).parent), str(folder)])
