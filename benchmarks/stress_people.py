"""What people do to a pull request in the stress run, and what stitch owes them for it."""

import random
from collections import Counter
from dataclasses import dataclass, field

from tests.lifecycle.team import Team
from tests.simulators.model import Comment, Pull


@dataclass(frozen=True)
class GivenCommand:
    pull: Pull
    comment: Comment
    head: str  # of the author's pull request, when it was written

    def is_by_writer(self, name: str) -> bool:
        return self.comment.author != "stranger" and self.comment.body.startswith(f"/stitch {name}")


@dataclass
class People:
    team: Team
    theirs: Pull
    dice: random.Random
    counts: Counter[str]
    commits: dict[str, str] = field(default_factory=dict)  # the branch of each
    commands: list[GivenCommand] = field(default_factory=list)

    def act(self) -> None:
        acts = [self._push, self._commit_to_fix, self._close_fix, self._apply_suggestions]
        if self.theirs.state == "open":
            self.counts["acts of people"] += 1
            self.dice.choice([*acts, *[self._give_command] * 4])()

    def end_pull(self) -> None:
        forge = self.team.forge
        self.dice.choice([forge.merge_pull, forge.close_pull])(self.theirs)
        self.wake_gitlab()

    def wake_gitlab(self) -> None:
        forge = self.team.forge
        if forge.platform == "gitlab" and not forge.events:
            forge.retry_stitch()

    def count(self, name: str) -> int:
        return sum(command.is_by_writer(name) for command in self.commands)

    def _push(self) -> None:
        sha = self.team.forge.push_to_pull(self.theirs, {"notes.txt": f"{self.dice.random()}\n"})
        if not self.theirs.from_fork:
            self.commits[sha] = self.theirs.head

    def _commit_to_fix(self) -> None:
        for branch in self.team.fix_branches[-1:]:
            files = {"notes.txt": f"{self.dice.random()}\n"}
            self.commits[self.team.forge.push(files, branch)] = branch

    def _close_fix(self) -> None:
        for pull in [pull for pull in self.team.fix_pulls if pull.state == "open"][-1:]:
            self.team.forge.close_pull(pull)

    def _apply_suggestions(self) -> None:
        if self.team.forge.suggestions(self.theirs):
            self.counts["suggestions applied"] += 1
            self.team.forge.apply_suggestions(self.theirs)

    def _give_command(self) -> None:
        self.counts["commands"] += 1
        text = self.dice.choice(["apply", "apply", "fix", "fix look again", "stop"])
        author = self.dice.choice(["dev", "dev", "dev", "stranger"])
        comment = self.team.forge.comment(self.theirs, f"/stitch {text}", author)
        self.commands.append(GivenCommand(self.theirs, comment, self.theirs.head_sha))
        self.wake_gitlab()

    def broken_promises(self) -> dict[str, bool]:
        """While the pull request is open."""
        forge, theirs = self.team.forge, self.theirs
        log = ("log", "--first-parent", "--format=%P", "--grep=^Stitch-Target:", theirs.head_sha)
        parents = forge.git(*log).split()  # of the commits that stitch added to their branch
        seen = {command.head for command in self.commands if command.is_by_writer("apply")}
        answers = (
            sum(f"answer {command.comment.id} " in each.body for each in command.pull.comments)
            for command in self.commands
        )
        may_ask_model = not theirs.from_fork or self.count("fix")
        return {
            "a lost commit": any(
                not forge.head(branch) or sha not in forge.git("rev-list", branch)
                for sha, branch in self.commits.items()
            ),
            "a commit on a head that no writer saw": not seen.issuperset(
                map(self._head_in, parents)
            ),
            "a command without its one answer": any(count != 1 for count in answers),
            "a fork's commit on a branch": theirs.from_fork and forge.branches() != ["main"],
            "a model for a fork, unasked": bool(self.team.model.requests) and not may_ask_model,
        }

    def _head_in(self, commit: str) -> str:
        """The commit itself, or the branch's side of it if it is the merge that CI tested."""
        return [commit, *self.team.forge.store.commit(commit)[1][1:]][-1]

    def litter(self) -> dict[str, bool]:
        """Once the pull request is over."""
        team, touched = self.team, set(self.commits.values())
        # Merging a red pull request breaks main, whose fix is no litter.
        needless = {f"stitch/fix-{run.id}" for run in team.forge.runs if run.branch != "main"}
        needless -= touched
        has_offer = any("has a fix" in each.body for each in self.own_comments())
        is_stale = has_offer or bool(team.forge.suggestions(self.theirs))
        return {
            "a branch left": not needless.isdisjoint(team.fix_branches),
            "a pull request left": any(
                p.state == "open" and p.head in needless for p in team.fix_pulls
            ),
            "a stale offer": is_stale and touched <= {self.theirs.head},
        }

    def own_comments(self) -> list[Comment]:
        return [c for c in self.theirs.comments if c.body.startswith("<!-- stitch:comment")]
