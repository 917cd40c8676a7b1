"""With none on PATH, a sandbox gets the job's toolchain at the job's version."""

import hashlib
import os
import subprocess

import pytest

from stitch_action.checks import Check
from stitch_action.sandbox import open_sandbox
from stitch_action.sandbox.downloads import conda_package
from stitch_action.times import read_time
from stitch_action.tools.toolchains import TOOLCHAINS
from tests.support.bare_path import bare_path

CARGO = '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n'
CMAKE = "cmake_minimum_required(VERSION 3.10)\nproject(a CXX)\nadd_executable(a a.cc)\n"
CSPROJ = (
    '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType>'
    "<TargetFramework>net8.0</TargetFramework><UseAppHost>false</UseAppHost>"
    "<NuGetAudit>false</NuGetAudit></PropertyGroup></Project>"
)
PRINTS_VERSION = "#include <iostream>\nint main() { std::cout << __VERSION__; }"
CMAKE_PROJECT = {"CMakeLists.txt": CMAKE, "a.cc": PRINTS_VERSION}
OPENSSL = "#include <openssl/crypto.h>\nint main() { puts(OpenSSL_version(0)); }"
CMOCKA = (
    "#include <stdarg.h>\n#include <stddef.h>\n#include <setjmp.h>\n#include <cmocka.h>\n"
    'int main() { return _cmocka_run_group_tests("none", 0, 0, 0, 0); }'
)
JAVA = "class A { public static void main(String[] a) { System.out.print(Runtime.version()); } }"


@pytest.fixture
def bare(open_folder, monkeypatch):
    monkeypatch.setenv("PATH", bare_path(open_folder / "bin"))
    return open_folder / "bin"


@pytest.fixture
def sandbox(checkout, bare):
    with open_sandbox(checkout.path, in_ci=False) as runner:
        yield runner


@pytest.fixture
def offline(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("UV_OFFLINE", "1")


def test_with_no_download_this_machines_copy_runs_and_is_named(offline, bare, sandbox):
    (bare / "terraform").write_text("#!/bin/sh\necho Terraform v1.9.8\n")
    (bare / "terraform").chmod(0o755)

    assert sandbox.prepare(Check("a", "terraform fmt", tools={"terraform": "1.9"}), {}) == ""
    assert sandbox.other_versions() == []
    assert sandbox.prepare(Check("a", "terraform fmt", image="hashicorp/terraform:1.5"), {}) == ""
    assert sandbox.other_versions() == ["terraform 1.9.8 in place of 1.5"]
    assert "go could not be installed: " in sandbox.prepare(Check("a", "go vet"), {})


@pytest.mark.real
@pytest.mark.parametrize("toolchain", [t for t in TOOLCHAINS if t.packages], ids=lambda t: t.name)
def test_every_toolchain_starts(sandbox, toolchain):
    check = Check("a", f"{toolchain.program} {toolchain.version_flag}")

    assert sandbox.prepare(check, {}) == ""
    assert (result := sandbox.run(check)).passed, result.output


@pytest.mark.real
def test_a_toolchain_that_was_not_used_for_a_week_leaves_the_cache(tmp_path):
    old, kept = (conda_package(tmp_path, name, "")[1] for name in ("ninja", "make"))
    for prefix in (old, kept):
        os.utime(prefix / ".installed", (0, 0))

    assert conda_package(tmp_path, "make", "")[1] == kept
    assert (old.exists(), list(tmp_path.glob("packages/ninja*"))) == (False, [])
    assert b"GNU Make" in subprocess.check_output([kept / "bin/make", "--version"])
    assert (conda_package(tmp_path, "ninja", "")[1] / "bin/ninja").exists()


@pytest.mark.real
def test_cargo_hack_is_built_from_its_crate(checkout, sandbox):
    checkout.write({"Cargo.toml": f"{CARGO}[features]\nfast = []\n", "src/lib.rs": ""})
    check = Check("test", "cargo hack check --each-feature")

    assert sandbox.prepare(check, {}) == ""
    assert "--features fast" in (result := sandbox.run(check)).output
    assert result.passed


@pytest.mark.real
def test_where_a_job_names_no_version_this_machines_older_one_is_passed_over(bare, sandbox):
    (bare / "mvn").write_text("#!/bin/sh\necho Apache Maven 3.6.3\n")
    (bare / "mvn").chmod(0o755)
    check = Check("test", "mvn --version")

    assert sandbox.prepare(check, {}) == ""
    assert "Apache Maven 3.9." in sandbox.run(check).output


@pytest.mark.real
def test_a_job_that_took_the_newest_release_long_ago_gets_that_one(bare, sandbox):
    (bare / "terraform").write_text("#!/bin/sh\necho Terraform v1.13.0\n")
    (bare / "terraform").chmod(0o755)
    check = Check("a", "terraform version", tools={"terraform": ""}, ran_at="2024-08-01T00:00:00Z")

    assert sandbox.prepare(check, {}) == ""
    assert "v1.9." in sandbox.run(check).output


def test_a_path_that_was_saved_before_a_compiler_came_leads_to_it(offline, sandbox):
    install = "echo 'echo compiled $1' > ~/.local/bin/clang; chmod +x ~/.local/bin/clang"
    check = Check("test", f'saved=$(command -v clang); {install}; "$saved" a.c')

    assert sandbox.run(check).output == "compiled a.c\n"


@pytest.mark.real
@pytest.mark.parametrize(
    ("script", "job", "files", "printed"),
    [
        ("go version", {}, {"go.mod": "module a\n\ngo 1.22.5\n"}, "go1.22.5 "),
        (
            "go test -race",
            {"image": "golang:1.22"},
            {"go.mod": "module a", "a_test.go": "package a"},
            "ok",
        ),
        (
            "rustup component add clippy; cargo +1.85 run; cargo clippy -V; rustc -V",
            {},
            {"Cargo.toml": CARGO, "src/main.rs": "fn main() {}"},
            "rustc 1.85.",
        ),
        ('"$JAVA_HOME/bin/java" A.java', {"tools": {"java": "21"}}, {"A.java": JAVA}, "\n21.0."),
        ("mvn -v", {"image": "maven:3.9-eclipse-temurin-8"}, {}, "Java version: 1.8"),
        ("mvn -v", {"ran_at": "2024-07-31T00:00:00Z"}, {}, "Maven 3.9.8 "),
        ("gradle --version", {"ran_at": "2025-03-01T00:00:00Z"}, {}, "Gradle 8."),
        *(
            (
                "cargo build && cargo tree",
                {"tools": {"rust": rust}, "ran_at": read_time("2023-01-01T00:00:00Z")},
                {"Cargo.toml": f'{CARGO}[dependencies]\nitoa = "1"', "src/main.rs": "fn main() {}"},
                " itoa v1.0.5\n",
            )
            for rust in ("1.95", "1.75")
        ),
        (
            "dotnet run",
            {},
            {
                "global.json": '{"sdk": {"version": "8.0.406"}}',
                "a.csproj": CSPROJ,
                "a.cs": "System.Console.Write(System.Environment.Version);",
            },
            "8.0.",
        ),
        ("bundle init && bundle exec ruby -v", {}, {".ruby-version": "3.3\n"}, "ruby 3.3."),
        ("php -v", {"tools": {"php": "8.1"}}, {}, "PHP 8.1."),
        ("bun -e 'console.log(6 * 7)'", {"tools": {"bun": ""}}, {}, "42"),
        ("terraform version", {}, {".tool-versions": "terraform 1.9.8\n"}, "v1.9.8"),
        ("staticcheck --version", {}, {}, "staticcheck 20"),
        ("deno eval 'console.log(6 * 7)'", {"tools": {"deno": ""}}, {}, "42"),
        ("clang++ a.cc && ./a.out", {}, {"a.cc": PRINTS_VERSION}, "Clang 18."),
        ("CXX=clang++ cmake -GNinja -B b && ninja -C b && b/a", {}, CMAKE_PROJECT, "\nClang "),
        (
            "clang -fsanitize=address,undefined a.c && echo built",
            {"ran_at": "2024-06-15T00:00:00Z"},
            {"a.c": "int main() {}"},
            "built",
        ),
        (
            "go install mvdan.cc/sh/v3/cmd/shfmt@latest && ~/go/bin/shfmt --version",
            {"tools": {"go": "1.22"}, "ran_at": "2024-03-01T00:00:00Z"},
            {},
            "v3.8.0",
        ),
        ("[ -f path ] || echo $PATH > path; PATH=$(cat path); sh a", {}, {"a": "jq -n 7"}, "7"),
        ("npm -v", {"tools": {"node": "12"}}, {}, "6."),
        (
            "sudo apt-get install -y libcmocka-dev; gcc a.c $(pkg-config --libs cmocka); ./a.out",
            {},
            {"a.c": CMOCKA},
            "0 test(s) run",
        ),
        (
            "apt-get install libssl-dev; gcc-12 a.c -lcrypto && ./a.out",
            {},
            {"a.c": OPENSSL},
            "OpenSSL 3.",
        ),
        ("gcc-12 a.c -lcrypto && ./a.out", {}, {"a.c": OPENSSL}, "OpenSSL 3."),
        (
            "apt-get install libsdl2-dev; gcc-12 a.c && echo built",
            {},
            {"a.c": "#include <X11/Xlib.h>\n#include <iconv.h>\nint main() { iconv_close(0); }"},
            "built",
        ),
        ("gcc-12 --version; pkg-config --libs sqlite3", {}, {}, "-lsqlite3"),
        (
            "autoreconf -i && ./configure",
            {},
            {"configure.ac": "AC_INIT([a], [1])\nAC_PROG_CC\nAC_OUTPUT"},
            "C compiler works... yes",
        ),
        ("cross test", {}, {"Cargo.toml": CARGO, "src/main.rs": "fn main() {}"}, "test result: ok"),
        ("cargo nextest --version", {"tools": {"cargo-nextest": ""}}, {}, "cargo-nextest 0."),
        ("dart --version", {}, {}, "Dart SDK"),
        ("mix new a && cd a && mix test", {}, {}, "Generated a app"),
        ("CXX=g++-13 cmake -GNinja -B b . && cmake --build b && b/a", {}, CMAKE_PROJECT, "\n13."),
        ("python build.py", {}, {"build.py": "import os\nos.system('echo [7] | jq .[0]')"}, "7"),
        (
            "./install",
            {"tools": {"python": "3.8"}},
            {"install": "#!/bin/sh\npython -V"},
            "Python 3.8",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_job_runs(checkout, sandbox, monkeypatch, script, job, files, printed):
    monkeypatch.delenv("UV_PYTHON_DOWNLOADS")
    checkout.write(files)
    for name in files:
        (checkout.path / name).chmod(0o755)
    check = Check("test", script, **job)

    assert sandbox.prepare(check, {}) == ""
    outcome = sandbox.run(check)

    assert outcome.passed and printed in outcome.output, outcome.output


@pytest.mark.real
def test_the_nearest_version_runs_and_cannot_be_changed(bare, isolated):
    sandbox, check = isolated(), Check("test", "go version", tools={"go": "1.22.99"})

    assert sandbox.prepare(check, {}) == ""
    assert "go1.22.12 " in sandbox.run(check).output
    assert sandbox.other_versions() == ["go 1.22.12 in place of 1.22.99"]
    assert not sandbox.run(check, 'touch "$(go env GOROOT)/planted"').passed


@pytest.mark.real
@pytest.mark.parametrize("is_intact", [True, False])
def test_a_machine_with_php_alone_gets_composer_if_its_checksum_fits(bare, sandbox, is_intact):
    phar = '<?php echo "Composer $argv[1]";'
    checksum = hashlib.sha256(phar.encode() * is_intact).hexdigest()
    # This curl stands in for getcomposer.org.
    curl = f"""case $* in --version) echo 8.0 ;; *.sha256) echo {checksum} ;;
    *) printf %s '{phar}' > "$3" ;; esac"""
    for name, script in {"php": "echo PHP 8.2.1", "curl": curl}.items():
        (bare / name).unlink(missing_ok=True)
        (bare / name).write_text(f"#!/bin/sh\n{script}\n")
        (bare / name).chmod(0o755)

    result = sandbox.run(Check("test", "composer install"))

    assert (result.output == "Composer install") is is_intact, result.output


@pytest.mark.real
def test_maven_stands_in_for_a_wrapper_that_cannot_download(checkout, sandbox):
    properties = "distributionUrl=https://downloads.invalid/apache-maven-3.9.9-bin.zip\n"
    checkout.write({"mvnw": "exit 1", ".mvn/wrapper/maven-wrapper.properties": properties})

    assert "Apache Maven 3.9.9" in sandbox.run(Check("test", "./mvnw -B --version")).output
    assert sandbox.other_versions() == ["mvn in place of ./mvnw"]


@pytest.mark.real
def test_gradle_stands_in_for_a_wrapper_that_cannot_download(checkout, sandbox):
    properties = "distributionUrl=https://downloads.invalid/gradle-8.11.1-bin.zip\n"
    checkout.write({"gradlew": "exit 1", "gradle/wrapper/gradle-wrapper.properties": properties})
    check = Check("test", "chmod +x ./gradlew && ./gradlew --version")

    assert "Gradle 8.11.1" in sandbox.run(check).output
    assert sandbox.other_versions() == ["gradle in place of ./gradlew"]


def test_the_folders_above_the_checkout_can_be_listed(isolated):
    """`dotnet format` stops if it cannot look for settings in each."""
    assert isolated().run(Check("test", "ls .. ../..")).passed
