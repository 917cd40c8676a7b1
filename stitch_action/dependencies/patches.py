"""What a patch does to versions: whether it undoes an update, or only picks other releases."""

from collections.abc import Iterator, Sequence

from stitch_action.dependencies.moves import Move, moves_in
from stitch_action.dependencies.specs import release_of, same_package, specs_in, without_specs
from stitch_action.git.changes import FileChange
from stitch_action.languages import language_of
from stitch_action.tools import is_lock_file
from stitch_action.tools.manifests import is_dependency_file


def may_hold_versions(path: str) -> bool:
    """Bots update images, actions and toolchains too, so any file may that is not source code."""
    return is_dependency_file(path) or not language_of(path)


def undone(
    update: Sequence[Move], changes: Sequence[FileChange], *, by_tool: bool
) -> Iterator[tuple[str, Move]]:
    """Each file in which the patch takes a package of the update back, and that package's move.

    A model may only take such a package further, so that no override or bound gets round the
    update. A package manager may also add older copies for others, and drop what nothing needs.
    """
    for change in changes:
        before, after = (_by_package(change.path, side) for side in (change.before, change.after))
        for move in update:
            had, has = (side.get(same_package(move.name), set()) for side in (before, after))
            further = {spec for spec in has - had if release_of(spec) > release_of(move.new)}
            is_lost = move.path == change.path and move.new in had - has and not further
            # Elsewhere, a name like `version` may stand for anything.
            is_same_package = move.path == change.path or is_dependency_file(change.path)
            is_held_back = is_same_package and has - had - further - {move.new}
            if (is_lost and has) if by_tool else (is_lost or is_held_back):
                yield change.path, move


def other_releases(changes: Sequence[FileChange]) -> list[Move] | None:
    """How the patch moves declared packages; None if it changes its manifests in any other way.
    A version can name no other package, address or script, so it is safe to install."""
    manifests = [change for change in changes if is_dependency_file(change.path)]
    for change in manifests:
        if is_lock_file(change.path) or without_specs(change.before) != without_specs(change.after):
            return None
    return list(moves_in(manifests)) or None


def _by_package(path: str, content: bytes | None) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for name, specs in specs_in(path, content).items():
        found.setdefault(same_package(name), set()).update(specs)
    return found
