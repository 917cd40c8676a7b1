"""What the first request holds. Each project has a needle that the model must get to see."""

import json

import pytest

from stitch_action.ci_config.discovery import check_for_job
from stitch_action.config.schema import Config
from stitch_action.diagnosis import diagnose
from stitch_action.failures import Diagnosis, ErrorType, FailureInfo
from stitch_action.project_files import folder_reader
from tests.repair.projects import BROKEN, CALC, log_of, repair

PADDING = {
    "py": "def pad{0}(value):\n    return value + {0}\n\n\n",
    "js": "function pad{0}(value) {{\n  return value + {0};\n}}\n\n",
    "go": "func pad{0}(value int) int {{\n\treturn value + {0}\n}}\n\n",
    "rs": "fn pad{0}(value: i32) -> i32 {{\n    value + {0}\n}}\n\n",
    "java": "    int pad{0}(int value) {{\n        return value + {0};\n    }}\n\n",
    "cs": "    int Pad{0}(int value) => value + {0};\n\n",
    "rb": "    def pad{0}(value)\n      value + {0}\n    end\n\n",
    "php": "    function pad{0}($value) {{\n        return $value + {0};\n    }}\n\n",
}


def buried(language, code, head="", tail=""):
    above, below = (
        "".join(map(PADDING[language].format, range(start, start + 300))) for start in (0, 300)
    )
    return f"{head}{above}{code}\n\n{below}{tail}"


def first_request(repo, path, line, message="expected 5", **task):
    failure = FailureInfo(file_path=path, line_number=line, error_message=message)
    diagnosis = Diagnosis(ErrorType.LOGIC_ERROR, 0.9, (failure,), f"{path}:{line}: {message}", "f")
    return repair(repo, ["NO_CHANGE"], [], diagnosis=diagnosis, **task).requests[0]


PY = buried("py", "def total(a):\n    return _inner(a)\n\n\ndef _inner(a):\n    return NEEDLE")
JS = "function total(a) {\n  return NEEDLE;\n}"
GO = "func Total(a int) int {\n\treturn inner(a)\n}"
RS = buried("rs", "pub fn total(a: i32) -> i32 {\n    NEEDLE\n}")
METHODS = "".join(f"    def m{n}(self):\n        return {n}\n\n" for n in range(400))
# The first file is the test, and its last line but one is where it fails.
PROJECTS = {
    "python re-export": {
        "tests/test_a.py": "from shop import total as t\n\ndef test_a():\n    assert t(1)\n",
        "src/shop/__init__.py": "from .prices import *\n",
        "src/shop/prices/__init__.py": "from ..core import (\n    other,  # why\n    total,\n)\n",
        "src/shop/core.py": PY,
    },
    "python module": {
        "tests/test_a.py": "import shop.core\n\ndef test_a():\n    assert shop.core.total(1)\n",
        "shop/core.py": PY,
    },
    "python submodule": {
        "tests/test_a.py": "def test_a():\n    from shop import core\n    assert core.total(1)\n",
        "shop/__init__.py": "",
        "shop/core.py": PY,
    },
    "python fixture and inherited method": {
        "tests/test_a.py": "def test_a(cart):\n    assert cart.total()\n",
        "conftest.py": "from cart import Cart\n\n@fixture\ndef cart():\n    return Cart()\n",
        "cart.py": f"from base import Base\n\nclass Cart(Base):\n{METHODS}",
        "base.py": f"class Base:\n{METHODS}    def total(self):\n        return NEEDLE\n",
    },
    "python operator": {
        "test_a.py": "from money import Money\n\ndef test_a():\n    assert Money() + Money()\n",
        "money.py": f"class Money:\n{METHODS}    def __add__(self, o):\n        return NEEDLE\n",
    },
    "typescript barrel": {
        "t/a.ts": "import { sum } from '../src/index.js';\nit('a', () => {\n  sum(1); });\n",
        "src/index.ts": "export * from './prices';\n",
        "src/prices/index.ts": "export { total as sum } from '../core';\n",
        "src/core.ts": buried("js", f"export {JS}"),
    },
    "typescript alias and default": {
        "a.tsx": "import t from '@/lib/core';\nsuite('d', () => {\n it('a', () => t(1)) })\n",
        "src/lib/core.ts": buried("js", JS, tail="export default total;\n"),
    },
    "a workspace's package in a folder of another name": {
        "web/a.test.ts": "import { pay } from './pay';\nit('a', () => {\n  pay(1); });\n",
        "web/pay.ts": "import { total } from '@shop/prices';\nexport const pay = a => total(a);\n",
        "libs/core/package.json": '{"name": "@shop/prices"}',
        "libs/core/src/index.ts": buried("js", f"export {JS}"),
    },
    "commonjs": {
        "test/a.js": "const shop = require('..');\ntest('a', () => {\n  shop.total(1); });\n",
        "index.js": "module.exports = require('./lib/core');\n",
        "lib/core.js": buried("js", JS, tail="module.exports = { total };\n"),
    },
    "go": {
        "a_test.go": 'package a\nimport "x.org/m/shop"\nfunc TestA(t *T) {\n\tshop.Total(1) }\n',
        "go.mod": "module x.org/m\n",
        "shop/total.go": buried("go", GO, "package shop\n"),
        "shop/inner.go": buried(
            "go", "func inner(a int) int {\n\treturn NEEDLE\n}", "package shop\n"
        ),
    },
    "go method": {
        "a_test.go": "package a\nfunc TestA(t *T) {\n\tCart{}.Total() }\n",
        "cart.go": "package a\ntype Cart struct{}\n",
        "sum.go": buried("go", "func (c Cart) Total() int {\n\treturn NEEDLE\n}", "package a\n"),
    },
    "rust integration test": {
        "tests/a.rs": "use shop::{other, total};\n#[test]\nfn a() {\n    assert!(total(1)); }\n",
        "Cargo.toml": "",
        "src/lib.rs": "mod prices;\npub use prices::{self, core::total};\n",
        "src/prices/mod.rs": "pub mod core;\n",
        "src/prices/core.rs": RS,
    },
    "rust unit test": {
        "src/lib.rs": "mod sums;\nmod tests {\n  use super::*;\n  fn a() { sums::total(1); } }\n",
        "Cargo.toml": "",
        "src/sums.rs": RS,
    },
    "java": {
        "test/CartTest.java": "class CartTest {\n  void a() {\n    new Cart().total(); }}\n",
        "main/Cart.java": buried(
            "java",
            "    public int total() {\n        return NEEDLE;\n    }",
            "class Cart {\n",
            "}\n",
        ),
    },
    "java import, set-up and inherited method": {
        "test/CartTest.java": "import shop.Cart;\nclass CartTest {\n  @BeforeEach\n"
        "  void init() {\n    it = new Cart();\n  }\n  @Test\n  void a() {\n    it.total(); }}\n",
        "test/other/Cart.java": "class Cart {}\n",
        "main/shop/Cart.java": "public class Cart extends Base {\n  int size;\n}\n",
        "main/shop/Base.java": buried(
            "java", "int total() { return NEEDLE; }", "class Base {", "}"
        ),
    },
    "java static import": {
        "test/A.java": "import static shop.Sums.*;\nclass A {\n  void a() {\n    total(1); }}\n",
        "main/shop/Sums.java": buried(
            "java", "int total() { return NEEDLE; }", "class Sums {", "}"
        ),
    },
    "csharp field and constructor": {
        "Shop.Tests/A.cs": "using Shop;\nclass A {\n  Cart _cart = new();\n  [Fact]\n"
        "  void Adds() {\n    _cart.Count(); }}\n",
        "Shop/Cart.cs": buried(
            "cs", "Cart() { n = NEEDLE; }", "namespace Shop;\nclass Cart {", "}"
        ),
    },
    "csharp extension method": {
        "Shop.Tests/A.cs": "class A {\n  [Fact]\n  void Adds() {\n    new Cart().Total(); }}\n",
        "Shop/Cart.cs": "class Cart {}\n",
        "Shop/Sums.cs": buried(
            "cs", "static int Total(this Cart c) => NEEDLE;", "static class Sums {\n", "}"
        ),
    },
    "ruby described class": {
        "spec/a_spec.rb": "describe Shop::PriceList do\n  let(:list) { described_class.new }\n"
        "  it 'a' do\n    expect(list.free?).to be(true) end end\n",
        "lib/shop/price_list.rb": buried(
            "rb", "def free? = NEEDLE", "module Shop\n  class PriceList\n", "  end\nend\n"
        ),
    },
    "ruby require": {
        "test/a_test.rb": "require_relative 'helper'\ndef test_a\n  assert total(1) end\n",
        "test/helper.rb": "require 'shop/sums'\n",
        "lib/shop/sums.rb": buried("rb", "def total(a) = NEEDLE"),
    },
    "php alias and trait": {
        "tests/ATest.php": "<?php\nuse App\\{Shop\\Cart as C};\nclass ATest {\n"
        "  function testA() {\n    (new C())->total(); }}\n",
        "src/Shop/Cart.php": "<?php\nclass Cart {\n  use Sums;\n  public $size;\n}\n",
        "src/Shop/Sums.php": buried(
            "php", "function total() { return NEEDLE; }", "<?php\ntrait Sums {\n", "}\n"
        ),
    },
}


@pytest.mark.parametrize("name", PROJECTS)
def test_the_code_under_test_is_found_and_the_request_stays_small(repo, name):
    repo.commit(PROJECTS[name])
    path, test = next(iter(PROJECTS[name].items()))
    request = first_request(repo, path, test.count("\n"))
    assert "NEEDLE" in request.prompt
    assert len(json.dumps(request)) < 8000


def test_a_real_pytest_failure_in_a_big_file_needs_under_8000_bytes(repo):
    test = "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n"
    calls = CALC + "".join(f"    pad{number}(a)\n" for number in range(100))
    repo.commit({"calc.py": buried("py", calls), "test_calc.py": test})
    request = repair(repo, ["NO_CHANGE"], ["python -m pytest"]).requests[0]
    assert "return a - b" in request.prompt
    assert len(json.dumps(request)) < 8000


@pytest.mark.parametrize(
    "files",
    [
        {"core.py": buried("py", "def sum_totals(a):\n    return NEEDLE")},
        {"core.py": "", "moved.py": buried("py", "def sum_total(a):\n    return NEEDLE")},
    ],
    ids=["renamed", "moved"],
)
def test_it_shows_where_a_missing_name_went(repo, files):
    repo.commit(files | {"user.py": "from core import sum_total\n"})
    request = first_request(repo, "user.py", 1, "cannot import name 'sum_total' from 'core'")
    assert "NEEDLE" in request.prompt


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        (
            "A.java",
            "class A {\n int sumTotals() { return NEEDLE; }\n}",
            "symbol: method sumTotal()",
        ),
        ("A.cs", "class A {\n int SumTotals() => NEEDLE;\n}", "no definition for 'SumTotal'"),
        ("a.rb", "class A\n def sum_totals = NEEDLE\nend", "undefined method 'sum_total' for"),
        (
            "A.php",
            "<?php class A {\n function sumTotals() { NEEDLE; }\n}",
            "Call to undefined method Shop\\A::sumTotal()",
        ),
    ],
)
def test_it_shows_the_new_name_of_a_method_in_a_large_class(repo, path, text, message):
    language = path.partition(".")[2]
    head, method, end = text.split("\n")
    user = "<?php new A();\n" if language == "php" else "A.total();\n"
    repo.commit({path: buried(language, method, f"{head}\n", end), f"user.{language}": user})
    assert "NEEDLE" in first_request(repo, f"user.{language}", 1, message).prompt


def test_the_suspect_is_the_uncommitted_work_else_the_last_commit(repo):
    first = repo.commit(BROKEN | {"limits.cfg": "most = 1\n"})
    second = repo.commit({"limits.cfg": "most = 2\n"})
    repo.commit({"limits.cfg": "most = 3\n"})
    assert "-most = 2\n+most = 3" in first_request(repo, "calc.py", 2).prompt
    repo.write({"limits.cfg": "most = 4\n"})
    assert "-most = 3\n+most = 4" in first_request(repo, "calc.py", 2).prompt
    assert (
        "-most = 1\n+most = 2" in first_request(repo, "calc.py", 2, suspect=(first, second)).prompt
    )


def test_conventions_hints_and_intent_are_carried(repo):
    repo.commit({".stitch.yml": "conventions: [Use British spelling.]\nlinter: flake8\n"})
    repo.stitch("init")
    repo.stitch("start", "Refunds", "are", "negative")
    repo.commit(BROKEN)
    repo.stitch("link", "--commit", "HEAD")
    repo.commit()
    prompt = first_request(repo, "test_calc.py", 8).prompt
    for expected in ("Use British spelling.", "linter flake8", "Refunds are negative"):
        assert expected in prompt


def test_a_go_test_is_found_when_the_log_names_only_its_helper(repo):
    helper = "package a\n\nfunc check(t *T) {\n\tt.Error()\n}\n"
    test = "package a\n\nfunc TestTotal(t *T) {\n\tcheck(t, NEEDLE)\n}\n"
    repo.commit({"common_test.go": helper, "total_test.go": test})
    failure = FailureInfo("TestTotal", "common_test.go", 4, error_message="expected 5")
    diagnosis = Diagnosis(ErrorType.LOGIC_ERROR, 0.9, (failure,), "--- FAIL: TestTotal", "f")
    assert "NEEDLE" in repair(repo, ["NO_CHANGE"], [], diagnosis=diagnosis).requests[0].prompt


def test_one_syntax_error_behind_many_tests_is_a_small_request(repo):
    tests = {
        f"test_{n}.py": "import calc\n\n\ndef test_it():\n    assert calc\n" for n in range(12)
    }
    repo.commit({**tests, "calc.py": buried("py", "def add(a, b)\n    return a + b")})
    (request,) = repair(repo, ["NO_CHANGE"], ["pytest"]).requests
    assert "def add(a, b)\n" in request.prompt
    assert "site-packages" not in request.prompt
    assert len(json.dumps(request)) < 8000


def request_for(repo, kind, *places, message="expected 5", rule=""):
    failures = tuple(FailureInfo("", path, line, rule, message) for path, line in places)
    diagnosis = Diagnosis(kind, 0.9, failures, message, "f")
    return repair(repo, ["NO_CHANGE"], [], diagnosis=diagnosis).requests[0].last_message


def test_a_type_error_gets_the_files_imports_and_little_else(repo):
    imports = "".join(f"import module{number}\n" for number in range(40))
    body = "".join(f"    step{number} = pad{number}(a)\n" for number in range(200))
    repo.commit({"a.py": buried("py", f"def total(a):\n{body}    return NEEDLE", imports)})
    line = repo.read("a.py").split("\n").index("    return NEEDLE") + 1
    prompt = request_for(repo, ErrorType.COMPLEX_TYPE, ("a.py", line))
    assert (imports in prompt, "NEEDLE" in prompt, "def pad" in prompt) == (True, True, False)


def test_a_changed_signature_gets_every_caller_and_no_docs(repo):
    call = "from core import total\n\n\ndef use():\n    return total(\n        {}\n    )\n"
    users = {f"use{number}.py": call.format(f"'case {number}'") for number in range(30)}
    docs = {"README.md": "total(1)\n" * 200}
    repo.commit({"core.py": "def total(a):\n    return a\n", **users, **docs})
    repo.commit({"core.py": "def total(a, tax):\n    return a\n", "README.md": "total(2)\n" * 200})
    message = "total() missing 1 required positional argument: 'tax'"
    prompt = request_for(repo, ErrorType.LOGIC_ERROR, ("use0.py", 5), message=message)
    assert all(f"'case {number}'" in prompt for number in range(30))
    assert "README" not in prompt


def test_a_helper_that_just_changed_comes_with_its_other_uses(repo):
    other = "from calc import add\n\n\ndef bill():\n    return add(NEEDLE, 1)\n"
    repo.commit(BROKEN | {"calc.py": CALC.replace("-", "+"), "bill.py": other})
    repo.commit({"calc.py": CALC})
    assert "bill.py:5:     return add(NEEDLE, 1)" in first_request(repo, "test_calc.py", 8).prompt


def test_changed_code_is_shown_though_no_name_leads_to_it(repo):
    hook = "def hook(a):\n    first = NEEDLE\n" + "    a += 1\n" * 5 + "    return a + {}"
    repo.commit(BROKEN | {"plugin.py": buried("py", hook.format(1))})
    repo.commit({"plugin.py": buried("py", hook.format(2))})
    assert "NEEDLE" in first_request(repo, "test_calc.py", 8).prompt


def test_a_long_test_helper_does_not_crowd_out_a_small_change(repo):
    steps = "".join(f"    step_number_{n} = str(value) + '{n}'\n" for n in range(100))
    helpers = f"def tidy(value):\n{steps}\n\ndef plain(value):\n{steps}\n\n"
    test = f"{helpers}def test_all():\n    assert tidy(plain(1))\n"
    repo.commit({"test_a.py": test, "other.py": "def f():\n    NEEDLE = 1\n    return 2\n"})
    repo.write({"other.py": "def f():\n    return 2\n"})
    assert "-    NEEDLE" in first_request(repo, "test_a.py", test.count("\n")).prompt


def test_a_function_that_is_called_where_it_stands_is_shown(repo):
    repo.commit({"a.js": "(function () {\n  NEEDLE();\n})();\n(() => 1)();\n"})
    assert "NEEDLE" in first_request(repo, "a.js", 2).prompt


def test_long_lines_come_alone(repo):
    long = "    return add(" + "1 + " * 40 + "NEEDLE, 2)"
    repo.commit({"a.py": f"from calc import add\n\n\ndef total():\n{long}\n", "calc.py": CALC})
    prompt = request_for(repo, ErrorType.LINT, ("a.py", 5), message="Line too long", rule="E501")
    assert f"(lines 5-5)\n{long}\n</" in prompt
    assert ("import" in prompt, "def " in prompt) == (False, False)


def test_a_describe_block_does_not_pass_for_the_function_that_it_names(repo):
    test = 'import { total } from "./a";\n\ndescribe("total", () => {\n  it("adds", () => {\n'
    repo.commit({"a.test.js": f"{test}    total(1);\n  }});\n}});\n", "a.js": buried("js", JS)})
    assert "NEEDLE" in first_request(repo, "a.test.js", 5).prompt


@pytest.mark.parametrize(
    ("path", "test", "log"),
    [
        (
            "a_test.go",
            buried("go", "func ExampleTotal() {\n\t// Output: NEEDLE\n}", "package a\n\n"),
            "--- FAIL: ExampleTotal (0.00s)\ngot:\n1\nwant:\n2\nFAIL\n",
        ),
        (
            "tests/cli.rs",
            buried("rs", "#[test]\nfn prints_total() {\n    run(NEEDLE);\n}"),
            "failures:\n---- cli::prints_total stdout ----\nthread 'main' panicked at "
            "/rustc/5980/library/core/src/ops/function.rs:250:5:\nUnexpected failure.\n",
        ),
    ],
    ids=["go", "rust"],
)
def test_a_test_is_found_by_its_name_where_the_log_gives_no_file(repo, path, test, log):
    repo.commit({path: test})
    assert "NEEDLE" in repair(repo, ["NO_CHANGE"], [], diagnosis=diagnose(log)).requests[0].prompt


@pytest.mark.parametrize(
    "row",
    [
        '\t\t{{\n\t\t\twant: {want},\n\t\t\tname: "{name}",\n\t\t}},\n',
        '\t\t"{name}": {{\n\t\t\twant: {want},\n\t\t}},\n',
        '\t\t{{"{name}", {want}}},\n',
    ],
    ids=["struct", "map", "line"],
)
def test_of_a_table_of_cases_the_row_that_fails_is_shown(repo, row):
    rows = "".join(row.format(name=f"case {n}", want=f"value{n}_") for n in range(400))
    body = f"\tcases := all{{\n{rows}\t}}\n\tt.Fail()\n"
    test = f"package a\n\nfunc TestSum(t *testing.T) {{\n{body}}}\n"
    repo.commit({"a_test.go": test})
    line = test.count("\n") - 1
    log = f"--- FAIL: TestSum/case_120 (0.00s)\n    a_test.go:{line}: wrong\nFAIL\n"
    prompt = repair(repo, ["NO_CHANGE"], [], diagnosis=diagnose(log)).requests[0].prompt
    assert [n for n in range(1, 300) if f"value{n}_" in prompt] == [120]


def test_the_row_that_holds_a_failed_expectation_is_shown(repo):
    rows = "".join(f'    ("in {n}", "out {n}"),\n' for n in range(400))
    test = f"CASES = [\n{rows}]\n\n\ndef test_all():\n    assert all(map(holds, cases()))\n"
    repo.commit({"test_a.py": test, "a.py": "def f():\n    return 1\n"})
    repo.write({"a.py": "def f():\n    return 2\n"})
    log = "FAILED test_a.py::test_all - assert 'OUT 120' == 'out 120'\n1 failed in 0.1s\n"
    prompt = repair(repo, ["NO_CHANGE"], [], diagnosis=diagnose(log)).requests[0].prompt
    assert [n for n in range(5, 400) if f'"in {n}"' in prompt] == [118, 119, 120, 121, 122]


def test_every_test_that_a_small_change_fails_is_shown(repo):
    steps = "".join(f"    step_number_{n} = 'some more of the set-up'\n" for n in range(12))
    tests = "".join(f"def test_{n}():\n{steps}    assert f() == 'old {n}'\n" for n in range(14))
    repo.commit({"test_a.py": f"from a import f\n{tests}", "a.py": "def f():\n    return 1\n"})
    repo.write({"a.py": "def f():\n    return 2\n"})
    failures = tuple(
        FailureInfo(f"test_a.py::test_{n}", "test_a.py", 15 + 14 * n) for n in range(14)
    )
    diagnosis = Diagnosis(ErrorType.LOGIC_ERROR, 0.9, failures, "14 failed", "f")
    prompt = repair(repo, ["NO_CHANGE"], [], diagnosis=diagnosis).requests[0].prompt
    assert all(f"'old {n}'" in prompt for n in range(14))


@pytest.mark.parametrize(("failing", "is_whole"), [([0], False), ([0, 1], True)])
def test_a_short_test_file_is_shown_whole_once_several_of_its_tests_fail(repo, failing, is_whole):
    tests = "".join(f"def test_{n}():\n    assert f() == 'old {n}'\n" for n in range(60))
    repo.commit({"test_a.py": f"from a import f\n{tests}", "a.py": "def f():\n    return 1\n"})
    repo.write({"a.py": "def f():\n    return 2\n"})
    failures = tuple(FailureInfo(f"test_a.py::test_{n}", "test_a.py", 3 + 2 * n) for n in failing)
    diagnosis = Diagnosis(ErrorType.LOGIC_ERROR, 0.9, failures, "failed", "f")
    prompt = repair(repo, ["NO_CHANGE"], [], diagnosis=diagnosis).requests[0].prompt
    assert ("'old 59'" in prompt) == is_whole


def test_each_use_of_a_renamed_name_comes_with_the_lines_around_it(repo):
    use = "def other():\n    near = 'NEEDLE'\n    return a.old_total()\n"
    files = {"a.py": "def old_total():\n    return 1\n", "b.py": buried("py", use, "import a\n")}
    repo.commit(files | {"test_a.py": "import a\n\n\ndef test_a():\n    assert a.old_total()\n"})
    repo.write({"a.py": "def new_total():\n    return 1\n"})
    message = "AttributeError: module 'a' has no attribute 'old_total'"
    assert "NEEDLE" in first_request(repo, "test_a.py", 5, message).prompt


def test_only_the_runners_folder_is_left_out_of_the_log(repo):
    repo.commit({"src/a.c": "int a = b;\n"})
    others = "/usr/local/node_modules/tool/src/a.c:3 or '/given/src/a.c'"
    log = f"/builds/acme/shop/src/a.c:1:9: error: 'b' undeclared, unlike in {others}\n"
    prompt = repair(repo, ["NO_CHANGE"], [], diagnosis=diagnose(log)).requests[0].prompt
    assert f"\nsrc/a.c:1:9: error: 'b' undeclared, unlike in {others}" in prompt


def test_benchmarks_and_stubs_are_not_taken_for_the_code_under_test(repo):
    code = "def parse_delimiter(row):\n    return {}\n"
    files = dict.fromkeys(("benchmarks/table.py", "table.pyi"), code.format("BESIDE_THE_POINT"))
    repo.commit(files | {"com/example/table.py": code.format("NEEDLE")})
    repo.commit({"test_table.py": "def run(case):\n    assert case.holds()\n"})
    log = "FAILED test_table.py::test_delimiter_row_001 - AssertionError\n1 failed in 0.1s\n"
    prompt = repair(repo, ["NO_CHANGE"], [], diagnosis=diagnose(log)).requests[0].prompt
    assert ("NEEDLE" in prompt, "BESIDE_THE_POINT" in prompt) == (True, False)


def test_passing_tests_are_left_out_of_the_log(repo):
    repo.commit({"a_test.go": "package a\n\nfunc TestSum(t *testing.T) {\n\tt.Fail()\n}\n"})
    passing = "=== RUN   TestOther\n--- PASS: TestOther (0.00s)\n"
    log = f"{passing}=== RUN   TestSum\n    a_test.go:4: got 1\n--- FAIL: TestSum (0.00s)\nFAIL\n"
    prompt = repair(repo, ["NO_CHANGE"], [], diagnosis=diagnose(log)).requests[0].prompt
    assert "got 1" in prompt
    assert "TestOther" not in prompt


def test_source_that_only_shares_words_with_a_fixtures_test_is_shown(repo):
    others = "".join(map(PADDING["py"].format, range(150)))
    repo.commit({"table.py": f"{others}def parse_delimiter(row):\n    return NEEDLE\n"})
    repo.commit({"test_table.py": "def run(case):\n    assert case.holds()\n"})
    log = "FAILED test_table.py::test_delimiter_row_001 - AssertionError\n1 failed in 0.1s\n"
    assert "NEEDLE" in repair(repo, ["NO_CHANGE"], [], diagnosis=diagnose(log)).requests[0].prompt


def test_what_the_best_match_calls_comes_before_declarations_that_share_its_words(repo):
    fields = "".join(f"  exportName{n}: string;\n" for n in range(40))
    types = "".join(f"export interface ExportNames{n} {{\n{fields}}}\n" for n in range(12))
    steps = "".join(f"  text = text.replace('{n}', '');\n" for n in range(20))
    code = (
        f"{types}export function findExportNames(code) {{\n  return scan(code);\n}}\n"
        f"function scan(text) {{\n{steps}  return NEEDLE;\n}}\n"
    )
    repo.commit({"exports.ts": code})
    repo.commit({"exports.test.ts": "it('finds export names', () => {\n  run(cases);\n});\n"})
    failure = FailureInfo("finds export names", "exports.test.ts", 2)
    diagnosis = Diagnosis(ErrorType.LOGIC_ERROR, 0.9, (failure,), "1 failed", "f")
    assert "NEEDLE" in repair(repo, ["NO_CHANGE"], [], diagnosis=diagnosis).requests[0].prompt


def test_a_test_that_calls_a_missing_method_gets_the_types_other_methods(repo):
    method = "type Patch []int\n\nfunc (p *Patch) add(n int) {\n\tgrow(p, NEEDLE)\n}"
    repo.commit({"operation.go": buried("go", method, "package a\n\n")})
    test = "package a\n\nfunc TestPut(t *testing.T) {\n\tp := new(Patch)\n\tp.insert(6)\n}\n"
    repo.commit({"operation_test.go": test})
    log = "./operation_test.go:5:4: p.insert undefined (type *Patch has no field or method insert)"
    assert "NEEDLE" in repair(repo, ["NO_CHANGE"], [], diagnosis=diagnose(log)).requests[0].prompt


def test_after_a_dependency_update_the_source_comes_before_the_rest_of_the_tests(repo):
    steps = "".join(f"    name = name.replace('number {n}', '')\n" for n in range(100))
    case = "def test_{0}():\n" + "    assert tidy('one more name') == 'the same'\n" * 12
    tests = "from names import tidy\n" + "".join(map(case.format, range(14)))
    code = f"def tidy(name):\n{steps}    return NEEDLE\n"
    repo.commit({"names.py": code, "test_a.py": tests, "requirements.txt": "regex==1\n"})
    repo.commit({"requirements.txt": "regex==2\n"})
    failures = tuple(FailureInfo(f"test_{n}", "test_a.py", 3 + 13 * n) for n in range(14))
    diagnosis = Diagnosis(ErrorType.LOGIC_ERROR, 0.9, failures, "14 failed", "f")
    assert "NEEDLE" in repair(repo, ["NO_CHANGE"], [], diagnosis=diagnosis).requests[0].prompt


def test_a_long_function_that_fits_is_shown_whole(repo):
    steps = "".join(f"    step{n} = row[{n}]\n" for n in range(130))
    repo.commit({"table.py": f"def parse_delimiter(row):\n{steps}"})
    repo.commit({"test_table.py": "def run(case):\n    assert case.holds()\n"})
    log = "FAILED test_table.py::test_delimiter_row_001 - AssertionError\n1 failed in 0.1s\n"
    assert steps in repair(repo, ["NO_CHANGE"], [], diagnosis=diagnose(log)).requests[0].prompt


def test_a_function_with_a_type_error_is_shown_whole_where_there_is_room(repo):
    steps = "".join(f"    step{n} = row[{n}]\n" for n in range(70))
    repo.commit({"a.py": f"def total(row):\n{steps}    return step0\n"})
    assert steps in request_for(repo, ErrorType.COMPLEX_TYPE, ("a.py", 72))


def test_the_whole_row_of_a_case_that_the_log_names_is_shown(repo):
    row = (
        "  {{\n    input: '//host{0}',\n    out: {{\n{1}      host: 'value{0}_',\n    }},\n  }},\n"
    )
    rows = "".join(row.format(n, "      port: 80,\n" * 6) for n in range(100))
    test = f"const all = [\n{rows}];\nfor (const t of cases()) test(t.input, () => check(t));\n"
    repo.commit({"a.test.js": test, "a.js": "export const a = 1;\n"})
    repo.write({"a.js": "export const a = 2;\n"})
    failure = FailureInfo("a.test.js > //host4", "a.test.js", test.count("\n"))
    diagnosis = Diagnosis(ErrorType.LOGIC_ERROR, 0.9, (failure,), "1 failed", "f")
    prompt = repair(repo, ["NO_CHANGE"], [], diagnosis=diagnosis).requests[0].prompt
    assert [n for n in range(99) if f"value{n}_" in prompt] == [4]


@pytest.mark.parametrize(
    "test", ["a.test.js > sums > adds number 4", "TestAll/adds_number_4", "test_all[adds number 4]"]
)
@pytest.mark.parametrize(
    ("path", "row"),
    [
        (
            "test-suite/all.test.json",
            '{{\n  "name": "adds number {0}",\n{1}  "out": "value{0}_"\n}},\n',
        ),
        ("tests/cases.yml", "- name: adds number {0}\n{1}  out: value{0}_\n"),
    ],
)
def test_a_case_is_found_in_a_data_file_by_its_title(repo, test, path, row):
    rows = "".join(row.format(n, '  "more": 1,\n' * 6) for n in range(100))
    repo.commit({path: rows, "a.test.js": "runAll();\n", "a.js": "export const a = 1;\n"})
    repo.write({"a.js": "export const a = 2;\n"})
    failure = FailureInfo(test, "a.test.js", 1)
    diagnosis = Diagnosis(ErrorType.LOGIC_ERROR, 0.9, (failure,), "1 failed", "f")
    prompt = repair(repo, ["NO_CHANGE"], [], diagnosis=diagnosis).requests[0].prompt
    assert [n for n in range(4, 99) if f"value{n}_" in prompt] == [4]


def test_a_long_test_that_fails_at_no_line_is_shown_whole(repo):
    output = "".join(f"\t// row {n} of the expected output\n" for n in range(130))
    example = f"package a\n\nfunc ExampleSum() {{\n\tSum()\n\n\t// Output:\n{output}}}\n"
    repo.commit({"a_test.go": example, "a.go": "package a\n\nfunc Sum() {}\n"})
    repo.write({"a.go": "package a\n\nfunc Sum() { print(1) }\n"})
    got = "".join(f"line {n} of what the example printed\n" for n in range(40))
    log = f"--- FAIL: ExampleSum (0.00s)\ngot:\n{got}want:\nrow 0\nFAIL\n"
    prompt = repair(repo, ["NO_CHANGE"], [], diagnosis=diagnose(log)).requests[0].prompt
    assert "// row 80 of" in prompt


@pytest.mark.parametrize("check", ["python -m pytest", "python -m unittest"])
def test_frames_in_libraries_are_left_out_of_the_log(repo, check):
    test = (
        "import re, unittest\n\n\nclass TestIt(unittest.TestCase):\n"
        "    def test_it(self):\n        re.compile('[z-a]')\n"
    )
    repo.commit({"test_a.py": test})
    prompt = repair(repo, ["NO_CHANGE"], [check]).requests[0].prompt
    assert ("bad character range" in prompt, "_compiler.compile" in prompt) == (True, False)


def test_of_the_code_that_a_report_quotes_only_the_marked_line_stays(repo):
    repo.commit({"a.test.ts": "it('adds', () => {\n  expect(add()).toBe(table);\n});\n"})
    log = (
        " FAIL  a.test.ts > adds\nAssertionError: expected '1' to be '2'\n\n  1 | 2\n\n"
        " \u276f a.test.ts:2:17\n      1| it('adds', () => {\n"
        "      2|   expect(add()).toBe(table);\n       |                 ^\n      3| });\n"
    )
    prompt = repair(repo, ["NO_CHANGE"], [], diagnosis=diagnose(log)).requests[0].prompt
    kept = [part in prompt for part in ("  1 | 2\n", "1| it(", "2|   expect(", "3| });")]
    assert kept == [True, False, True, False]


def test_a_fixture_that_expects_what_the_change_removed_is_shown(repo):
    code = "rb = 1\nTAG = '<ruby>{}'\n"
    files = {"ruby.py": code.format("<rb>"), "tests/fixtures/ruby.txt": "<ruby><rb>NEEDLE\n"}
    repo.commit(files | {"tests/test_all.py": "def test_all():\n    assert run_fixtures()\n"})
    repo.write({"ruby.py": code.format("")})
    assert "NEEDLE" in first_request(repo, "tests/test_all.py", 2).prompt


def test_of_a_long_function_the_part_that_the_test_is_about_is_shown(repo):
    above, below = (
        "".join(f"    step{n} = row[{n}]\n" for n in range(s, s + 200)) for s in (0, 200)
    )
    needle = "    if escaped_delimiter(row):\n        return NEEDLE\n"
    repo.commit({"table.py": f"def parse(row):\n{above}{needle}{below}"})
    test = "from table import parse\n\n\ndef test_escaped_delimiter():\n    assert parse('a')\n"
    repo.commit({"test_table.py": test})
    log = "FAILED test_table.py::test_escaped_delimiter - AssertionError\n1 failed in 0.1s\n"
    prompt = repair(repo, ["NO_CHANGE"], [], diagnosis=diagnose(log)).requests[0].prompt
    assert ("NEEDLE" in prompt, "step100 " in prompt, "step300 " in prompt) == (True, False, False)


def test_where_only_tests_changed_the_first_report_stands_for_the_others(repo):
    repo.commit({"calc.py": CALC})
    case = "\n\ndef test_add_{0}():\n    assert add({0}, 3) == {1}, 'sum number {0}'\n"
    tests = "".join(case.format(number, number + 3) for number in range(12))
    repo.commit({"test_calc.py": f"from calc import add\n{tests}"})
    prompt = repair(repo, ["NO_CHANGE"], ["python -m pytest"]).requests[0].prompt
    assert ("where -3 = add(0, 3)" in prompt, "where 8 = add(11, 3)" in prompt) == (True, False)
    assert ("These fail too" in prompt, "return a - b" in prompt) == (True, True)


def test_the_failed_step_is_quoted_without_the_steps_that_are_repeated_before_it(repo):
    repo.commit(BROKEN)
    steps = [{"run": "sh prepare.sh"}, {"name": "Test", "run": "python -m unittest"}]
    repo.commit({"ci.yml": json.dumps({"jobs": {"ci": {"steps": steps}}})})
    read = folder_reader(repo.path)
    check = check_for_job(read, Config(), "github", "ci.yml", "ci", "Test", whole_job=True)
    done = repair(repo, ["NO_CHANGE"], [check], diagnosis=log_of(repo), runner=None)
    prompt = done.requests[0].prompt
    assert "prepare.sh" in check.run
    assert ("python -m unittest" in prompt, "prepare.sh" in prompt) == (True, False)
