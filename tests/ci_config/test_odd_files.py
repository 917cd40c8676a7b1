"""Odd values in a CI file hide neither its checks nor its deploys."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from stitch_action.ci_config.discovery import check_for_job, find_checks
from stitch_action.ci_config.files import CiFiles
from stitch_action.config.schema import Config
from tests.ci_config.support import PIPELINE, WORKFLOW, reader

KEYS = """steps run uses with env if name strategy matrix include exclude needs container defaults
    runs-on shell working-directory script extends rules only parallel variables image trigger
    inherit stage local inputs a"""
TEXTS = ["pytest", "cd", "${{ matrix.a }}", "${{ ( }}", "${{ a[] }}", "./", "/*", "a", "$A =~", ""]
VALUES = st.recursive(
    st.sampled_from([*TEXTS, None, True, 0, 3, 1.5]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=12,
)


@settings(max_examples=60)
@given(job=VALUES, more=VALUES)
def test_no_shape_crashes(tmp_path_factory, job, more):
    root = tmp_path_factory.mktemp("project")
    (root / WORKFLOW).parent.mkdir(parents=True)
    known = ["flake8", "pytest ${{ github.head_ref }}", "npm publish"]
    steps = [*({"run": script} for script in known), more]
    github = {"on": "push", "jobs": {"a": job, "b": {"steps": steps, "strategy": {"matrix": more}}}}
    (root / WORKFLOW).write_text(yaml.dump(github))
    gitlab = {"a": job, "include": more, "default": more, "b": {"script": ["npm publish", more]}}
    (root / PIPELINE).write_text(yaml.dump(gitlab))

    def read(path):
        return (root / path).read_bytes() if (root / path).is_file() else None

    checks = find_checks(root, Config())

    assert "flake8" in [check.run for check in checks]
    assert not any("head_ref" in check.run for check in checks)
    assert any("head_ref" in check.obstacle for check in checks)
    for place in (("github", WORKFLOW), ("gitlab", PIPELINE)):
        assert CiFiles(read, place[0]).rerun_may_deploy(place[1], ["b"], "topic", "main")
        for name in "ab":
            check = check_for_job(read, Config(), *place, name)
            assert check is None or "publish" not in check.run


@pytest.mark.parametrize(
    ("step", "obstacle"),
    [
        ({"parallel": []}, "stitch cannot read the step"),
        ({"wait-all": None}, "stitch cannot read the step"),
        ({"run": "pytest ${{ join(fromJSON('[1, 2]'), 0) }}"}, ""),
        ({"run": "pytest ${{ fromJSON('[1]')[fromJSON('1e999')] }}"}, ""),
    ],
)
def test_a_job_of_one_odd_step_still_gives_a_check(step, obstacle):
    read = reader({WORKFLOW: yaml.dump({"jobs": {"a": {"steps": [step]}}})})

    check = check_for_job(read, Config(), "github", WORKFLOW, "a", whole_job=True)

    assert check.obstacle == obstacle
