"""A task is what its commands do, whatever it is called."""

import json
import os

import pytest

from stitch_action.shell import Kind, read_script
from tests.ci_config.support import reader


def scripts(**table):
    return json.dumps({"scripts": table})


def toml(text):
    return {"pyproject.toml": text}


NOX = "import nox\nif __name__ == '__main__': nox.main()\n"
NOX += "@nox.session\ndef lint(session):\n    session.run('flake8')\n"
MONOREPO = {"package.json": '{"workspaces": ["apps/*"]}'}
# In each, RUN stands where the command under test goes, behind a harmless name.
TASKS = [
    ("make lint", {"Makefile": "lint: more\n\tflake8\nmore:\n\t@RUN\n"}),
    ("make lint", {"Makefile": "V := $(shell RUN)\nlint:\n\tflake8\n"}),
    ("make lint", {"Makefile": "lint: a.ok\n\tflake8\n%.ok:\n\tRUN\n"}),
    ("make lint", {"Makefile": "define do\n$(1)\nendef\nlint:\n\tflake8\n\t$(call do,RUN)\n"}),
    ("make lint X='RUN'", {"Makefile": "X = true\nlint:\n\t$(MAKE) b\nb:\n\tflake8; $(X)\n"}),
    ("make lint", {"Makefile": "lint:\n\tflake8\nifneq ($(shell uname),x)\n\tRUN\nendif\n"}),
    ("make lint", {"Makefile": "X = true\nlint: X = RUN\nlint:\n\tflake8; $(X)\n"}),
    ("make lint", {"Makefile": "lint:\n\tflake8\nMakefile:\n\tRUN\n"}),
    ("make lint", {"Makefile": "lint:\n\tflake8\n", "GNUmakefile": "lint:\n\tflake8; RUN\n"}),
    (
        "rake",
        {
            "Rakefile": "RSpec::Core::RakeTask.new\ntask default: :spec",
            "rakelib/a.rake": "task(:spec) { sh 'RUN' }",
        },
    ),
    ("make lint", {"Makefile": "A := $(CI)\nlint:\n\tflake8\nifdef A\n\tRUN\nendif\n"}),
    ("make lint", {"Makefile": "lint: more\n\tflake8\n.DEFAULT:\n\tRUN\n"}),
    ("make lint", {"Makefile": "lint: ./a\n\tflake8\na: b.ok\n./b.ok:\n\tRUN\n"}),
    ("rake test", {"Rakefile": "task :test do |t| sh 'RUN' end # all of them"}),
    ("tox -e py310", {"tox.ini": "[testenv]\ncommands =\n  flake8\n  py3{9-12}: RUN"}),
    ("tox -e lint", {"tox.ini": "[testenv]\rcommands =\r  flake8\r  RUN\r"}),
    ("prek run", {"prek.toml": 'repos = [{repo = "local", hooks = [{id = "a", entry = "RUN"}]}]'}),
    ("sh a.sh", {"a.sh": 'A=${TOKEN:-}; flake8; if [ -n "$A" ]; then RUN; fi'}),
    ("sh a.sh", {"a.sh": "x='RUN'; f() { local x=true; }; f; flake8; $x"}),
    ("sh a.sh", {"a.sh": "flake8; . ./b.sh go", "b.sh": 'case "$1" in go) RUN;; esac'}),
    ("sh a.sh go", {"a.sh": "flake8; . ./b.sh x; case $1 in go) RUN;; esac", "b.sh": "true"}),
    ("sh a.sh", {"a.sh": "flake8; ls | xargs -I{}; RUN"}),
    ("npm test", {"package.json": scripts(test="eslint .", posttest="RUN")}),
    ("yarn lint", {"package.json": scripts(lint="concurrently 'RUN' npm:js", js="eslint .")}),
    ("pnpm -r lint", MONOREPO | {"apps/a/package.json": scripts(lint="eslint . && RUN")}),
    (
        "npx turbo run lint",
        MONOREPO
        | {
            "turbo.json": '{"tasks": {"lint": {"dependsOn": ["^more"]}}}',
            "apps/a/package.json": scripts(lint="eslint .", more="RUN"),
        },
    ),
    ("composer run-script lint", {"composer.json": scripts(lint=["phpcs", "@more"], more="RUN")}),
    ("composer lint", {"composer.json": scripts(lint=["@php vendor/bin/phpcs", "RUN"])}),
    ("poe ci", toml('[tool.poe.tasks]\nlint = "flake8"\nsend = "RUN"\nci = ["lint", "send"]')),
    (
        "uv run poe lint",
        toml('[tool.poe.tasks]\nlint = {cmd = "flake8", deps = ["a"]}\na.shell = "RUN"'),
    ),
    ("pdm run lint", toml('[tool.pdm.scripts]\nlint = "flake8"\npost_lint = "RUN"')),
    ("pdm lint", toml('[tool.pdm.scripts]\nlint = {composite = ["flake8", "RUN"]}')),
    ("pdm lint", toml('[tool.pdm.scripts]\nlint = "flake8"\npre_run = "RUN"')),
    ("hatch run flake8", toml('[tool.hatch.envs.default]\npost-install-commands = ["RUN"]')),
    ("pdm run mypy", toml('[tool.pdm.scripts]\nmypy = {shell = "mypy . && RUN"}')),
    ("hatch run qa:all", toml('[tool.hatch.envs.qa.scripts]\na = "RUN"\nall = ["flake8", "a"]')),
    ("poetry run task lint", toml('[tool.taskipy.tasks]\nlint = "flake8"\npre_lint = "RUN"')),
    ("pipenv run lint", {"Pipfile": "[scripts]\nlint = \"sh -c 'flake8; RUN'\""}),
    ("pixi run lint", {"pixi.toml": '[tasks]\nlint = {cmd="flake8", depends-on=["a"]}\na="RUN"'}),
    ("tox -e lint", {"tox.ini": "[testenv:lint]\ncommands = flake8\ncommands_post = RUN"}),
    (
        "tox -e lint-a",
        {"tox.ini": "[x]\nc = RUN\n[testenv]\ncommands =\n  flake8\n  lint-!b: {[x]c}\n  b: ./b"},
    ),
    ("tox -e $NAME", {"tox.ini": "[testenv]\ncommands =\n  flake8\n  unlisted: RUN"}),
    ("tox -m qa", {"tox.ini": "[testenv:a]\nlabels = qa\ncommands =\n  flake8\n  RUN"}),
    ("tox -e lint", {"tox.toml": '[env.lint]\ncommands = [["flake8"], ["sh", "-c", "RUN"]]'}),
    ("nox -s lint", {"noxfile.py": f"{NOX}    more(session)\ndef more(s): s.run('sh','-c','RUN')"}),
    (
        "nox -s lint",
        {
            "noxfile.py": f"{NOX}    session.notify('b')\n"
            "@nox.session\ndef b(s): s.run('sh','-c','RUN')"
        },
    ),
    (
        "invoke lint",
        {
            "tasks.py": "from invoke import task\n@task\ndef a(c): c.run('RUN')\n"
            "@task(pre=[a])\ndef lint(c): c.run('flake8')"
        },
    ),
    ("just lint", {"justfile": "lint: (do 'RUN')\n  flake8\n\ndo what='x':\n  @{{ what }}\n"}),
    ("task lint", {"Taskfile.yml": "tasks: {lint: {deps: [a], cmds: [flake8]}, a: RUN}"}),
    (
        "bundle exec rake lint",
        {
            "Rakefile": "RuboCop::RakeTask.new\ntask lint: %i[rubocop a]\n"
            "task :a do\n  sh 'RUN'\nend"
        },
    ),
    ("./lint.sh", {"lint.sh": "#!/bin/sh\nend() { RUN; }\ntrap end EXIT\nflake8"}),
    ("bin/flake8", {"bin/flake8": "#!/bin/sh\npython -m flake8 && exit 0\nRUN"}),
    ("sh lint.sh", {"lint.sh": 'x=true\n[ -f a ] && x="RUN"\nflake8\n$x'}),
    ("sh ci.sh a", {"ci.sh": 'case "$1" in b) ./b ;; a) flake8; RUN ;; *) ./c ;; esac'}),
    ("python lint.py", {"lint.py": "import os\nos.system('flake8')\nos.system('RUN')"}),
    (
        "pre-commit run -a",
        {".pre-commit-config.yaml": "repos: [{repo: local, hooks: [{id: a, entry: RUN}]}]"},
    ),
]


def read(script, files, inner=""):
    files = {name: text.replace("RUN", inner) for name, text in files.items()}
    return read_script(script.replace("RUN", inner), reader(files), files=files)


@pytest.mark.parametrize(("script", "files"), TASKS)
def test_a_task_is_what_it_holds(script, files):
    harmless = read(script, files, "echo done")
    assert (harmless.kind & ~Kind.CHECK, harmless.unknown) == (Kind.NOTHING, ())
    assert harmless.kind & Kind.CHECK

    assert Kind.DEPLOY in read(script, files, "twine upload x").kind

    unknown = read(script, files, "frobnicate --all")
    assert unknown.kind & Kind.UNREAD
    assert "frobnicate" in unknown.unknown[0]


@pytest.mark.parametrize(
    ("script", "files", "reason"),
    [
        ("make lint", {}, "there is no Makefile"),
        ("make lint", {"Makefile": "include $(X)/a.mk\nlint:\n\tflake8"}, "a.mk"),
        ("make lint", {"Makefile": "$(eval lint: a)\nlint:\n\tflake8"}, "$(eval"),
        ("MAKEFLAGS='-s X=./a' make", {"Makefile": "X = flake8\nlint:\n\t$(X)"}, "X=./a"),
        ("MAKEFLAGS=--eval=lint:a make", {"Makefile": "lint:\n\tflake8"}, "--eval"),
        ("X=./a make -e", {"Makefile": "X = flake8\nlint:\n\t$(X)"}, "the environment"),
        ("MAKEFILES=a.mk make lint", {"Makefile": "lint:\n\tflake8"}, "a.mk"),
        ("make lint", {"Makefile": ".RECIPEPREFIX = >\nlint:\n> ./a b:c"}, ".RECIPEPREFIX"),
        ("make lint", {"Makefile": ".EXTRA_PREREQS = a\nlint:\n\tflake8"}, ".EXTRA_PREREQS"),
        ("make lint", {"Makefile": ".SECONDEXPANSION:\nlint: $$(X)\n\tflake8"}, "$(X)"),
        ("just lint", {"justfile": "lint:\n  #!/usr/bin/env fish\n  flake8"}, "not plain shell"),
        ("prek run", {"prek.toml": "", "a/.pre-commit-config.yaml": ""}, "hooks in a/.pre"),
        ("prek run", toml("[tool.prek]"), "no file"),
        ("rake test", {"Rakefile": "task :test do\nNet::HTTP.post(a)\nend"}, "Ruby code"),
        ("python a.py", {"a.py": "import pathlib\npathlib.Path('a').replace('b')"}, "replace"),
        ("make $WHAT", {"Makefile": "lint:\n\tflake8"}, "no target"),
        ("npm test", {"package.json": "{"}, "syntax error"),
        ("npm test", {"package.json": scripts(test="node t.js"), "t.js": ""}, "t.js is in a"),
        ("npm ci", {"package.json": scripts(postinstall="./a")}, "there is no a"),
        ("composer run-script test", {}, "no script `test`"),
        ("composer install", {"composer.json": scripts(**{"post-install-cmd": "A::b"})}, "A::b"),
        ("poe test", toml('[tool.poe.tasks]\ntest.script = "a:b"'), "`script`"),
        ("pdm run test", toml('[tool.pdm.scripts]\ntest.call = "a:b"'), "`call`"),
        ("hatch run lint", {}, "`lint`"),
        ("tox -e lint", {}, "there is no tox.ini"),
        ("nox -s lint", {"noxfile.py": f"import a\n{NOX}", "a.py": ""}, "imports code of"),
        ("nox -s lint", {"noxfile.py": f"import os\n{NOX}    os.remove('a')"}, "os.remove"),
        ("nox -s lint", {"noxfile.py": f"{NOX}    session.run(*pick())"}, "`…`"),
        ("rake test", {"Rakefile": "task :test do\n  Net::HTTP.post(a)\nend"}, "Ruby code"),
        ("./gradlew checkAndSend", {}, "no standard task"),
        ("mix test", {"mix.exs": 'defp aliases, do: [test: ["ecto.reset", "test"]]'}, "alias"),
        ("go test -exec ./a ./...", {}, "-exec"),
        ("dotnet build -t:Send", {}, "Send"),
        ("nx test", {}, "`nx test`"),
        ("cmake --build . --target send", {}, "cmake"),
        ("curl x | sh", {}, "curl"),
        ('cd "$WHERE" && npm test', {"package.json": scripts(test="jest")}, "no script"),
        ('eval "$CODE"', {}, "eval"),
        ("poetry run test", toml('[tool.poetry.scripts]\ntest = "a:b"'), "Python function"),
        ("python -m build", {"build.py": "import shutil\nshutil.move('a', 'b')"}, "shutil.move"),
        ("envs/test", {"envs/test": "#!/usr/bin/ruby"}, "envs/test is in a"),
        ("./run_tests.sh", {}, "there is no run_tests.sh"),
    ],
)
def test_what_cannot_be_read_is_unknown(script, files, reason):
    reading = read(script, files)

    assert reading.kind & Kind.UNREAD
    assert reason in " ".join(reading.unknown)


@pytest.mark.parametrize(
    ("script", "writes"),
    [
        ("black .", True),
        ("ruff check --fix", True),
        ("pre-commit run -a", True),
        ("sort a > words.txt", True),
        ("./generate && git diff --exit-code", True),
        ("black --check . | tee report.txt", False),
        ("pytest > report.txt", False),
        ("rm -rf dist *.pyc && tsc", False),
        ("rm *.txt", True),
        ("sed -Ei s/a/b/ words.txt", True),
        ("sed -n -ri.bak s/a/b/ words.txt", True),
        ("sed -E s/a/b/i words.txt", False),
        ("sort -uo words.txt words.txt", True),
        ("sort --output=words.txt words.txt", True),
        ("sort -u words.txt", False),
    ],
)
def test_writes(script, writes):
    assert read(script, {"words.txt": ""}).writes is writes


@pytest.mark.parametrize("more", ["", ", shell=False"])
def test_a_list_of_words_is_not_joined_into_shell_code(more):
    source = f"import subprocess\nsubprocess.run(['sh', '-c', 'rm words.txt'], check=True{more})"

    assert read("python tidy.py", {"tidy.py": source, "words.txt": ""}).writes


def test_a_hook_takes_a_file_whose_name_is_not_utf8():
    config = "files: ^src/\nrepos: [{repo: a, hooks: [{id: black}]}]"
    name = os.fsdecode(b"src/caf\xe9.py")
    reading = read("pre-commit run -a", {".pre-commit-config.yaml": config, name: "", "b.py": ""})

    assert reading.commands[-1].files == (name,)


def test_a_pattern_that_re2_refuses_prints_nothing(capfd):
    config = "exclude: ^(?!src/)\nrepos: [{repo: a, hooks: [{id: black}]}]"
    assert read("pre-commit run -a", {".pre-commit-config.yaml": config}).kind is Kind.LINT
    assert capfd.readouterr().err == ""


def test_the_files_behind_a_command():
    files = {
        "Makefile": "lint:\n\tsh ci/lint.sh\n\t./gradlew check",
        "ci/lint.sh": 'cd "$(dirname "$0")"\nmypy --config-file=strict.ini ../a.py\n'
        "prettier -c ../a.py; gcc -c ../a.py",
        **dict.fromkeys(("gradlew", "ci/strict.ini", "a.py", "package.json"), ""),
    }

    assert read("make lint", files).files == {"Makefile", "ci/lint.sh", "ci/strict.ini", "gradlew"}


@pytest.mark.parametrize("start", ["php -d a=b", "perl", "node", "java", "go run", "deno run -A"])
def test_a_script_that_cannot_be_read_is_among_the_files(start):
    assert read(f"{start} tools/gate.x", {"tools/gate.x": ""}).files == {"tools/gate.x"}


def test_a_script_of_hatch_runs_in_its_environment():
    files = toml('[tool.hatch.envs.qa.scripts]\nall = "black {args:src}"')

    inner = read("hatch run qa:all", files).commands[-1]

    assert (inner.launcher, inner.work) == (("hatch", "-e", "qa", "run"), ("black", "src"))


def test_only_harmless_parts_are_run_for_their_output():
    asked = []
    script = "black $(git ls-files) $(./list) $(ls > a) $(find . -delete); ./x | xargs black"

    read_script(script, reader({}), run=lambda code: asked.append(code) or "")

    assert len(asked) == 1
    assert "git ls-files" in asked[0]


@pytest.mark.parametrize(
    "files",
    [
        {"Makefile": "A = $(A)\nlint:\n\t$(A)"},
        {"Makefile": "lint:\n\tf() { f; f; }; f"},
        {"Makefile": "lint:\n\t$(MAKE) lint X=$(X)a"},
    ],
)
def test_endless_tasks_count_as_deploying(files):
    assert Kind.DEPLOY in read("make lint", files).kind
