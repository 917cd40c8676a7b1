"""Which jobs a GitLab pipeline gets, and the look of a job's log."""

import itertools
import re

from tests.simulators.ci_files import evaluate, listed, load, matches
from tests.simulators.gitlab_json import ref_of
from tests.simulators.model import Plan, Step

STAMP = "2026-01-02T03:04:05.123456Z 01O "
_KEYWORDS = {"default", "include", "stages", "variables", "workflow", "image", "services", "cache"}
_KEYWORDS |= {"before_script", "after_script", "stitch"}
_WHEN = {"always": lambda ok: True, "on_failure": lambda ok: not ok}


def plans(files, paths, variables, changed, published=None):
    """A pipeline's jobs: empty if there is to be no pipeline, None if a file is not valid."""
    config = _with_includes(files, paths, published or {}, variables)
    if config is None:
        return None
    variables = _variables(config) | variables
    rules = (config.get("workflow") or {}).get("rules")
    if rules and _first_rule(rules, variables, changed, files) is None:
        return []
    stages = [".pre", *config.get("stages", ["build", "test", "deploy"]), ".post"]
    found = []
    for key in (key for key in config if key not in _KEYWORDS and not key.startswith(".")):
        job = _extended(config, key)
        values = variables | _variables(job)
        if "rules" in job:
            rule = _first_rule(_flat(config, job["rules"]), values, changed, files)
        else:
            rule = {} if _only_and_except(job, values, bool(rules)) else None
        if rule is not None:
            found += _plans(config, key, job | rule, values, files, changed)
    found.sort(key=lambda plan: stages.index(plan.stage))
    for plan in found:
        if plan.needs is None:
            place = stages.index(plan.stage)
            plan.needs = tuple(other.key for other in found if stages.index(other.stage) < place)
    return found


def included_projects(content):
    entries = listed((load(content) or {}).get("include"))
    return [entry["project"] for entry in entries if isinstance(entry, dict) and "project" in entry]


def merged(files, path, published):
    """As the lint API gives it: with `extends` and `!reference` resolved, and with no variable to
    admit an include that has `rules`. None if an include cannot be read."""
    config = _with_includes(files, path, published, {}, must_find=True)

    def resolved(value):
        if isinstance(value, dict):
            return {key: resolved(item) for key, item in value.items()}
        if isinstance(value, tuple):
            return resolved(config[value[0]][value[1]])
        return list(map(resolved, value)) if isinstance(value, list) else value

    keywords = _KEYWORDS - {"stitch"}
    keys = [key for key in config or {} if key != "include"]
    return config and resolved(
        {k: config[k] if k in keywords else _extended(config, k) for k in keys}
    )


def _with_includes(files, entries, published, variables, *, must_find=False):
    """Unless `must_find`, an include from a repository that nobody has published is empty."""
    config = {}
    for entry in (e if isinstance(e, dict) else {"local": e} for e in listed(entries)):
        if "rules" in entry and _first_rule(entry["rules"], variables, None, files) is None:
            continue
        held, paths = _source_of(entry, files, published)
        if held is None and must_find:
            return None
        for path in paths if held is not None else ():
            document = load(_with_inputs(held.get(path.lstrip("/"), b""), entry.get("inputs", {})))
            inner = document and document.get("include")
            included = document and _with_includes(
                held, inner, published, variables, must_find=must_find
            )
            if included is None:
                return None
            config = _deep_merge(_deep_merge(config, included), document)
    return config


def _source_of(entry, files, published):
    if "project" in entry:
        return published.get((entry["project"], entry.get("ref", "HEAD"))), listed(
            entry.get("file")
        )
    if "template" in entry:
        return published.get(("gitlab", "HEAD")), [entry["template"]]
    if named := re.fullmatch(r"[^/]+/(.+)/([^/]+)@(.+)", entry.get("component", "")):
        return published.get((named[1], named[3])), [f"templates/{named[2]}.yml"]
    path = entry.get("local", "://")
    return (None, []) if "://" in path else (files, [path])


def _with_inputs(content, given):
    header, separator, body = content.partition(b"\n---\n")
    declared = (load(header) or {}).get("spec", {}).get("inputs") if separator else None
    if not declared:
        return content
    values = {name: (spec or {}).get("default") for name, spec in declared.items()} | given
    return re.sub(
        rb"\$\[\[ inputs\.([\w-]+) \]\]", lambda m: str(values[m[1].decode()]).encode(), body
    )


def _deep_merge(base, over):
    both = (key for key in over if isinstance(over[key], dict) and isinstance(base.get(key), dict))
    return base | over | {key: _deep_merge(base[key], over[key]) for key in both}


def _extended(config, key):
    job = {}
    for parent in listed(config[key].get("extends")):
        job = _deep_merge(job, _extended(config, parent))
    return _deep_merge(job, config[key])


def _variables(item):
    pairs = (item.get("variables") or {}).items()
    return {k: str(v["value"] if isinstance(v, dict) else v) for k, v in pairs}


def _flat(config, value):
    if isinstance(value, tuple):  # !reference
        return _flat(config, config[value[0]][value[1]])
    if isinstance(value, list):
        return [line for item in value for line in _flat(config, item)]
    return listed(value)


def _first_rule(rules, values, changed, files):
    def fits(rule, key, names):
        globs = rule[key]["paths"] if isinstance(rule.get(key), dict) else rule.get(key)
        return not globs or names is None or any(matches(name, globs) for name in names)

    for rule in rules:
        if "if" in rule and not evaluate(rule["if"], values):
            continue
        if fits(rule, "changes", changed) and fits(rule, "exists", files):
            return None if rule.get("when") == "never" else rule
    return None


def _only_and_except(job, values, has_workflow_rules):
    ref = values["CI_COMMIT_REF_NAME"]
    kind = "tags" if "CI_COMMIT_TAG" in values else "branches"
    kind = "merge_requests" if "CI_MERGE_REQUEST_IID" in values else kind

    def names(refs):
        refs = listed(refs.get("refs") if isinstance(refs, dict) else refs)
        return any(r in (ref, kind) or (r[0] == "/" and re.search(r.strip("/"), ref)) for r in refs)

    everything = has_workflow_rules or values["CI_PIPELINE_SOURCE"] == "parent_pipeline"
    usual = [kind] if everything else ["branches", "tags"]
    return names(job.get("only", usual)) and not names(job.get("except"))


def _plans(config, key, job, values, files, changed):
    before = job.get("before_script", config.get("default", config).get("before_script"))
    lines = [str(line) for line in _flat(config, [before, job.get("script")])]
    after = "\n".join(map(str, _flat(config, job.get("after_script"))))
    manual = job.get("when") == "manual"
    needs = job.get("needs") and [n["job"] if isinstance(n, dict) else n for n in job["needs"]]
    for suffix, row in _parallel(job.get("parallel")):
        plan = Plan(
            name=key + suffix,
            key=key,
            steps=[Step(line, line, env=values | row) for line in lines],
            needs=needs,
            runs=_WHEN.get(job.get("when"), lambda ok: ok),
            manual=manual,
            may_fail=bool(job.get("allow_failure", manual and "rules" not in job)),
            stage=job.get("stage", "test"),
            after_script=Step("after_script", after, env=values | row) if after else None,
            artifacts=job.get("artifacts", {}),
        )
        if trigger := job.get("trigger"):
            source = {"CI_PIPELINE_SOURCE": "parent_pipeline"}
            plan.child = plans(files, trigger["include"], values | source, changed) or []
            plan.waits_for_child = "strategy" in trigger
        yield plan


def _parallel(parallel):
    if isinstance(parallel, int):
        return [(f" {n}/{parallel}", {"CI_NODE_INDEX": str(n)}) for n in range(1, parallel + 1)]
    rows = [
        dict(zip(axes, map(str, row), strict=True))
        for axes in (parallel or {}).get("matrix", [])
        for row in itertools.product(*map(listed, axes.values()))
    ]
    return [(f": [{', '.join(row.values())}]", row) for row in rows] or [("", {})]


def format_log(outputs, job=None):
    """`outputs` has (step, what it printed, exit status) for each command that ran."""
    lines = [
        "\x1b[0KRunning with gitlab-runner 18.7.0\x1b[0;m",
        'section_start:1767323045:step_script\r\x1b[0K\x1b[0K\x1b[36;1mExecuting "step_script" '
        "stage of the job script\x1b[0;m\x1b[0;m",
    ]
    if job:
        checkout = f"Checking out {job.tested[:8]} as detached HEAD (ref is {ref_of(job.run)})..."
        lines.insert(1, f"\x1b[32;1m{checkout}\x1b[0;m")
    code = 0
    for step, output, code in outputs:  # noqa: B007 - the last status is the job's
        first, *more = step.script.strip().splitlines()
        echo = f"{first} # collapsed multi-line command" if more else first
        lines += [f"\x1b[32;1m$ {echo}\x1b[0;m", *output.splitlines()]
    ending = f"\x1b[31;1mERROR: Job failed: exit code {code}" if code else "\x1b[32;1mJob succeeded"
    lines += ["section_end:1767323046:step_script\r\x1b[0K"]
    if job and job.plan.after_script:
        lines += ["section_start:1767323046:after_script\r\x1b[0K\x1b[36;1mRunning after_script"]
        echo = job.plan.after_script.script.splitlines()[0]
        lines += [f"\x1b[32;1m$ {echo}\x1b[0;m", *job.after_script_output.splitlines()]
        lines += ["section_end:1767323047:after_script\r\x1b[0K"]
    lines += [f"{ending}\x1b[0;m"]
    return "".join(f"{STAMP}{line}\n" for line in lines)
