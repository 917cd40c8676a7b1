"""Each way to declare a dependency lets its import through, and no other."""

import pytest

from stitch_action.guard.working_tree import judge_working_tree

MANIFESTS = {
    "poetry": ("pyproject.toml", '[tool.poetry.dependencies]\nPyYAML = {version = "^6"}\n'),
    "poetry group": ("pyproject.toml", '[tool.poetry.group.dev.dependencies]\npyyaml = "*"\n'),
    "groups": ("pyproject.toml", '[dependency-groups]\na = ["pyyaml", {include-group = "b"}]\n'),
    "setup.py": ("setup.py", 'setup(name="a", install_requires=["PyYAML>=6; os_name!=\'nt\'"])\n'),
    "setup.py variable": ("setup.py", 'REQUIRED = ["PyYAML"]\nsetup(install_requires=REQUIRED)\n'),
    "setup.cfg": ("setup.cfg", "[options]\ninstall_requires =\n    PyYAML >= 6\n    six\n"),
    "setup.cfg with a name": (
        "setup.cfg",
        "[metadata]\nname = shop\n[options]\ninstall_requires = PyYAML\n",
    ),
    "a list as a name": ("pyproject.toml", 'project.dependencies = ["pyyaml"]\ntool.a.name = [{}]'),
    "requirements": (
        "requirements/base.txt",
        "-r more.txt\npyyaml[x]==6.0 \\\n  --hash=sha256:0\n",
    ),
    "pipenv": ("Pipfile", '[packages]\npyyaml = "*"\n'),
    "conda": ("environment.yml", "dependencies:\n  - pyyaml=6\n"),
    "in use": ("other.py", "import yaml\n"),
}


@pytest.mark.parametrize(("path", "content"), MANIFESTS.values(), ids=MANIFESTS)
def test_python(repo, path, content):
    repo.commit({path: content, "app.py": "x = 1\n"})
    repo.write({"app.py": "import yaml\nimport numpy\n"})

    found = judge_working_tree(repo.path)

    assert [(one.rule, one.line) for one in found] == [("undeclared-import", 2)]


def test_a_module_inside_a_package_does_not_declare_its_namesake(repo):
    repo.commit({"app/__init__.py": "", "app/net/__init__.py": "", "app/net/requests.py": ""})
    repo.write({"app/main.py": "import requests\n"})

    assert [one.rule for one in judge_working_tree(repo.path)] == ["undeclared-import"]


def test_a_python_project_may_import_itself_by_the_name_in_setup_cfg(repo):
    repo.commit({"setup.cfg": "[metadata]\nname = shop\n", "app.py": "x = 1\n"})
    repo.write({"app.py": "import shop\n"})

    assert judge_working_tree(repo.path) == []


def test_a_package_of_the_same_workspace(repo):
    repo.commit({"packages/kit/package.json": '{\n  "name": "@shop/kit"\n}\n'})
    repo.write({"packages/web/a.js": 'import kit from "@shop/kit";\n'})

    assert judge_working_tree(repo.path) == []
