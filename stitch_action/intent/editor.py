"""Opens a stitch in the user's editor. It edits a copy, so no mistake or race loses text."""

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from stitch_action.errors import FixError
from stitch_action.git.changes import REGULAR, File
from stitch_action.git.merging import merge
from stitch_action.intent.graph import check_relations
from stitch_action.intent.model import Stitch, now
from stitch_action.intent.parsing import MalformedError, check_size, parse
from stitch_action.intent.rendering import render
from stitch_action.intent.store import Store, read_plain


def edit(store: Store, stitch_id: str) -> Stitch:
    original = store.content(stitch_id)
    check_size(stitch_id, original)
    draft = Path(tempfile.mkdtemp(".tmp", "draft-", store.folder), f"{stitch_id}.md")
    draft.write_bytes(original)
    try:
        _run_editor(draft)
        stitch = _save(store, stitch_id, original, draft)
    except FixError as error:
        if read_plain(draft) == original:
            shutil.rmtree(draft.parent)
            raise
        raise FixError(f"{error} The stitch is unchanged; your text is in {draft}") from None
    shutil.rmtree(draft.parent)
    return stitch


def _run_editor(draft: Path) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    # Through the shell, as git does: the variable may hold arguments, such as `code --wait`.
    if status := subprocess.call(f"{editor} {shlex.quote(str(draft))}", shell=True):
        raise FixError(f"`{editor}` ended with status {status}. Check $VISUAL and $EDITOR.")


def _save(store: Store, stitch_id: str, original: bytes, draft: Path) -> Stitch:
    with store.locked():
        edited, latest = read_plain(draft), store.content(stitch_id)
        if edited == original:
            return parse(stitch_id, latest).stitch
        if latest != original:
            edited = _merge(original, edited, latest)
        try:
            edges = parse(stitch_id, latest).stitch.predecessors
        except MalformedError:
            edges = []  # fixing it may be the point of this edit
        document = parse(stitch_id, edited)
        check_relations(store, document.stitch, edges)
        document = render(document, document.stitch.frontmatter | {"updated_at": now()}, None)
        store.write(document)
        return document.stitch


def _merge(original: bytes, edited: bytes, latest: bytes) -> bytes:
    if merged := merge(*(File(REGULAR, text) for text in (original, edited, latest))):
        return merged.content
    raise FixError("Someone changed the same lines while you were editing.")
