import pytest
from hypothesis import given
from hypothesis import strategies as st

from stitch_action.shell import Kind, read_script
from stitch_action.shell import syntax as shell
from tests.ci_config.support import reader

PROJECT = {
    "Makefile": (
        "PY ?= python\nUP = twine upload\n.PHONY: lint\ninclude more.mk\n"
        "lint: .venv/ready\n\t@$(PY) -m ruff check .\n"
        ".venv/ready:\n\tpip install -e .\n"
        "test: deps\n\tpytest\ndeps:\n\tpip install -r requirements.txt\n"
        "check: lint wheel\nwheel:\n\t$(UP) \\\n\t  dist/*\n"
        "verify:\n\t$(MAKE) -C site all\nfmt:\n\tblack --check .\nformat:\n\tblack .\n"
        "everything: lint\nloop: loop\n"
    ),
    "more.mk": "qa:\n\tgit push origin HEAD\n",
    "site/Makefile": "all:\n\taws s3 sync . s3://site\n",
    "package.json": """{"scripts": {"test": "vitest run", "ci": "run-s lint:*", "go": "npm publish",
        "lint:js": "eslint .", "build": "tsc", "postbuild": "npm run go", "start": "node app"}}""",
    "web/package.json": '{"scripts": {"test": "jest && gh-pages -d dist"}}',
    "tox.ini": "[testenv]\ncommands=pytest {posargs}\n[testenv:docs]\ncommands=mkdocs gh-deploy",
    "scripts/check.sh": 'cd "$(dirname "$0")/.."\nruff check .\n',
    "scripts/test": "#!/bin/sh\npytest\n./scripts/finish.sh\n",
    "scripts/finish.sh": "kubectl apply -f .\n",
    "scripts/check_all.py": 'import subprocess\nsubprocess.run(["twine", "upload", "dist"])\n',
    "scripts/env.sh": "export A=1\n",
}
KINDS = {
    Kind.LINT: """ruff check . | uv run --with x ruff format --check | python3.12 -m mypy src
        | npx prettier --check . | cargo +nightly fmt --all -- --check | yarn eslint . | make lint
        | make fmt | make everything | npm run ci | ./scripts/check.sh | uv lock --check
        | bash -c 'flake8' | test -z "$(gofmt -l .)" | git diff --exit-code
        | find . -name '*.sh' -exec shellcheck {} + | uvx ruff@0.4.0 check | make -j 4 -s lint""",
    Kind.TEST: """pytest -k deploy | A=1 timeout 60 poetry run pytest | coverage run -m pytest
        | npm test | go test ./... | tox | tox -e py311 | ./gradlew test | python manage.py test
        | xvfb-run -a .venv/bin/pytest | python -munittest
        | python -Im pytest | tox -e 3.12""",
    Kind.BUILD: "cargo build --release | python -m build | go build ./... | mvn -B clean install",
    Kind.INSTALL: """pip install twine | python -m pip install -U pip | npm ci | yarn | uv sync
        | yarn --frozen-lockfile | apt-get install -y x | poetry install | make deps
        | npm --prefix web ci | corepack enable | python -m venv .venv""",
    Kind.REWRITE: "black . | black -l 100 . | make format | go generate ./...",
    Kind.CONTEXT: "cd web | export A=1 | A=1 | source scripts/env.sh",
    Kind.UNKNOWN: "./x | python a.py b.py | npm start | psql -f x.sql | curl $HOOK"
    " | awk -i inplace 1 a.txt",
    Kind.NOTHING: "echo twine upload | ruff --version | pip freeze | nox -l | make loop",
}
DEPLOYS = """twine upload dist/* | python -m twine upload x | uv publish | npm publish | git push
    | docker buildx build --push . | make deploy | make check | make verify | make qa | npm run go
    | npm run build | npm run deploy:prod | cd web && npm test | npm --prefix web test
    | tox -e docs | scripts/test | python scripts/check_all.py | ./deploy.sh | mvn deploy
    | ./gradlew publishToSonatype | terraform -chdir=x apply | npx semantic-release
    | pytest && helm upgrade x y | if true; then ssh host up; fi | echo $(cargo publish)
    | python setup.py sdist upload | curl -X POST $HOOK | sh -c "sudo env A=1 flyctl deploy"
    | uv run python -m tools.deploy | ship() { git push; }; ship"""


def each(table):
    return [line.strip() for line in table.split("| ")]


def kind(script):
    return read_script(script, reader(PROJECT)).kind


@pytest.mark.parametrize(
    ("script", "expected"), [(script, k) for k, table in KINDS.items() for script in each(table)]
)
def test_kind(script, expected):
    assert kind(script) == expected


@pytest.mark.parametrize("script", each(DEPLOYS))
def test_deploys_are_seen_through_every_wrapper(script):
    assert Kind.DEPLOY in kind(script)


def test_a_target_that_installs_first_is_both():
    assert kind("make test") == Kind.TEST | Kind.INSTALL


def test_statements_keep_compound_commands_whole():
    script = "cd é && a > out && b || c\n# note\nif x; then y; fi; d | e\ncat <<E\nf && g\nE\nh &"
    assert [s.text for s in shell.statements(script)] == [
        "cd é && a > out && b || c",
        "if x; then y; fi",
        "d | e",
        "cat <<E\nf && g\nE",
        "h &",
    ]
    assert shell.join(shell.statements("a && b > out\nc")) == "a && b > out\nc"


def test_spans_point_at_the_words():
    script = "É=1 echo 'é é' && ruff check"
    last = shell.commands(script)[-1]
    assert [script[a:b] for a, b in last.spans] == ["ruff", "check"]


WORDS = "make npm run -C sh -c find -exec python -m uv ' \" && | ; \n ( ) $( <<E cd .. / é"


@given(st.lists(st.sampled_from(WORDS.split(" ")), max_size=12))
def test_a_deploy_is_not_hidden_by_what_follows_it(words):
    assert kind("npm publish\n" + " ".join(words)) & (Kind.DEPLOY | Kind.UNKNOWN)
