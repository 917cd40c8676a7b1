"""A job that starts from what an earlier job installed or built."""

import pytest
import yaml

from tests.ci_config.support import PIPELINE, WORKFLOW, replayed
from tests.ci_config.test_whole_job import tried

PACKAGES = {"paths": ["node_modules/"]}
INSTALL = {"stage": "build", "script": ["npm ci", "npm publish", "./mystery"]}
BUILD = {"stage": "build", "script": ["cmake -B out", "cmake --build out"]}


def set_up_by(check):
    lines = (line for step in check.setup for line in step.run.splitlines())
    return [line for line in lines if line not in ("set +e", "true")]


def pipeline(earlier, job, **more):
    return {PIPELINE: yaml.dump({"earlier": earlier, "ci": {"script": ["jest"], **job}, **more})}


@pytest.mark.parametrize("find", [replayed, tried])
@pytest.mark.parametrize(
    ("path", "own", "setup"),
    [
        ("node_modules", [], ["npm ci"]),
        ("node_modules", [{"run": "yarn install"}], ["yarn install"]),
        ("~/.npm", [], []),
    ],
)
def test_packages_from_githubs_cache_are_installed_as_their_job_did(find, path, own, setup):
    def cache(action):
        return {"uses": f"actions/{action}@v4", "with": {"path": path, "key": "k"}}

    install = {"run": "npm ci", "if": "steps.cache.outputs.cache-hit != 'true'"}
    jobs = {
        "ci": {"needs": "lint", "steps": [cache("cache/restore"), *own, {"run": "jest"}]},
        "lint": {"needs": "install", "steps": [cache("cache/restore"), {"run": "eslint ."}]},
        "install": {"steps": [cache("cache"), install]},
    }

    check = find({WORKFLOW: yaml.dump({"jobs": jobs})}, "ci", "Run jest")

    assert (set_up_by(check), check.run, check.obstacle) == (setup, "jest", "")


@pytest.mark.parametrize("find", [replayed, tried])
@pytest.mark.parametrize(
    ("files", "setup"),
    [
        (pipeline(INSTALL | {"artifacts": PACKAGES}, {}), ["npm ci"]),
        (pipeline(INSTALL, {}, cache=PACKAGES), ["npm ci"]),
        (pipeline(INSTALL | {"cache": [PACKAGES]}, {"cache": PACKAGES}), ["npm ci"]),
        (pipeline(INSTALL | {"cache": PACKAGES}, {}), []),
        (pipeline(INSTALL | {"artifacts": PACKAGES}, {"dependencies": []}), []),
        (pipeline(INSTALL | {"artifacts": PACKAGES, "stage": "test"}, {}), []),
        (pipeline(INSTALL | {"artifacts": PACKAGES, "environment": "live"}, {}), []),
        (
            pipeline(INSTALL | {"artifacts": PACKAGES, "stage": "test"}, {"needs": ["earlier"]}),
            ["npm ci"],
        ),
        (pipeline(BUILD | {"artifacts": {"paths": ["out/"]}}, {}), []),
    ],
)
def test_packages_from_an_earlier_gitlab_job_are_installed_as_it_did(find, files, setup):
    check = find(files, "ci", "", "jest")

    assert (set_up_by(check), check.run, check.obstacle) == (setup, "jest", "")


def test_what_an_earlier_job_built_is_built_again_with_each_patch():
    script = ["ctest --test-dir out"]
    files = pipeline(BUILD | {"artifacts": {"paths": ["out/"]}}, {"script": script})

    check = tried(files, command=script[0])

    assert set_up_by(check) == BUILD["script"]
    assert "cmake --build out" in check.run
    assert check.run.endswith(script[0])
