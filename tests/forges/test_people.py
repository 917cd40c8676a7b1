"""Comments, permissions, labels and closed pull requests."""

import pytest

from stitch_action.forges.events import current_event
from stitch_action.times import timestamp


@pytest.fixture
def theirs(sim):
    sim.push({"app.py": "x = 2\n"}, "a/feature")
    return sim.open_pull("a/feature")


def test_comments_are_listed_oldest_first(sim, forge, theirs):
    started = timestamp()
    sim.rules.max_page_size = 1
    sim.comment(theirs, "First", "stranger")
    forge.put_comment(pull := forge.pull(theirs.number), "m", "m ours")
    first, ours = forge.comments(pull)
    assert (first.author, first.body, ours.body) == ("stranger", "First", "m ours")
    assert started <= first.created_at <= ours.created_at <= timestamp()
    assert [forge.is_own_account(each.author) for each in (first, ours)] == [False, True]


def test_who_may_write(sim, forge):
    sim.roles |= {"owner": "admin", "guest": "read"}
    logins = ("owner", "dev", "guest", "stranger")
    assert list(map(forge.can_write, logins)) == [True, True, False, False]


def test_labels_branches_and_the_end_of_a_pull_request(sim, forge, theirs):
    pull = forge.pull(theirs.number)
    for present in (True, True, False, False):
        forge.set_label(pull, "no-stitch", present=present)
        assert forge.pull(pull.number).labels == ("no-stitch",) * present
    assert (forge.has_branches("a/f"), forge.has_branches("feature")) == (True, False)
    sim.rules.protected_branches = ("a/*",)
    assert list(map(forge.is_protected, ("a/feature", "main", "gone"))) == [True, False, False]
    sim.merge_pull(theirs)
    assert pull.closed_at == "" < forge.pull(pull.number).closed_at <= timestamp()


def test_github_events_for_a_command_and_a_merge(github, monkeypatch):
    github.push({"app.py": "x = 2\n"}, "feature")
    pull = github.open_pull("feature")
    github.drop_events()
    github.comment(pull, "Try /stitch fix")
    github.comment(pull, "/stitch fix", "github-actions[bot]")
    github.comment(pull, "/stitch stop")
    github.merge_pull(pull)

    def read(env):
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        return current_event()

    command, merge, push = github.drain(read)
    assert (command.pull_number, command.comment.body) == (pull.number, "/stitch stop")
    assert (merge.pull_number, merge.comment, push.pull_number) == (pull.number, None, None)
    assert command.repository.default_branch == "main"
