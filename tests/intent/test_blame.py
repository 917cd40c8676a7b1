import hashlib
import random
import subprocess

import pytest

from stitch_action import FixError, StitchClient
from tests.intent.files import ID, PATH, stitch_file
from tests.support.repos import Repo


def append(repo, text, message="Change"):
    repo.write({"app.py": repo.read("app.py") + text})
    repo.git("commit", "-qm", message, "app.py")
    return repo.git("rev-parse", "HEAD")


def owners(client, path="app.py"):
    return [line.stitch_ids for line in client.blame(path)]


def fresh_clone(repo, tmp_path, *options):
    """It has only the commits that main reaches."""
    repo.commit()
    repo.git("clone", "-q", "--single-branch", *options, repo.path.as_uri(), str(tmp_path / "new"))
    return StitchClient(tmp_path / "new")


def test_blame_follows_a_rename_and_leaves_uncommitted_lines_unstitched(repo, client):
    stitch = client.start("Limit")
    sha = append(repo, "limit = 3\r\n")
    client.link(commit="HEAD")
    repo.git("mv", "app.py", "né w.py")
    repo.commit()
    repo.write({"né w.py": repo.read("né w.py") + "draft = 1", "new.py": "a\nb\n"})
    assert [line.to_dict() for line in client.blame("né w.py")][1:] == [
        {"line": 2, "sha": sha, "stitchIds": [stitch.id], "text": "limit = 3"},
        {"line": 3, "sha": "0" * 40, "stitchIds": [], "text": "draft = 1"},
    ]
    assert owners(client, "new.py") == [[], []]


@pytest.mark.parametrize("path", ["missing.py", "../outside.py", ".stitch", "."])
def test_blame_refuses_what_is_no_file_here(client, path):
    with pytest.raises(FixError, match=r"no file|outside|cannot blame"):
        client.blame(path)


def test_a_range_keeps_the_commits_that_it_named(repo, client):
    stitch = client.start("Two")
    repo.git("switch", "-qc", "feature")
    append(repo, "one = 1\n")
    append(repo, "two = 2\n")
    client.link(range="main..HEAD")
    append(repo, "three = 3\n")
    repo.git("branch", "-f", "main")
    assert owners(client) == [[], [stitch.id], [stitch.id], []]


def test_ranges_agree_with_git_across_merges(repo, client):
    chance = random.Random(3)
    shas, lines = [repo.git("rev-parse", "HEAD")], []
    for number in range(14):
        lines.append(f"line = {number}\n")
        repo.write({"app.py": "".join(lines)})
        repo.git("add", "app.py")
        parents = {shas[-1], chance.choice(shas)}
        flags = [flag for parent in sorted(parents) for flag in ("-p", parent)]
        shas.append(repo.git("commit-tree", *flags, "-m", "Step", repo.git("write-tree")))
    repo.git("reset", "-q", shas[-1])
    named = {}
    for number in range(20):
        name, span = (
            f"S-20270131-{number:04x}",
            chance.choice(["..", "..."]).join(chance.sample(shas, 2)),
        )
        more = f'git.links = [{{ kind = "range", range = "{span}" }}]\n'
        repo.write({f".stitch/stitches/{name}.md": stitch_file(more, stitch_id=name)})
        named[name] = repo.git("rev-list", span).split()
    for line in client.blame("app.py"):
        assert line.stitch_ids == [name for name in named if line.sha in named[name]]


def test_another_writers_moving_range_claims_no_later_commit(repo, client):
    append(repo, "late = 1\n")
    link = 'git.links = [{ kind = "range", range = "HEAD~1..HEAD" }]\n'
    repo.write({PATH: stitch_file(link, year=2999)})
    assert owners(client) == [[], [ID]]
    repo.write({PATH: stitch_file(link, year=2001)})
    assert owners(client) == [[], []]


@pytest.mark.parametrize("setting", [None, ("diff.noprefix", "true"), ("core.abbrev", "10")])
def test_a_bare_fingerprint_finds_the_commit_that_carried_the_diff(repo, client, setting):
    if setting:
        repo.git("config", *setting)
    repo.write({"app.py": "import sys\nx\n", "logo.png": b"\0\1"})
    repo.git("add", ".")
    value = hashlib.sha256(subprocess.check_output(["git", "diff", "--staged"], cwd=repo.path))
    entry = {"algo": "sha256", "kind": "staged-diff", "value": value.hexdigest()}
    other = client.start("Ours")
    assert client.link(staged=True) == entry
    fields = "".join(f'{key} = "{text}"\n' for key, text in entry.items())
    repo.write({PATH: stitch_file(f"[[git.fingerprints]]\n{fields}")})
    repo.commit()  # the stitches join the commit
    assert owners(client) == [[], sorted([ID, other.id])]


@pytest.mark.parametrize("other", ["b.py", "né w.py", 'a "b".py', "sub/b.py"])
def test_a_fingerprint_covers_a_file_that_has_no_sample(repo, client, other):
    stitch = client.start("Both")
    repo.write({"app.py": "import sys\nx\n", other: "limit = 3\n"})  # `x` is too short to sample
    repo.git("add", "app.py", other)
    client.link(staged=True)
    repo.commit()
    append(repo, "y\n")
    assert owners(client) == [[], [stitch.id], []]


def test_a_staged_diff_that_was_never_committed_claims_nothing(repo, client):
    client.start("Dropped")
    repo.write({"app.py": "import sys\ndef total():\n    return 1\n"})
    repo.git("add", "app.py")
    client.link(staged=True)
    repo.commit({"app.py": "import sys\ndef total():\n    return 2\n"})
    assert owners(client) == [[], [], []]


def rebase(repo):
    repo.git("rebase", "-q", "main")
    repo.git("branch", "-f", "main")
    repo.git("switch", "-q", "main")


def squash(repo):
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash", "feature")
    repo.git("commit", "-qm", "Feature (#1)")


@pytest.mark.parametrize("cloned", [False, True])
@pytest.mark.parametrize("rewrite", [rebase, squash])
def test_each_line_keeps_its_stitch_when_history_is_rewritten(
    repo, client, tmp_path, rewrite, cloned
):
    repo.git("switch", "-qc", "feature")
    by_commit, by_range, by_diff = (client.create(title).id for title in "abc")
    client.link(by_commit, commit=append(repo, "def one():\n    return 1\n\n"))
    append(repo, "unlinked = True\n")
    append(repo, "two = 2\n")
    append(repo, "three = 3\n")
    client.link(by_range, range="HEAD~2..")
    repo.write({"app.py": repo.read("app.py") + "four = 4\n"})
    repo.git("add", "app.py")
    client.link(by_diff, staged=True)
    repo.commit()
    before = owners(client)
    assert before == [[], *[[by_commit]] * 3, [], [by_range], [by_range], [by_diff]]
    repo.git("switch", "-q", "main")
    repo.commit({"app.py": "import os\nimport sys\n"})
    repo.git("switch", "-q", "feature")
    rewrite(repo)
    assert owners(fresh_clone(repo, tmp_path) if cloned else client) == [[], *before]


def test_a_link_with_no_sample_survives_while_its_commit_is_at_hand(repo, client):
    sha = append(repo, "limit = 3\n")
    repo.git("commit", "-q", "--amend", "-m", "Reworded")
    repo.write({PATH: stitch_file(f'git.links = [{{ kind = "commit", sha = "{sha[:9]}" }}]\n')})
    assert owners(client) == [[], [ID]]


def test_the_same_line_written_again_is_not_the_linked_change(repo, client):
    client.link(client.create("First").id, commit=append(repo, "limit = 3\n"))
    repo.commit({"app.py": "import sys\n"})
    append(repo, "limit = 3\n")
    assert owners(client) == [[], []]


def test_trailers_survive_in_a_squashed_message(repo, client):
    first, second = sorted(client.create(title).id for title in "ab")
    repo.git("switch", "-qc", "feature")
    append(repo, "one = 1\n", f"One\n\nStitch-Id: {first}")
    append(repo, "two = 2\n", f"Two, unlike {first}\n\nstitch-id: {second}, S-20270131-ffff")
    assert owners(client) == [[], [first], [second]]
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash", "feature")
    repo.git("commit", "-q", "--no-edit")
    assert owners(client) == [[], [first, second], [first, second]]


def test_a_shallow_clones_oldest_commit_claims_no_older_line(repo, client, tmp_path):
    client.link(client.create("Last").id, commit=append(repo, "limit = 3\n"))
    assert owners(fresh_clone(repo, tmp_path, "--depth=2")) == [[], []]


def test_a_repository_with_no_commit_yet(tmp_path):
    repo = Repo.create(tmp_path / "empty")
    client = StitchClient(repo.path)
    client.init()
    stitch = client.start("First")
    repo.write({"app.py": "a\n"})
    assert owners(client) == [[]]
    repo.git("add", "app.py")
    client.link(staged=True)
    repo.git("commit", "-qm", "First")
    assert owners(client) == [[stitch.id]]


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ({"commit": "nope"}, "not a commit"),
        ({"commit": "--all"}, "not a commit"),
        ({"range": "HEAD"}, "not a range"),
        ({"range": "HEAD..HEAD"}, "holds no commits"),
        ({"range": "--output=x..HEAD"}, "not a commit"),
        ({"staged": True}, "Nothing is staged"),
        ({"staged": True, "commit": "HEAD"}, "exactly one"),
    ],
)
def test_a_link_to_nothing_is_refused(client, target, words):
    stitch = client.start("Nothing")
    with pytest.raises(FixError, match=words):
        client.link(**target)
    assert client.show() == stitch


def test_linking_twice_changes_nothing(client):
    client.start("Once")
    client.link(commit="HEAD")
    once = client.show()
    client.link(commit="main")
    assert client.show() == once
