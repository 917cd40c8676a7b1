"""Which workflows an event starts on GitHub, their jobs, and the look of a job's log."""

import graphlib
import itertools
import json
import re
from dataclasses import replace
from pathlib import Path

from tests.simulators.ci_files import evaluate, listed, load, matches
from tests.simulators.model import Plan, Step

STAMP = "2026-01-02T03:04:05.1234567Z "
_EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}", re.DOTALL)
_FUNCTIONS = {
    "startsWith": lambda text, start: (text or "").startswith(start),
    "endsWith": lambda text, end: (text or "").endswith(end),
    "contains": lambda whole, part: part in (whole or ""),
    "toJSON": json.dumps,
    "hashFiles": lambda *globs: "0" * 64,
}
# Stands for step/action.yml, whose step outputs need a real runner.
_STITCH_STEP = {
    "runs": {
        "steps": [
            {
                "run": f"sh {Path(__file__).parents[2]}/step/run.sh .. || true",
                "env": {"JOB_MATRIX": "${{ toJSON(matrix) }}"},
            },
            {
                "uses": "actions/upload-artifact@v7",
                "with": {"name": "stitch-fix-0", "path": "../stitch-fix.json"},
            },
        ]
    }
}


def workflows(files):
    """{path: document}; the document is None where the file is not valid."""
    paths = (path for path in files if re.fullmatch(r"\.github/workflows/[^/]+\.ya?ml", path))
    return {path: load(files[path]) for path in paths}


def triggers(workflow):
    on = workflow.get("on", workflow.get(True))  # to YAML 1.1, `on` is true
    on = on if isinstance(on, dict) else dict.fromkeys(listed(on))
    return {event: filters or {} for event, filters in on.items()}


def starts(workflow, event, *, ref="", kind="branches", changed=(), action=None):
    filters = triggers(workflow).get(event)
    if filters is None:
        return False
    usual = ["opened", "synchronize", "reopened"]
    if action and action not in listed(filters.get("types", usual)):
        return False
    named = {key.removesuffix("-ignore") for key in filters} & {"branches", "tags"}
    if named and kind not in named:
        return False
    return _passes(filters, kind, [ref]) and (kind == "tags" or _passes(filters, "paths", changed))


def _passes(filters, key, names):
    if key in filters:
        return any(matches(name, filters[key]) for name in names)
    ignored = filters.get(f"{key}-ignore")
    return not ignored or not all(matches(name, ignored) for name in names)


def plans(workflow, context, files=None, published=None):
    def find(uses, *names):
        """The file that `uses` names, or the first of `names` in the folder that it names."""
        place, _, ref = uses.partition("@")
        *repository, path = f"{place}/".split("/", 2 if ref else 1)
        held = (published or {}).get(("/".join(repository), ref), {}) if ref else files or {}
        paths = [path + name for name in names] or [path.rstrip("/")]
        return next((load(held[path]) for path in paths if path in held), None) or {}

    return list(_plans(workflow, context, find))


def _plans(workflow, context, find):
    jobs = workflow.get("jobs") or {}
    order = graphlib.TopologicalSorter({key: listed(job.get("needs")) for key, job in jobs.items()})
    for key in order.static_order():
        for row in _matrix((jobs[key].get("strategy") or {}).get("matrix") or {}):
            caller = _plan(workflow, key, jobs[key], row, context, find)
            if not (called := find(jobs[key]["uses"]) if "uses" in jobs[key] else None):
                yield caller
                continue
            inputs = _inputs(triggers(called)["workflow_call"], jobs[key])
            for plan in _plans(called, context | inputs, find):
                name, inner_key = f"{caller.name} / {plan.name}", plan.called_key or plan.key
                yield replace(plan, name=name, key=key, called_key=inner_key, needs=caller.needs)


def _inputs(callee, caller):
    usual = {name: spec.get("default") for name, spec in (callee.get("inputs") or {}).items()}
    return {f"inputs.{name}": value for name, value in (usual | caller.get("with", {})).items()}


def _matrix(matrix):
    axes = {key: values for key, values in matrix.items() if key not in ("include", "exclude")}
    rows = [dict(zip(axes, row, strict=True)) for row in itertools.product(*axes.values())]
    rows = [
        r for r in rows if r and not any(x.items() <= r.items() for x in matrix.get("exclude", []))
    ]
    added = []
    for extra in matrix.get("include", []):
        fitting = [r for r in rows if all(r[key] == extra[key] for key in extra if key in axes)]
        for row in fitting:
            row |= extra
        added += [] if fitting else [extra]
    return rows + added or [{}]


def _flat_steps(steps, find):
    """With the steps of `parallel:` groups and of composite actions, to run one by one."""
    for step in steps:
        if "parallel" in step:
            yield from _flat_steps(step["parallel"], find)
            continue
        yield step
        uses = step.get("uses", "")
        action = _STITCH_STEP if "/stitch/step@" in uses else {}
        if uses and not action and not uses.startswith("./"):
            action = find(uses, "action.yml", "action.yaml")
        inherited = {key: step[key] for key in ("if", "env") if key in step}
        inherited["inputs"] = _inputs(action, step)
        inner = action.get("runs", {}).get("steps", [])
        yield from _flat_steps([inherited | each for each in inner], find)


def _plan(workflow, key, job, row, context, find):
    values = (
        context | {"matrix": row or None} | {f"matrix.{axis}": value for axis, value in row.items()}
    )

    def expand(text, inputs=None):
        known = values | (inputs or {})
        return _EXPRESSION.sub(lambda e: str(evaluate(e[1], known, _FUNCTIONS) or ""), str(text))

    def step_from(step):
        env = workflow.get("env", {}) | job.get("env", {}) | step.get("env", {})
        defaults = [level.get("defaults", {}).get("run", {}) for level in (workflow, job)]
        cwd = (defaults[0] | defaults[1] | step).get("working-directory", ".")
        script = expand(step["run"], step.get("inputs")) if "run" in step else None
        unnamed = f"Run {script.strip().splitlines()[0] if script else step.get('uses')}"
        return Step(
            name=expand(step.get("name", unnamed)),
            script=script,
            cwd=expand(cwd),
            env={name: expand(value, step.get("inputs")) for name, value in env.items()},
            runs=_condition(step, values),
            may_fail=step.get("continue-on-error") is True,
            uses=step.get("uses", ""),
            inputs=step.get("with", {}),
        )

    name = str(job.get("name", key))
    if row and "matrix." not in name:
        name += f" ({', '.join(map(str, row.values()))})"
    steps = list(_flat_steps(job.get("steps", []), find))
    checkout = next((step for step in steps if "actions/checkout@" in step.get("uses", "")), {})
    head = (context.get("github.head_ref"), context.get("github.event.pull_request.head.sha"))
    ref = expand(checkout.get("with", {}).get("ref", ""))
    needs, may_fail = tuple(listed(job.get("needs"))), job.get("continue-on-error") is True
    return Plan(
        expand(name),
        key,
        list(map(step_from, steps)),
        needs,
        _condition(job, values),
        may_fail=may_fail,
        checks_out_head=bool(ref) and ref in head,
    )


def _condition(item, values):
    text = item.get("if", True)
    text = str(text).lower() if isinstance(text, bool) else _EXPRESSION.sub(r"\1", text)
    if not re.search(r"\b(always|success|failure|cancelled)\(", text):
        text = f"success() && ({text})"

    def runs(ok):
        status = {"always": True, "success": ok, "failure": not ok, "cancelled": False}
        asked = {name: lambda answer=answer: answer for name, answer in status.items()}
        return evaluate(text, values, _FUNCTIONS | asked)

    return runs


def _checkout_lines(job):
    """What actions/checkout prints, less its setup and git's advice."""
    run, git = job.run, "[command]/usr/bin/git"
    if job.tested == run.sha:
        ref = f"refs/remotes/origin/{run.branch}"
        switch = [f"{git} checkout --progress --force -B {run.branch} {ref}"]
        switch += [f"Switched to a new branch '{run.branch}'"]
    else:
        ref = f"refs/remotes/pull/{run.pull.number}/merge"
        switch = [f"{git} checkout --progress --force {ref}", f"Note: switching to '{ref}'."]
        switch += [f"HEAD is now at {job.tested[:7]} Merge {run.sha} into {run.base_sha}"]
    fetch = f"{git} -c protocol.version=2 fetch --no-tags --depth=1 origin +{job.tested}:{ref}"
    return [
        *("##[group]Fetching the repository", fetch, "##[endgroup]"),
        *("##[group]Checking out the ref", *switch, "##[endgroup]"),
        *(f"{git} log -1 --format=%H", job.tested),
    ]


def format_log(outputs, job=None):
    """`outputs` has (step, what it printed, exit status) for each step that ran."""
    lines = ["Current runner version: '2.336.0'", "##[group]Operating System", "Ubuntu"]
    lines += ["##[endgroup]", "Prepare workflow directory"]
    for step, output, code in outputs:
        if step.script is None:
            lines += [f"##[group]{step.name}", "##[endgroup]"]
            lines += _checkout_lines(job) if job and "actions/checkout@" in step.uses else []
            continue
        script = step.script.strip().splitlines()
        lines += [f"##[group]Run {script[0]}", *(f"\x1b[36;1m{line}\x1b[0m" for line in script)]
        lines += ["shell: /usr/bin/bash -e {0}"]
        lines += ["env:", *(f"  {k}: {v}" for k, v in step.env.items())] if step.env else []
        lines += ["##[endgroup]", *output.splitlines()]
        lines += [f"##[error]Process completed with exit code {code}."] if code else []
    lines += ["Post job cleanup.", "[command]/usr/bin/git version", "Cleaning up orphan processes"]
    return "\ufeff" + "".join(f"{STAMP}{line}\n" for line in lines)
