"""Which version of a toolchain a job asks for, and which release stands in for it."""

import pytest
import yaml

from stitch_action.checks import Check
from stitch_action.ci_config.discovery import check_for_job
from stitch_action.config.schema import Config
from stitch_action.sandbox.conda import nearest
from stitch_action.tools.system_packages import conda_library, is_library
from stitch_action.tools.toolchains import (
    BY_NAME,
    cannot_be_installed,
    image_versions,
    toolchain_for,
    wanted_version,
)

GO_MOD = {"go.mod": "module m\n\ngo 1.21.4\n"}
CHANNEL = {"rust-toolchain.toml": '[toolchain]\nchannel = "1.78.0"\n'}
SDK = '{"sdk": {"version": "8.0.100"%s}}'


def reader(files):
    return lambda path: files[path].encode() if path in files else None


@pytest.mark.parametrize(
    ("name", "uses", "inputs", "files", "version"),
    [
        ("go", "actions/setup-go@v5", {"go-version": "1.22.x"}, GO_MOD, "1.22"),
        ("go", "actions/setup-go@v5", {"go-version": "stable"}, GO_MOD, "latest"),
        ("go", "actions/setup-go@v5", {"go-version": ">=1.20"}, GO_MOD, "latest"),
        ("go", "actions/setup-go@v5", {"go-version": "~1.20.3"}, {}, "1.20"),
        ("go", "actions/setup-go@v5", {"go-version": "$(id)"}, {}, ""),
        (
            "go",
            "actions/setup-go@v5",
            {"go-version-file": "a/go.mod"},
            {"a/go.mod": "go 1.19"},
            "1.19",
        ),
        ("go", "actions/setup-go@v5", {}, {"go.mod": "go 1.21\n\ntoolchain go1.22.3\n"}, "1.22.3"),
        ("go", "actions/checkout@v4", {}, GO_MOD, "1.21.4"),
        ("go", "actions/checkout@v4", {}, {"go.mod": "go 1.11\n"}, ""),
        ("go", "actions/setup-go@v5", {}, {"go.mod": "go 1.20\n"}, ""),
        ("go", "jdx/mise-action@v2", {}, GO_MOD | {"mise.toml": '[tools]\ngo = "1.23"\n'}, "1.23"),
        (
            "go",
            "actions/checkout@v4",
            {},
            {".tool-versions": "ruby 3.3.0\ngolang 1.20.1\n"},
            "1.20.1",
        ),
        (
            "golangci-lint",
            "golangci/golangci-lint-action@v9",
            {"version": "latest"},
            {".golangci.yml": 'version: "2"'},
            "2",
        ),
        ("golangci-lint", "golangci/golangci-lint-action@v9", {"version": "latest"}, {}, ""),
        ("golangci-lint", "golangci/golangci-lint-action@v6", {}, {".golangci.toml": "[run]"}, "1"),
        ("node", "actions/setup-node@v4", {"node-version": "lts/gallium"}, {}, "16"),
        ("node", "actions/checkout@v4", {}, {".nvmrc": "lts/Jod\n"}, "22"),
        ("rust", "dtolnay/rust-toolchain@1.70.0", {}, {}, "1.70.0"),
        ("rust", "dtolnay/rust-toolchain@nightly", {}, {}, "nightly"),
        ("rust", "dtolnay/rust-toolchain@master", {"toolchain": "1.75"}, {}, "1.75"),
        ("rust", "dtolnay/rust-toolchain@v1", {"toolchain": "stable"}, CHANNEL, "1.78.0"),
        ("rust", f"dtolnay/rust-toolchain@{'1a' * 20}", {}, {}, ""),
        ("rust", "actions/checkout@v4", {}, {"rust-toolchain": "1.66.1\n"}, "1.66.1"),
        ("java", "actions/setup-java@v4", {"java-version": "11\n21\n"}, {}, "21"),
        ("java", "actions/setup-java@v1", {"java-version": 1.8}, {}, "8"),
        ("java", "actions/checkout@v4", {}, {".tool-versions": "java temurin-17.0.2+8"}, "17.0.2"),
        ("dotnet", "actions/setup-dotnet@v4", {"dotnet-version": "9.0.x"}, {}, "9.0"),
        (
            "dotnet",
            "actions/setup-dotnet@v4",
            {"dotnet-version": "8.x"},
            {"global.json": SDK % ""},
            "8.0.100",
        ),
        (
            "dotnet",
            "actions/setup-dotnet@v4",
            {},
            {"global.json": SDK % ', "rollForward": "latestFeature"'},
            "8.0",
        ),
        ("dotnet", "actions/setup-dotnet@v4", {"dotnet-version": "10.0.x\n8.0.x"}, {}, "10.0"),
        *(
            (
                "dotnet",
                "actions/setup-dotnet@v4",
                {"dotnet-version": asked},
                {"global.json": SDK % f', "rollForward": "{policy}"'},
                version,
            )
            for asked, policy, version in [
                ("9.0.x", "latestFeature", "8.0"),
                ("9.0.x", "latestMajor", "9.0"),
                ("6.0.x", "latestMajor", "8.0"),
            ]
        ),
        ("ruby", "ruby/setup-ruby@v1", {}, {".ruby-version": "ruby-3.2.2\n"}, "3.2.2"),
        ("node", "actions/checkout@v4", {}, {".nvmrc": "\ufeff# ours\r\n20 # LTS\r\n"}, "20"),
        ("node", "actions/checkout@v4", {}, {".nvmrc": f"20 {'#' * 100}\nmore"}, ""),
        ("ruby", "ruby/setup-ruby@v1", {"ruby-version": "jruby-9.4"}, {}, "jruby-9.4"),
        ("php", "shivammathur/setup-php@v2", {"php-version": "8.1"}, {}, "8.1"),
        (
            "bun",
            "oven-sh/setup-bun@v2",
            {},
            {"package.json": '{"packageManager": "bun@1.1.8"}'},
            "1.1.8",
        ),
        ("terraform", "hashicorp/setup-terraform@v3", {"terraform_version": "1.5.7"}, {}, "1.5.7"),
        ("node", "actions/checkout@v4", {}, {".nvmrc": "v18.19.0\n"}, "18.19.0"),
        (
            "node",
            "actions/setup-node@v4",
            {"node-version-file": ".tool-versions"},
            {".tool-versions": "nodejs 22.1.0\ngolang 1.20"},
            "22.1.0",
        ),
        ("python", "actions/setup-python@v5", {"python-version": "pypy3.10"}, {}, "pypy3.10"),
    ],
)
def test_the_version_of_a_github_job(name, uses, inputs, files, version):
    steps = [{"uses": uses, "with": inputs}, {"run": "pytest"}]
    ci = {"on": "push", "jobs": {"test": {"runs-on": "ubuntu-latest", "steps": steps}}}
    read = reader(files | {".github/workflows/ci.yml": yaml.dump(ci)})
    check = check_for_job(read, Config(), "github", ".github/workflows/ci.yml", "test")
    assert wanted_version(BY_NAME[name], check, read, ".") == version


def test_an_actions_paths_start_above_a_checkout_in_a_folder():
    steps = [
        {"uses": "actions/checkout@v4", "with": {"path": "src/it"}},
        {"uses": "actions/setup-go@v5", "with": {"go-version-file": "src/it/api/go.mod"}},
        {"uses": "golangci/golangci-lint-action@v9", "with": {"working-directory": "src/it/api/"}},
    ]
    ci = yaml.dump({"jobs": {"lint": {"steps": steps}}})
    read = reader({"ci.yml": ci, "api/go.mod": "go 1.19"})
    check = check_for_job(read, Config(), "github", "ci.yml", "lint")
    assert (check.cwd, check.tools["go"]) == ("api", "1.19")


def test_a_job_that_cannot_be_replayed_still_names_its_formatters_version():
    steps = [{"uses": "jidicula/clang-format-action@v4", "with": {"clang-format-version": 14}}]
    read = reader({"ci.yml": yaml.dump({"jobs": {"lint": {"steps": steps}}})})
    check = check_for_job(read, Config(), "github", "ci.yml", "lint", whole_job=True)
    assert check.obstacle and check.tools == {"clang-format": "14"}


def test_what_several_actions_set_up():
    steps = [
        {"uses": "actions/setup-dotnet@v4", "with": {"dotnet-version": "9.0.x"}},
        {"uses": "actions/setup-dotnet@v4", "with": {"dotnet-version": "6.0.x"}},
        {"uses": "actions/setup-python@v5", "with": {"python-version": "3.9"}},
        {"uses": "astral-sh/setup-uv@v6"},
        {"uses": "taiki-e/install-action@v2", "with": {"tool": "nextest,just@1.2,unheard-of"}},
        {"run": "pytest"},
    ]
    read = reader({"ci.yml": yaml.dump({"jobs": {"test": {"steps": steps}}})})
    check = check_for_job(read, Config(), "github", "ci.yml", "test")
    assert check.tools == {"dotnet": "9.0", "python": "3.9", "cargo-nextest": "", "just": ""}


@pytest.mark.parametrize(
    ("package", "counts", "library"),
    [
        ("libssl-dev", True, "openssl"),
        ("openssl-devel", True, "openssl"),
        ("libcurl4-openssl-dev", True, "libcurl"),
        ("libssl-dev:i386", True, None),
        ("python3-yaml", True, None),
        ("python3-dev", False, None),
        ("musl-dev", False, None),
        ("git", False, None),
    ],
)
def test_system_libraries(package, counts, library):
    assert (is_library(package), conda_library(package)) == (counts, library)


def test_a_program_with_a_row_can_be_installed():
    assert list(filter(cannot_be_installed, ["dart", "mix", "swift", "pytest"])) == ["swift"]


def test_the_nearest_file_and_the_script_itself_count():
    read = reader(GO_MOD | CHANNEL | {"api/go.mod": "go 1.23\n"})
    check = Check("lint", "cargo +nightly-2024-01-01 fmt")
    assert wanted_version(BY_NAME["go"], check, read, "api/cmd") == "1.23"
    assert wanted_version(BY_NAME["rust"], check, read, ".") == "nightly-2024-01-01"


@pytest.mark.parametrize(
    ("image", "versions"),
    [
        ("golang:1.22-alpine3.19", {"go": "1.22"}),
        ("mirror.example:5000/library/golang", {"go": "latest"}),
        (f"rust:1.78-slim@sha256:{'0' * 64}", {"rust": "1.78"}),
        ("maven:3.9.6-eclipse-temurin-21", {"maven": "3.9.6", "java": "21"}),
        ("gradle:8.5-jdk17", {"gradle": "8.5", "java": "17"}),
        ("mcr.microsoft.com/dotnet/sdk:8.0", {"dotnet": "8.0"}),
        ("ghcr.io/astral-sh/uv:0.5-python3.12-bookworm", {"python": "3.12"}),
        ("node:lts-alpine", {"node": "latest"}),
        ("debian:12-slim", {}),
        ("acme/my-golang:1.22", None),
        ("swift:5.10", None),
    ],
)
def test_what_an_image_holds(image, versions):
    assert image_versions(image) == versions


def test_which_toolchain_holds_a_program():
    found = {word: toolchain_for(word) for word in ("./gradlew", "gofmt", "swift", "python")}
    assert found == {
        "./gradlew": BY_NAME["gradle"],
        "gofmt": BY_NAME["go"],
        "swift": None,
        "python": None,
    }


@pytest.mark.parametrize(
    ("wanted", "release"),
    [
        ("", "2.0.1"),
        ("1.9", "1.9.10"),
        ("1.9.2", "1.9.2"),
        ("1.9.3", "1.9.10"),
        ("1.9.11", "1.9.10"),
        ("1.10.0", "1.11.4"),
        ("1.12", "1.11.4"),
        ("3.0", "2.0.1"),
        ("0.1", "1.8.0"),
    ],
)
def test_the_nearest_release(wanted, release):
    releases = {"1.8.0", "1.9.2", "1.9.10", "1.11.4", "2.0.1"}
    assert nearest(wanted, releases) == release
