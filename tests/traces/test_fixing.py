import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from stitch_action import FixError, fix_trace
from stitch_action.git import journal
from tests.support.model import NO_CREDIT
from tests.support.server import Response
from tests.traces.world import (
    BUGGY,
    CHECK,
    FILES,
    FIXED,
    PATCH,
    Collector,
    collected,
    edit,
    fingerprint,
)

EXAMPLE = Path(__file__).parents[2] / "examples/checkout"


def test_the_example_is_fixed_from_the_real_sdks_trace(repo, model, tmp_path):
    folder, trace = repo.path / "examples/checkout", tmp_path / "trace.jsonl"
    shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns("__pycache__"))
    repo.commit()
    program = [sys.executable, "-B", "main.py"]
    assert subprocess.run([*program, trace], cwd=folder, capture_output=True).returncode == 1
    line = "        return subtotal * PERCENT_OFF[coupon] // 100"
    fixed = line.replace("[coupon]", "[coupon.upper()]")
    model.replies = [edit("examples/checkout/pricing.py", line, fixed)]
    before = fingerprint(repo.path)

    done = repo.stitch("trace", trace, "--source-dir", folder, "--check", "python main.py")

    assert (done.code, fingerprint(repo.path)) == (0, before), done.stderr
    assert done.stdout.startswith("diff --git ")
    assert "proven locally" in done.stderr
    prompt = model.requests[0].prompt
    assert '"coupon": "welcome"' in prompt
    assert '"items": ["mug"]' in prompt
    assert "def is_valid" in prompt
    assert '"coupon": "STAFF"' not in prompt  # that order's trace is another, and healthy
    subprocess.run(["git", "apply"], cwd=folder, input=done.stdout, text=True, check=True)
    assert subprocess.run(program, cwd=folder, capture_output=True).returncode == 0


@pytest.mark.parametrize("mode", ["span", "trace"])
def test_the_model_sees_the_failing_span_its_ancestors_and_its_source(
    project, model, collector, mode
):
    result = fix_trace("t1", collector.origin, project.path, mode=mode)
    assert (result.status, result.proof, result.files_changed) == (
        "fixed",
        "none",
        ["app/stats.py"],
    )
    assert result.diagnosis.failures[0].place == "app/stats.py:7"
    prompt = model.requests[0].prompt
    assert all(text in prompt for text in ('{"values": []}', "how slow", "def mean(values):"))
    assert ("no rows today" in prompt) == (mode == "trace")


def test_without_apply_the_folder_is_not_changed_even_for_a_moment(project, model, trace_file):
    project.write({"app/draft.py": "x = 1\n"})
    before, during = fingerprint(project.path), []
    result = fix_trace(
        trace_file,
        source=project.path,
        check=f"touch litter; test -f app/draft.py && {CHECK}",
        on_progress=lambda stage: during.append(fingerprint(project.path) == before),
    )
    assert (result.proof, result.files_changed) == ("local", ["app/stats.py"])
    assert during and all(during)
    assert fingerprint(project.path) == before


def test_a_check_that_passes_anyway_proves_nothing(project, model, trace_file):
    result = fix_trace(trace_file, source=project.path, check="true")
    assert (result.status, result.proof) == ("fixed", "none")


def test_a_patch_that_the_check_turns_down_is_not_applied(project, model, trace_file):
    model.replies = [edit(new="    return sum(values) // len(values)")]
    done = project.stitch(
        "trace", trace_file, "--check", CHECK, "--apply", "--max-attempts=1", "--output=json"
    )
    assert (done.code, done.json["escalation_reason_code"]) == (1, "max_attempts_reached")
    assert project.read("app/stats.py") == BUGGY


def test_dry_run_wins_over_apply(project, model, trace_file):
    done = project.stitch("trace", trace_file, "--apply", "--dry-run")
    assert (done.code, project.read("app/stats.py")) == (0, BUGGY)
    assert "max(len(values), 1)" in done.stdout


@pytest.mark.parametrize("kind", ["top", "subfolder", "ignored subfolder", "no git"])
def test_apply_writes_the_fix_into_any_folder(repo, model, trace_file, kind):
    prefix = "services/one/" if "subfolder" in kind else ""
    repo.write({".gitignore": "services/\n"} if "ignored" in kind else {})
    repo.commit({prefix + name: text for name, text in FILES.items()})
    if kind == "no git":
        shutil.rmtree(repo.path / ".git")
    stats = repo.path / prefix / "app/stats.py"
    stats.chmod(0o640)
    model.replies = [edit(prefix + "app/stats.py")]
    result = fix_trace(trace_file, source=repo.path / prefix, check=CHECK, apply=True)
    assert (result.status, result.proof) == ("fixed", "local"), result.reason
    assert (stats.read_text(), stats.stat().st_mode & 0o777) == (FIXED, 0o640)


TWO_FILES = PATCH + edit("app/units.py", 'NAME = "ms"', 'NAME = "millis"')
UNITS = '"""Units."""\n\nSCALE = 1000\nNAME = "ms"\nBASE = "s"\nDIGITS = 3\n'


def test_apply_changes_no_file_when_one_was_edited_meanwhile(project, model, trace_file):
    def reply(request):
        project.write({"app/units.py": "NAME = 'mine'\n"})
        return TWO_FILES

    project.commit({"app/units.py": UNITS})
    model.replies = ["READ app/units.py", reply]
    result = fix_trace(trace_file, source=project.path, apply=True)
    assert (result.status, result.escalation_reason_code) == ("escalate", "not_applied")
    assert (project.read("app/stats.py"), project.read("app/units.py")) == (
        BUGGY,
        "NAME = 'mine'\n",
    )
    assert result.diff


def test_apply_takes_back_the_first_file_when_the_second_cannot_be_written(
    project, model, trace_file, monkeypatch
):
    def write(place, file, real=journal.write_draft):
        if place.name == "units.py":
            raise OSError("No space left on device")
        return real(place, file)

    project.commit({"app/units.py": UNITS})
    monkeypatch.setattr(journal, "write_draft", write)
    model.replies = [TWO_FILES]
    result = fix_trace(trace_file, source=project.path, apply=True)
    assert "No space left" in result.reason
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "recorded",
    ["../outside.py", "app/../../outside.py", "{outside}", "link.py", "linked/outside.py", ".env"],
)
def test_nothing_outside_the_source_or_withheld_is_read(repo, model, collector, recorded):
    source, outside = repo.path / "service", repo.path / "outside.py"
    repo.write({"outside.py": "PRIVATE = 1\n" * 9, "service/.env": "PRIVATE=1\n"})
    repo.write({f"service/{name}": text for name, text in FILES.items()})
    (source / "link.py").symlink_to(outside)
    (source / "linked").symlink_to(repo.path)
    repo.commit()
    collector.traces["t2"] = collected(recorded.format(outside=outside))
    with pytest.raises(FixError, match="No file that the trace names"):
        fix_trace("t2", collector.origin, source)
    asked = recorded.format(outside=outside)
    model.replies = [f"READ service/{asked}\nREAD {asked}\nSEARCH PRIV.TE", "NO_CHANGE: none"]
    fix_trace("t1", collector.origin, source)
    assert len(model.requests) == 2
    assert "PRIVATE" not in model.requests[-1].prompt


def test_a_patch_beside_the_source_folder_is_refused(repo, model, trace_file):
    repo.commit({f"service/{name}": text for name, text in FILES.items()})
    model.replies = [edit("service/app/stats.py") + edit("elsewhere.py", "", "x = 1")] * 3
    result = fix_trace(trace_file, source=repo.path / "service", apply=True)
    assert result.escalation_reason_code == "patch_validation_failed"
    assert repo.git("status", "--porcelain") == ""


def test_a_subfolders_own_config_counts(repo, model, trace_file):
    repo.commit({f"service/{name}": text for name, text in FILES.items()})
    repo.write({"service/.stitch.yml": "never_send: [app/stats.py]\n"})
    with pytest.raises(FixError, match="No file that the trace names"):
        fix_trace(trace_file, source=repo.path / "service")


def test_a_subfolders_config_may_exclude_a_path_from_its_own_glob(repo, trace_file):
    repo.commit({f"service/{name}": text for name, text in FILES.items()})
    repo.write({"service/.stitch.yml": "never_send: [app/*, '!app/stats.py']\n"})
    result = fix_trace(trace_file, source=repo.path / "service")
    assert result.diagnosis.failures[0].file_path == "service/app/stats.py"


def test_with_no_key_the_failure_is_still_shown(project, trace_file):
    done = project.stitch("trace", trace_file)
    assert (done.code, done.stdout) == (1, "")
    assert "app/stats.py:7" in done.stderr
    assert "STITCH_OPENROUTER_API_KEY" in done.stderr


def test_the_engine_trace_holds_counts_and_no_text(project, model, collector):
    result = fix_trace("t1", collector.origin, project.path, model="some/model")
    llm = {"provider": "openrouter", "model": "some/model"}
    assert collector.written == [
        {
            "name": "fix.engine",
            "input": {"traceId": "t1", "mode": "span", "source": "path", "llm": llm},
            "status": "completed",
            "output": {
                "filesChanged": ["app/stats.py"],
                "diffLength": len(result.diff),
                "explanationLength": len(result.explanation),
                "model": "some/model",
                "inputTokens": result.usage.prompt_tokens,
                "outputTokens": result.usage.completion_tokens,
            },
            "totalTokens": result.usage.total_tokens,
            "totalCost": 0.001,
        }
    ]


def test_failed_invocations_leave_an_engine_trace_too(project, model, collector):
    model.replies = ["NO_CHANGE: the caller is wrong", NO_CREDIT]
    assert fix_trace("t1", collector.origin, project.path).status == "escalate"
    assert fix_trace("t1", collector.origin, project.path).status == "error"
    with pytest.raises(FixError):
        fix_trace("t9", collector.origin, project.path)
    assert [trace["status"] for trace in collector.written] == ["failed"] * 3
    declined, unpaid, unknown = (trace["error"] for trace in collector.written)
    assert (declined, unpaid) == ("no_changes", "The openrouter account is out of credit")
    assert unknown.endswith("has no trace t9")
    assert "caller is wrong" not in json.dumps(collector.written)


@pytest.mark.parametrize("method", ["POST", "PATCH"])
@pytest.mark.parametrize("fault", [Response(500, b"<html>"), Response(0), Response(200, [])])
def test_a_collector_that_takes_no_writes_does_not_fail_the_fix(
    project, model, collector, method, fault
):
    collector.faults = {method: [fault], "GET": [Response(503, b"", {"Retry-After": "0"})]}
    assert fix_trace("t1", collector.origin, project.path).status == "fixed"


@pytest.mark.parametrize(
    ("trace", "options", "message"),
    [
        ("t9", {}, "has no trace t9"),
        ("..", {}, r"has no trace \.\."),
        ("a?b#c", {}, r"has no trace a\?b#c"),
        ("", {}, "id is empty"),
        ("missing.json", {}, "missing.json cannot be read"),
        ("healthy", {}, "no failing span"),
        ("no-source", {}, "names no source file"),
        ("other-source", {}, r"No file that the trace names .*billing\.py"),
        ("not-a-trace", {}, "holds no trace"),
        ("t1", {"mode": "all"}, "span or trace"),
        ("t1", {"good": "HEAD"}, "both a good commit and a bad one"),
        ("t1", {"source": "no/such/folder"}, "not a folder"),
        ("t1", {"provider": "other"}, "Unknown provider"),
        ("t1", {"collector_url": "no-scheme"}, "not a web address"),
    ],
)
def test_bad_input_has_its_own_message(project, model, collector, trace, options, message):
    collector.traces |= {
        "healthy": collected(status="completed", error=None),
        "no-source": collected(metadata=None),
        "other-source": collected("/srv/billing.py"),
        "not-a-trace": {"status": "ok"},
    }
    before = fingerprint(project.path)
    usual = {"collector_url": collector.origin, "source": project.path, "apply": True}
    with pytest.raises(FixError, match=message):
        fix_trace(trace, **usual | options)
    assert (model.requests, fingerprint(project.path)) == ([], before)


def test_a_collector_that_is_down_is_named_in_one_line(project):
    with Collector({}) as stopped:
        pass
    done = project.stitch("trace", "t1", "--collector-url", stopped.origin, "--output=json")
    assert (done.code, done.json["status"]) == (2, "error")
    assert "cannot be reached" in done.stderr.splitlines()[-1]


def test_a_check_that_cannot_start_costs_no_call_and_applies_nothing(project, model, trace_file):
    with pytest.raises(FixError, match="needs `pytets`"):
        fix_trace(trace_file, source=project.path, check="pytets -x", apply=True)
    assert (model.requests, project.read("app/stats.py")) == ([], BUGGY)
