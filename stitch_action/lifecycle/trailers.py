"""The message of a fix commit, and its `Stitch-*` trailers.

The last commit's trailers describe the whole branch, so the next runner can go on from them even
where there is no ledger.

    Stitch-Target, Stitch-Job       the branch to fix, and each failed job; percent-encoded
    Stitch-Base, Stitch-Tree        the merge that the fix starts from; the commit's own tree
    Stitch-Retry, Stitch-Attempts,
    Stitch-Commits, Stitch-Usage    counts so far
    Stitch-Proof, Stitch-Source,
    Stitch-Not-Checked              as in the result
    Stitch-Review                   why a review is needed
    Stitch-Inherited, Stitch-Unseen failures that the base has too, or that this tree did not show
    Stitch-Intent, Stitch-Id        the stitches consulted, and the fix's own
"""

import json
import re
import textwrap
from dataclasses import asdict, dataclass, field
from typing import get_args
from urllib.parse import quote, unquote

from stitch_action.errors import FixError
from stitch_action.lifecycle.remote import AUTHOR
from stitch_action.report.commit_style import CommitStyle
from stitch_action.report.escaping import for_line
from stitch_action.results import PatchSource, Proof, Usage

FIXED = "mended"  # as stored in the trailers of open fix branches
_TRAILER = re.compile(r"^Stitch-([A-Za-z-]+): *(.*?)\s*$", re.M)
_ANY_TRAILER = re.compile(r"[A-Za-z-]+: ")


@dataclass(frozen=True)
class JobTrailer:
    outcome: str  # FIXED, or why not
    fingerprint: str
    run_id: str
    job_id: str
    name: str


@dataclass(frozen=True)
class Trailers:
    target: str
    explanation: str = ""
    jobs: tuple[JobTrailer, ...] = ()
    proof: Proof = "none"
    source: PatchSource = "tool"
    retries: int = 0
    attempts: int = 0
    commits: int = 1
    usage: Usage = field(default_factory=Usage)
    review: str = ""  # why a human must look before anything in it runs
    base: str = ""  # the merge that CI tested, if the branch starts from it and not from the tip
    # Fingerprints of failures that were not seen on the tree that the branch starts from.
    unseen: tuple[str, ...] = ()
    inherited: tuple[str, ...] = ()  # and of those that the fix leaves, as they are older
    not_checked: tuple[str, ...] = ()  # why a job was not replayed
    consulted: tuple[str, ...] = ()
    stitch_id: str = ""
    tree: str = ""  # an amended commit keeps the trailers, but not this

    @property
    def fixed_jobs(self) -> list[JobTrailer]:
        return [job for job in self.jobs if job.outcome == FIXED]


def compose_message(subject: str, trailers: Trailers, style: CommitStyle) -> str:
    pairs = [
        ("Target", _escape(trailers.target)),
        ("Retry", trailers.retries),
        ("Proof", trailers.proof),
        ("Source", trailers.source),
        ("Attempts", trailers.attempts),
        ("Commits", trailers.commits),
        ("Usage", json.dumps(asdict(trailers.usage)) if trailers.usage.model_calls else ""),
        ("Review", for_line(trailers.review, 600)),
        ("Base", trailers.base),
        ("Unseen", " ".join(trailers.unseen)),
        ("Inherited", " ".join(trailers.inherited)),
        *(("Not-Checked", for_line(why, 400)) for why in trailers.not_checked),
        *(("Intent", for_line(stitch, 200)) for stitch in trailers.consulted),
        *(("Job", " ".join(map(_escape, asdict(job).values()))) for job in trailers.jobs),
        ("Id", trailers.stitch_id),
        ("Tree", trailers.tree),
    ]
    own = [f"Stitch-{name}: {value}" for name, value in pairs if value]
    footer = [line for line in style.extra_lines if _ANY_TRAILER.match(line)]
    if style.signs_off and not any(line.startswith("Signed-off-by:") for line in footer):
        footer.append("Signed-off-by: {} <{}>".format(*AUTHOR))
    explanation, width = for_line(trailers.explanation, 2000), style.line_width
    paragraphs = (
        subject,
        textwrap.fill(
            explanation, width, break_long_words=style.limits_lines, break_on_hyphens=False
        ),
        "\n".join(line for line in style.extra_lines if line not in footer),
        "\n".join(
            [*(_folded(line, width) if style.limits_lines else line for line in own), *footer]
        ),
    )
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def read_trailers(message: str) -> Trailers | None:
    """None for a commit that stitch did not write."""
    paragraphs = re.split(r"\n\s*\n", message.strip())
    pairs = _TRAILER.findall(paragraphs[-1].replace("\n ", ""))
    one = dict(pairs)
    if "Target" not in one:
        return None
    try:
        count = one.get("Retry", "0")
        retries = int(count) if count.isdecimal() else 1
        return Trailers(
            target=unquote(one["Target"]),
            explanation=" ".join(" ".join(paragraphs[1:-1]).split()),
            jobs=tuple(JobTrailer(*map(unquote, v.split(" "))) for k, v in pairs if k == "Job"),
            proof="local" if one.get("Proof") == "local" else "none",
            source=next((s for s in get_args(PatchSource) if s == one.get("Source")), "model"),
            retries=retries,
            attempts=int(one.get("Attempts", 0 if "Source" in one else retries + 1)),
            commits=int(one.get("Commits", retries + 1)),
            usage=Usage(**json.loads(one.get("Usage", "{}"))),
            review=one.get("Review", ""),
            base=_commit_id(one.get("Base", "")),
            unseen=tuple(one.get("Unseen", "").split()),
            inherited=tuple(one.get("Inherited", "").split()),
            not_checked=tuple(value for key, value in pairs if key == "Not-Checked"),
            consulted=tuple(value for key, value in pairs if key == "Intent"),
            stitch_id=one.get("Id", ""),
            tree=one.get("Tree", ""),
        )
    except (TypeError, ValueError):
        raise FixError("The fix commit's Stitch trailers were edited. Delete its branch.") from None


def _folded(trailer: str, width: int) -> str:
    """A line that starts with a space goes on from the one before. No line ends in a space, since
    git and the forges strip those."""
    return "\n ".join(re.findall(rf".{{0,{max(width, 40) - 2}}}\S", trailer))


def _commit_id(text: str) -> str:
    """It reaches git as an argument."""
    if not re.fullmatch("[0-9a-f]*", text):
        raise ValueError(text)
    return text


def _escape(text: str) -> str:
    """A name such as `[skip ci]`, `@all` or `#1` must mean nothing in a commit message."""
    return re.sub(r"[%\s\[\]@#\x00-\x1f]", lambda found: quote(found[0], safe=""), text)
