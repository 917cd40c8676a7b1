"""The step inside a job, from its fixers to the delivery of its artifact."""

from types import SimpleNamespace

import pytest
import yaml

from stitch_action.config.schema import Config
from stitch_action.diagnosis import diagnose
from stitch_action.git.folder_workspace import FolderWorkspace
from stitch_action.lifecycle.failures import FailedJob, Failure
from stitch_action.lifecycle.job_patch import patch_from_job
from stitch_action.repair.task import RepairTask
from stitch_action.step.artifact import Artifact, EditedFile
from tests.lifecycle.team import GOOD, LINT, PROJECT, UNUSED_IMPORT

COMPONENT = {"component": "$CI_SERVER_FQDN/org/stitch/stitch@1"}
LONG = GOOD + "".join(f"\n\ndef part_{n}():\n    return {n}\n" for n in range(5))


def with_step(team, command=LINT, **options):
    team.start({"lint": command}, **options)
    forge = team.forge
    ci = yaml.safe_load(forge.files("main")[forge.ci_path])
    if forge.platform == "github":
        ci["jobs"]["lint"]["steps"].append({"uses": "org/stitch/step@v1", "if": "failure()"})
    else:
        ci |= {"include": [COMPONENT], "lint": ci["lint"] | {"extends": ".stitch-step"}}
    forge.push({forge.ci_path: yaml.dump(ci, sort_keys=False)})
    forge.drop_events()
    return team


@pytest.fixture
def no_replay(monkeypatch):
    def refuse(*args, **options):
        raise AssertionError("Something was replayed.")

    monkeypatch.setattr("stitch_action.repair.replay.Replay.start", refuse)


def test_the_jobs_patch_has_no_proof_until_ci_passes(team, no_replay):
    with_step(team).propose(UNUSED_IMPORT)
    assert team.forge.runs[-1].state == "failure"
    pushed = team.next_event()
    assert (pushed["status"], pushed["proof"]) == ("fixed", "none")
    assert "The job reports" in team.forge.pulls[0].comments[0].body
    assert b"import os" not in team.forge.files(team.fix_branches[0])["shop.py"]
    assert team.drain()[-1]["proof"] == "ci"


def test_a_patch_for_the_merge_is_moved_to_the_head(github, no_replay):
    forge = with_step(github, on="pull_request", files={"shop.py": LONG}).forge
    forge.push({"shop.py": f"import os\n{LONG}"}, "feature")
    forge.push({"shop.py": f"{LONG}\n\nRATE = 2\n"})
    forge.open_pull("feature")
    assert github.drain()[1]["patch_source"] == "job"
    (branch,) = github.fix_branches
    assert forge.git("rev-parse", f"{branch}^") == forge.head("feature")
    assert forge.files(branch)["shop.py"].decode() == LONG


WORKFLOW = ".github/workflows/ci.yml"
HEAD = {"shop.py": f"import os\n{LONG}", WORKFLOW: "on: push\n", "CODEOWNERS": "* @dev\n"}
HEAD |= {"test_shop.py": PROJECT["test_shop.py"]}
LOG = "shop.py:1:8: F401 [*] `os` imported but unused\nFound 1 error.\n"
HONEST = {"shop.py": LONG}
REFUSED, REVIEW = "patch_validation_failed", "needs_review"


@pytest.mark.parametrize(
    ("edits", "about", "outcome"),
    [
        (HONEST, {}, "fixed"),
        (HONEST | {"../out.py": "", "new.py": "", ".git/config": ""}, {}, "fixed"),
        ({"shop.py": LONG.replace("\n\n\n", "\n" * 80)}, {}, "fixed"),  # no size limit
        (HONEST | {WORKFLOW: "on:  push\n"}, {}, REFUSED),
        (HONEST | {"CODEOWNERS": "* @other\n"}, {}, REFUSED),
        (HONEST | {"link": "x = 1\n"}, {}, REFUSED),
        ({"shop.py": "def total(:\n"}, {}, REFUSED),
        ({"new.py": ""}, {}, REFUSED),
        (HONEST | {"test_shop.py": HEAD["test_shop.py"].replace("3)", "4)")}, {}, REVIEW),
        (HONEST, {"passes": False}, "no_changes"),
        (HONEST, {"failure": diagnose("cart.py:1:1: F821 Undefined name `x`\n")}, None),
    ],
)
def test_an_artifact_is_guarded(repo, edits, about, outcome):
    (repo.path / "link").symlink_to(WORKFLOW)
    repo.commit(HEAD)
    files = {
        path: EditedFile(before=HEAD.get(path, "").encode(), after=text.encode())
        for path, text in edits.items()
    }
    artifact = Artifact(**{"failure": diagnose(LOG), "passes": True, "files": files} | about)
    uploads = [b"[]", b"\xff", artifact.model_dump_json().encode()]
    forge = SimpleNamespace(artifact_files=lambda job, name: uploads)
    failure = Failure((FailedJob(None, None, diagnose(LOG)),))
    with FolderWorkspace(repo.path) as workspace:
        task = RepairTask(workspace, failure.diagnosis)
        result = patch_from_job(forge, failure, task, Config(), workspace.snapshot())
    assert (result and (result.escalation_reason_code or result.status)) == outcome
    assert repo.git("status", "--porcelain") == ("M shop.py" if outcome == "fixed" else "")


def test_an_artifact_that_cannot_be_downloaded_leaves_the_usual_repair(github, monkeypatch):
    monkeypatch.setattr("stitch_action.forges.retry.PAUSES", (0.001,))
    github.start({"lint": LINT}).propose(UNUSED_IMPORT)
    github.forge.runs[-1].jobs[0].artifacts["stitch-fix-0"] = {"stitch-fix.json": b"{}"}
    github.forge.fail(503, path=r"\.zip$", times=2)
    result = github.next_event("--dry-run")
    assert (result["patch_source"], result["proof"]) == ("tool", "local")
    assert [r.response.status for r in github.forge.log_of_requests if ".zip" in r.path] == [
        503
    ] * 2
