"""The file that a diagnosis blames first. The output here is written out, not recorded."""

import gzip
import json

import pytest
from click.testing import CliRunner

from stitch_action import FixError, parse_ci_log
from stitch_action.cli.diagnose import diagnose as diagnose_command
from stitch_action.diagnosis import diagnose, resolve_paths
from stitch_action.failures import GUESSED
from tests.diagnosis.runners import github

WEBPACK = (
    "WARNING in ./src/big.js 1:0-3\nexport 'a' was not found\n\n"
    "ERROR in ./src/index.js 3:0-24\nModule not found: Can't resolve './x'"
)
DOCKER = (
    "#9 4.27 Failed to compile.\n#9 4.27 Error: no such plug-in in /app/tailwind.config.js\n"
    'Dockerfile:16\nERROR: failed to solve: process "/bin/sh -c x" did not complete successfully'
)
LIBRARY_FRAME = "\tat io.dropwizard.Parser.build(Parser.java:277)"


def first_place(output, command="./ci.sh"):
    return next((failure.place for failure in parse_ci_log(github(output, command))), "")


@pytest.mark.parametrize(
    ("command", "output", "place"),
    [
        ("npm run build", WEBPACK, "src/index.js"),
        ("npm run build", "Failed to compile.\n\n./app/a.tsx:12:5\nType error: no", "app/a.tsx:12"),
        ("cmake -B out", "CMake Error at CMakeLists.txt:12 (find_package):", "CMakeLists.txt:12"),
        ("terraform validate", "Error: Unsupported\n\n  on main.tf line 3, in a:", "main.tf:3"),
        ("terraform fmt -check", "modules/vpc/main.tf", "modules/vpc/main.tf"),
        ("docker build .", DOCKER, "/app/tailwind.config.js"),
        ("./ci.sh", "ERROR: Cannot install -r base.txt (line 16) and redis>=7", "base.txt:16"),
        ("./ci.sh", "❌ t/a.dart: sums\n✅ t/b.dart: throws StateError\n1 failed", "t/a.dart"),
        ("hadolint Dockerfile", "Dockerfile:3 DL3008 warning: Pin versions", "Dockerfile:3"),
        ("./ci.sh", "Generating\n M api/generated.go\nRun make generate.", "api/generated.go"),
        ("pnpm -r build", "apps/web build: Failed to load src/a.vue", "apps/web/src/a.vue"),
        ("go test", "[FAIL] pays\n  /app/pay_test.go:6\n--- FAIL: TestAll", "/app/pay_test.go:6"),
    ],
)
def test_where_no_format_gives_a_place_the_lines_near_the_cause_do(command, output, place):
    assert first_place(output, command) == place


@pytest.mark.parametrize(
    "output",
    [
        "Error: cannot load /app/node_modules/a/index.js",
        "Error: cannot read /home/runner/.m2/settings.xml",
        "Error: see /home/runner/work/_temp/a.sh and target/reports/a.html",
        "Error: https://example.com/a/b.html says no",
        "Error: Node.js is too old",
        "Error: no file matches [**/*.gradle,buildSrc/**/Versions.kt]",
        "Error: cannot open '/tmp/out-1.txt', nor write coverage.xml: too low",
        "Error: failed in org.junit.runner.JUnitTest, near shop.cart.Cart",
        "Command failed: node scripts/build.js",
        "++ ./scripts/flags.sh\nmake: *** [Makefile:79: test] Error 1",
        "warning: src/old.c is unused\nError: no licence",
        "[INFO] Reading src/a.kt\nError: no licence",
        "Loaded settings from config/a.yml\none\ntwo\nthree\nsomething broke",
        "Copying src/a.py\ncurl: (6) Could not resolve host: example.com",
        "java.lang.IllegalStateException: no\n\tat org.apache.maven.cli.Cli.main (Cli.java:4)",
    ],
)
def test_a_file_that_is_not_to_blame_is_not_guessed(output):
    assert first_place(output) == ""


def test_a_guess_is_shown_to_a_reader_and_is_no_evidence_for_a_repair():
    log = github(WEBPACK, "npm run build")
    shown = json.loads(CliRunner().invoke(diagnose_command, ["--output=json", "-"], log).stdout)
    assert [failure["file_path"] for failure in shown["failures"]] == ["src/index.js"]
    assert not diagnose(log).failures
    assert shown["fingerprint"] == diagnose(log).fingerprint


@pytest.mark.parametrize(
    ("command", "output", "error_type"),
    [
        ("./ci.sh", "data/a.json: 'name' is a required property", "lint"),
        ("./ci.sh", "test/pay.bats: wanted 3", "logic_error"),
        ("acme/deploy@v2", "##[error]cannot read conf/site.toml", "config_ci"),
        ("acme/links@v2", "Errors in docs/a.md\n* [404] a link", "lint"),
        ("actions/checkout@v4", "##[error]invalid path 'docs/a.md '", "config_ci"),
        ("./ci.sh", "##[error]'docs/a.md' links to nothing", "lint"),
    ],
)
def test_the_blamed_file_suggests_a_type(command, output, error_type):
    found = diagnose(github(output, command))
    assert (found.error_type, found.confidence <= GUESSED) == (error_type, True)


@pytest.mark.parametrize(
    ("output", "place"),
    [
        (
            "tidy....Failed\n- hook id: tidy\n- files were modified by this hook\n"
            "All changes made by hooks:\ndiff --git a/a.xml b/a.xml",
            "a.xml",
        ),
        (
            "shop.NoStockException: none\n\tat shop.Cart.add(Cart.java:4)\n"
            "* What went wrong:\n> Could not publish",
            "",
        ),
        (
            "shop.NoStockException: none\n\tat shop.Cart.add(Cart.java:4)\n"
            "* What went wrong:\n> There were failing tests.",
            "Cart.java:4",
        ),
        ("shop.CartTest > adds FAILED\n    a.Mismatch at CartTest.kt:9", "CartTest.kt:9"),
    ],
    ids=["hook", "logged exception", "a test's exception", "Kotlin"],
)
def test_the_cause_comes_first(output, place):
    assert first_place(output) == place


@pytest.mark.parametrize(
    "report",
    [
        "[ERROR] com.shop.CartTest.adds -- Time elapsed: 0.1 s <<< ERROR!",
        "[ERROR] adds(com.shop.CartTest)  Time elapsed: 0.1 s  <<< ERROR!",
        "[ERROR] Tests run: 1, Errors: 1 <<< FAILURE! - in com.shop.CartTest\n"
        "[ERROR] adds  Time elapsed: 0.1 s  <<< ERROR!",
        "com.shop.CartTest$Empty > adds() FAILED",
    ],
)
def test_a_jvm_test_with_only_a_librarys_frames_is_placed_in_its_class(report):
    file = "core/src/test/java/com/shop/CartTest.java"
    found = diagnose(f"{report}\n    java.lang.IllegalStateException: no\n{LIBRARY_FRAME}")
    assert [failure.place for failure in resolve_paths(found, [file]).failures] == [file]


@pytest.mark.parametrize(
    ("package", "place"),
    [
        ("github.com/acme/shop/internal/cart", "internal/cart/cart_test.go:9"),
        ("github.com/acme/shop/v2", "cart_test.go:9"),
        ("go.acme.dev/shop/cart", "cart/cart_test.go:9"),
        ("shop/cart", "cart/cart_test.go:9"),
    ],
)
def test_a_go_test_is_placed_in_its_package(package, place):
    failed = "--- FAIL: TestAdd (0.00s)\n    cart_test.go:9: got {}\nFAIL\nFAIL\t{}\t0.01s\n"
    found = diagnose(failed.format(1, package) + failed.format(2, "github.com/acme/shop/old"))
    assert [failure.place for failure in found.failures] == [place, "old/cart_test.go:9"]


@pytest.mark.parametrize(
    ("output", "place"),
    [
        (
            "=== FAIL: api/cart TestAdd (0.00s)\n    cart_test.go:9: got 1\n\nDONE 3 tests",
            "api/cart/cart_test.go:9",
        ),
        (
            f"ERROR: test_add (shop.tests.test_cart.CartTest)\n{'-' * 70}\n"
            'Traceback (most recent call last):\n  File "/v/site-packages/a.py", line 2, in f\n'
            "ValueError: no",
            "shop/tests/test_cart.py",
        ),
        (
            "___ test_add ___\n/v/site-packages/shop/tests/test_cart.py:4: in f\nE   OSError",
            "shop/tests/test_cart.py:4",
        ),
        (
            "Test com.shop.CartTest FAILED\n1 test failed\nBUILD FAILED\n/w/build.xml:9: no",
            "com/shop/CartTest.java",
        ),
        (
            "=== RUN   TestAdd\nconnecting\n    cart_test.go:9: got 1\n--- FAIL: TestAdd (0.00s)",
            "cart_test.go:9",
        ),
        (
            "___ test_add ___\nshop.py:4: in f\nE   KeyError: 1\n\ntable/index.pyx:7: KeyError",
            "shop.py:4",
        ),
        ("/w/a.ts:6:9\nError: No such name.\nsvelte-check found 1 error", "/w/a.ts:6"),
        (
            "Failed to compile.\n\n./lib/a.ts\nModule not found: b\n\nImport trace:\n./app/c.ts",
            "lib/a.ts",
        ),
        ("[  +86 ms] e: file:///w/A.kt:17:45 Too many arguments", "/w/A.kt:17"),
        ("a.go\nb.go:3:1: expected '(', found b\nRun gofmt.", "b.go:3"),
        ("  error \u2022 No such name \u2022 lib/a.dart:3:1 \u2022 undefined", "lib/a.dart:3"),
        ("[core]:   error - lib/a.dart:3:1 - No such name. - undefined", "lib/a.dart:3"),
        ("./app/a.tsx\n12:5  Error: 'b' is never used.  no-unused-vars", "app/a.tsx:12"),
        ("e: /w/build.gradle.kts:3:1: Unresolved reference: a", "/w/build.gradle.kts:3"),
        ("/w/Shop/Shop.csproj : error NU1101: No package A. [/w/Shop.sln]", "/w/Shop/Shop.csproj"),
    ],
)
def test_a_place_is_found_however_it_is_written(output, place):
    assert first_place(output) == place


@pytest.mark.parametrize(
    ("printed", "file"),
    [
        ("/home/runner/work/shop/shop/setup.py", "setup.py"),
        (r"D:\a\shop\shop\setup.py", "setup.py"),
        ("/srv/actions/_work/shop/shop/shop/setup.py", "shop/setup.py"),
        ("src/***/cart/prices.py", "src/acme/cart/prices.py"),
    ],
)
def test_a_runners_path_means_one_file(printed, file):
    found = diagnose(f"{printed}:1:1: F401 unused")
    files = ["setup.py", "shop/setup.py", "src/acme/cart/prices.py"]
    assert resolve_paths(found, files).failures[0].file_path == file


def test_another_project_under_a_shared_domain_is_a_library():
    output = (
        "org.apache.shop.CartTest > adds() FAILED\n    java.lang.IllegalStateException: no\n"
        "\tat org.apache.commons.Validate.isTrue(Validate.java:9)\n"
        "\tat org.apache.shop.Cart.add(Cart.java:4)"
    )
    assert first_place(output) == "Cart.java:4"


def test_a_place_with_a_column_is_not_javacs():
    found = diagnose(github("src/Cart.java:24:8: error: Unused import", "mvn checkstyle:check"))
    assert (found.error_type, found.failures[0].place) == ("lint", "src/Cart.java:24")


def test_a_build_that_codeql_runs_is_read():
    output = "[2026-01-02 03:04:05] [build-stdout] [2026-01-02 03:04:05] [autobuild] "
    output += "[ERROR] /a/Cart.java:[8,5] cannot find symbol"
    assert [(f.tool, f.place) for f in parse_ci_log(output)] == [("maven", "/a/Cart.java:8")]


def test_a_log_file_gives_what_its_text_gives(tmp_path):
    text = "src/cart.c:41:9: error: 'subtotal' undeclared\n"
    (tmp_path / "job.log.gz").write_bytes(gzip.compress(text.encode()))
    assert parse_ci_log(tmp_path / "job.log.gz") == parse_ci_log(text) != []
    with pytest.raises(FixError, match="absent"):
        parse_ci_log(tmp_path / "absent.log")


def test_go_shows_all_that_a_failed_test_logged_and_nothing_of_one_that_passed():
    rows = "".join(f"        row {'abcdefghij'[n % 10] * (n + 1)}\n" for n in range(60))
    found = diagnose(
        "=== RUN   TestA\n=== PAUSE TestA\n=== RUN   TestB\n    b_test.go:3: Expected: error\n"
        f"=== CONT  TestA\n    a_test.go:9:\n        --- Got:\n{rows}        --- Wanted: none\n"
        "--- PASS: TestB (0.00s)\n--- FAIL: TestA (0.00s)\nFAIL"
    )
    assert [failure.place for failure in found.failures] == ["a_test.go:9"]
    assert rows in found.excerpt and "Wanted: none" in found.excerpt
    assert "b_test.go" not in found.excerpt


def test_an_annotations_title_is_not_the_pull_requests():
    log = "::error title=Ruff (F401),file=a.py,line=1,col=8::a.py:1:8: F401 `os` is unused\n"
    assert diagnose(log).error_type != "policy"


def test_a_linker_may_give_both_a_line_and_a_section():
    said = "/usr/bin/ld: src/cart.cpp:12:(.text+0x6a): undefined reference to `tax(int)'"
    found = diagnose(github(said, "just test"))
    assert (found.error_type, found.failures[0].place) == ("build", "src/cart.cpp:12")


def test_a_lock_file_is_named_though_no_path_leads_to_it():
    said = "npm error code EUSAGE\nnpm error package.json and package-lock.json are not in sync"
    found = diagnose(github(said, "npm ci"), guess_place=True)
    assert found.failures[0].file_path == "package-lock.json"
