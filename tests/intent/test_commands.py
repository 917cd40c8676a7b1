import re
import shlex
import sys
from pathlib import Path

import pytest

from stitch_action import FixError
from tests.intent.files import ID, PATH, stitch_file
from tests.support.repos import STITCH, Repo, stitch


def id_in(done):
    assert done.code == 0, done.stderr
    return re.search(r"S-\d{8}-[0-9a-f]{4}", done.stdout)[0]


def test_a_days_work_from_a_subfolder_of_a_worktree(repo, tmp_path):
    repo.commit({"src/app.py": "import sys\n"})
    repo.git("worktree", "add", "-q", str(tmp_path / "side"))
    side = Repo(tmp_path / "side")

    def run(*args):
        return stitch(*args, cwd=side.path / "src")

    refused = run("start", "Early")
    assert refused.code == 2 and "stitch init" in refused.stderr
    assert run("init").code == 0
    top = id_in(run("start", "Add", "--force", "to", "同期"))
    child = id_in(run("child", "Parse it"))
    sha = side.commit({"src/app.py": "import sys\nforce = True\n"})
    assert ".stitch/current" not in side.git("ls-files")
    assert sha in run("link", "--commit", "HEAD").stdout
    assert run("status").stdout.splitlines() == [
        f"{top} [open] Add --force to 同期",
        f"└── {child} [open] Parse it (current)",
    ]
    assert run("blame", "app.py", "--format", "json").json[1] == {
        "line": 2,
        "sha": sha,
        "stitchIds": [child],
        "text": "force = True",
    }
    assert f"{child} {sha[:8]} 2 force = True" in run("blame", "app.py").stdout
    assert sha in run("show", child).stdout
    assert id_in(run("finish", "--status", "superseded", "--by", top)) == child
    assert "No current stitch" in run("status").stdout
    assert id_in(run("switch", top)) == top
    assert run("list", "--status", "open").stdout == f"{top} [open] Add --force to 同期 (current)\n"


def test_list_draws_the_dag_and_loads_no_sdk(repo, client):
    top = client.create("Top \x1b[2J").id
    left = client.create("Left", parent=top).id
    leaf = client.create("Leaf", parent=left).id
    right = client.create("Right", parent=top, depends_on=[leaf]).id
    repo.write({PATH: "broken"})
    done = repo.stitch("list", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.stdout.splitlines() == [
        f"{top} [open] Top [2J",
        f"├── {left} [open] Left",
        f"│   └── {leaf} [open] Leaf",
        f"└── {right} [open] Right (depends on {leaf})",
    ]
    assert f"{PATH}:1" in done.stderr and done.code == 0
    loaded = set(re.findall(r"\| +(\w+)$", done.stderr, re.M))
    assert "click" in loaded
    assert not loaded & {"httpx2", "anthropic", "github", "gitlab", "mcp", "pydantic"}


def test_a_long_chain_is_drawn_in_bounded_width(repo, client):
    names = [f"S-20270131-{number:04x}" for number in range(1500)]
    for parent, name in zip(["", *names], names, strict=False):
        more = f'relations.parent = "{parent}"\n'
        repo.write({f".stitch/stitches/{name}.md": stitch_file(more, stitch_id=name)})
    lines = repo.stitch("list").stdout.splitlines()
    assert len(lines) == 1500 and len(lines[-1]) < 200
    assert lines[-1].endswith(f"(under {names[-2]})")


def test_a_current_stitch_from_another_branch_is_not_current(repo, client, warnings):
    repo.write({".stitch/current": f"\ufeff{ID}\r\n"})
    assert client.status() == [] and ID in warnings[0]
    repo.write({PATH: stitch_file()})
    assert client.current() == ID


def test_finishing_a_parent_leaves_its_children_open(client, warnings):
    parent = client.start("Parent")
    child = client.child("Child")
    assert client.finish(parent.id).status == "closed"
    assert client.status()[0] == child and child.id in warnings[0]


@pytest.fixture
def editor(repo, client, monkeypatch):
    """Sets an editor that replaces some text, then runs a command."""
    repo.write({PATH: stitch_file()})

    def use(old, new, then="true"):
        code = "import sys; _, old, new, name = sys.argv; text = open(name).read(); "
        code += "open(name, 'w').write(text.replace(old, new))"
        monkeypatch.setenv("EDITOR", "false")
        monkeypatch.setenv(
            "VISUAL", f"{then} && {shlex.join([sys.executable, '-c', code, old, new])}"
        )

    return use


def test_edit_saves_beside_a_change_made_meanwhile(repo, client, editor):
    editor("exact", "whole", then=f"cd {repo.path} && {STITCH} finish {ID}")
    edited = client.edit(ID)
    assert (edited.intent, edited.status) == ("Keep totals whole.", "closed")
    assert client.show(ID) == edited
    assert not list(repo.path.glob(".stitch/*.tmp"))


@pytest.mark.parametrize(
    ("new", "words"),
    [("status = open", f"{ID}.md:4"), (f'status = "open"\nrelations.parent = "{ID}"', "cycle")],
)
def test_a_bad_edit_is_refused_and_its_text_kept(repo, client, editor, new, words):
    editor('status = "open"', new)
    with pytest.raises(FixError, match=words) as refusal:
        client.edit(ID)
    assert repo.read(PATH) == stitch_file()
    assert new in Path(str(refusal.value).split()[-1]).read_text()


def test_edit_fixes_a_malformed_file(repo, client, editor):
    repo.write({PATH: stitch_file().replace("open", "done")})
    editor("done", "closed")
    assert client.edit(ID).status == "closed"


def test_a_failing_editor_changes_nothing(repo, client, editor):
    editor("exact", "whole", then="false")
    with pytest.raises(FixError, match="status 1"):
        client.edit(ID)
    assert repo.read(PATH) == stitch_file()
