"""`.stitch.yml` as people save it, and its JSON Schema."""

import json
import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from stitch_action.config.json_schema import json_schema
from stitch_action.config.loading import load_config, parse_config
from stitch_action.config.schema import Config
from stitch_action.errors import FixError
from tests.support.checkers import passes

ROOT = Path(__file__).parents[2]
SCHEMA = ROOT / "stitch.schema.json"
VALIDATOR = Draft202012Validator(json.loads(SCHEMA.read_text()))
TEXT = """\
# Réglages
max_attempts: 2
conventions:
  - |
    Naïve code wins.
    Keep it short.
checks:
  - name: lint
    run: ruff check .
"""


def parse(content):
    return parse_config(".stitch.yml", content.encode() if isinstance(content, str) else content)


@pytest.mark.parametrize("name", [".stitch.yml", ".stitch.yaml"])
@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\r").encode(),
        TEXT.rstrip().encode(),
        TEXT.replace(" ", "\N{NO-BREAK SPACE}").encode(),
        TEXT.replace("2", '"2"').encode(),
        f"---\n{TEXT}...\n".encode(),
        f"\n\n{TEXT}---\n# end\n".encode(),
        f"{TEXT}models:\n  # light: x\nnotify:\n  channels:\n".encode(),
    ],
)
def test_every_way_of_saving_gives_the_same_settings(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    config = load_config(tmp_path)
    assert config == parse(TEXT)
    assert (config.max_attempts, config.conventions) == (2, ["Naïve code wins.\nKeep it short.\n"])


@pytest.mark.parametrize("text", ["", "\ufeff", "\r\n \r\n", "# later\n", "---\n", "{}"])
def test_a_file_with_nothing_in_it_gives_the_defaults(text):
    assert parse(text) == Config()


def test_text_that_looks_like_another_type_stays_as_typed():
    config = parse(
        "branches: [2.10, 010, no, 2026-01-02]\njobs: 3.10\nbudget_usd: 2.50\n"
        "checks:\n  - &a {name: 3.10, run: true, setup_env: {A: 1.0}}\n  - {<<: *a, name: b}\n"
    )
    assert config.branches == ["2.10", "010", "no", "2026-01-02"]
    assert (config.jobs, config.budget_usd) == (["3.10"], 2.5)
    checks = [(check.name, check.run, check.setup_env) for check in config.checks]
    assert checks == [("3.10", "true", {"A": "1.0"}), ("b", "true", {"A": "1.0"})]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("\ufeff# a\r\nmax_attemps: 2\r\n", "line 2: unknown key .* `max_attempts`"),
        ("linter: x\nprotected_paths: [a]\n", "line 2: .* `validation.protected_paths`"),
        ("models:\n\tlight: x\n", "line 2: "),
        ("linter: a\nlinter: b\n", "line 2: `linter` is set twice"),
        ("linter: a\n---\njobs: b\n", "line 3: a second YAML document"),
        ("\nbudget_usd: 1,50\n", "line 2: `budget_usd`"),
        ("branches:\n  - !main\n", "line 2: .* needs quotes"),
        ("branches:\n  - *-wip\n", "line 2: "),
        ("conventions:\n  - Note: be brief\n", "line 2: .* quotes"),
        ("checks:\n  - name: a\n", "line 2: .* `run`"),
        ("checks:\n  - name: a\n    run:\n", "line 3: this entry of `checks` needs .* `run`"),
        ("max_attempts: true\n", "line 1: `max_attempts`"),
        ("\ndelivery: push\n", "line 2: .*'pull_request'"),
        ("notify:\n  channels:\n    - type: email\n", "line 3: .*slack"),
        ("never_send:\n  - a\n  - secrets\\\n", "line 3: `never_send`: .* .gitignore"),
        ("validation:\n  protected_paths: '[z-a]'\n", "line 2: .* .gitignore"),
        ("- a\n", "line 1: .* `key: value`"),
        ("? [a]\n: b\n", "line 1: "),
        (TEXT.encode("cp1252"), "line 1: .* UTF-8"),
    ],
)
def test_a_mistake_is_told_with_its_line(content, said):
    with pytest.raises(FixError, match=rf"^\.stitch\.yml, {said}"):
        parse(content)


@pytest.mark.parametrize("value", ["!!bool x", "!!int ''", "!!timestamp x", r'"\U99999999"'])
def test_a_value_that_yaml_cannot_build_is_a_mistake_too(value):
    with pytest.raises(FixError, match=r"^\.stitch\.yml: "):
        parse(f"linter: {value}")


def test_the_published_schema_is_current():
    """If not: python -m stitch_action.config.json_schema > stitch.schema.json"""
    assert SCHEMA.read_text() == json_schema() + "\n"
    Draft202012Validator.check_schema(VALIDATOR.schema)


def test_this_projects_own_file_passes_the_loader_and_the_schema():
    assert load_config(ROOT).checks
    passes("check-jsonschema", "--schemafile", SCHEMA, ROOT / ".stitch.yml")


def test_the_manual_names_every_key_and_its_examples_load():
    page = (ROOT / "docs/configuration.md").read_text()
    sections = [VALIDATOR.schema, *VALIDATOR.schema["$defs"].values()]
    keys = {key for section in sections for key in section["properties"]}
    assert keys <= set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page))))
    examples = re.findall(r"```yaml\n(.*?)```", page, re.S)
    assert examples
    for example in examples:
        assert parse(example) != Config()
        VALIDATOR.validate(yaml.safe_load(example))


SCALARS = st.sampled_from(
    [None, True, 0, 1, 3, -1, 0.5, "", "x", "2", "0.5", "yes", "commit", "slack"]
)
VALUES = SCALARS | st.lists(SCALARS, max_size=2) | st.dictionaries(st.just("A"), SCALARS)


def one_key_of(section, **required):
    keys = st.sampled_from([*VALIDATOR.schema["$defs"][section]["properties"], "unknown"])
    return st.builds(lambda key, value: required | {key: value}, keys, VALUES)


CHANNELS = one_key_of("SlackChannel", type="slack", webhook_url="x")
DOCUMENTS = st.one_of(
    VALUES,
    st.dictionaries(st.sampled_from(list(Config.model_fields)), VALUES, min_size=1, max_size=1),
    one_key_of("Validation").map(lambda section: {"validation": section}),
    one_key_of("Models").map(lambda section: {"models": section}),
    one_key_of("DeliveryBySource").map(lambda section: {"delivery": section}),
    one_key_of("CheckConfig", name="a", run="b").map(lambda check: {"checks": [check]}),
    CHANNELS.map(lambda channel: {"notify": {"channels": [channel]}}),
)


@settings(max_examples=600)
@given(DOCUMENTS)
def test_the_schema_accepts_just_what_the_loader_accepts(document):
    try:
        is_loaded = bool(parse(json.dumps(document)))
    except FixError:
        is_loaded = False
    assert VALIDATOR.is_valid(document) == is_loaded
