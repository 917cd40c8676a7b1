"""In CI the tools run as another user, who cannot read stitch's own files."""

import subprocess

import pytest

from stitch_action.autofix import autofix
from stitch_action.checks import Check
from stitch_action.diagnosis import diagnose
from stitch_action.git.folder_workspace import FolderWorkspace
from stitch_action.sandbox import open_sandbox
from tests.autofix.support import NEAT, RUFF, UGLY, UNUSED, commit, output_of
from tests.support.bare_path import bare_path

pytestmark = pytest.mark.real

MAKEFILE = "lint:\n\truff check\n\truff format --check\n"
OPAQUE = 'import subprocess, sys\n\nsys.exit(subprocess.call(["make"]))\n'


@pytest.mark.parametrize(
    "command", ["make", "python lint.py", "ruff check --fix && ruff format && git diff --exit-code"]
)
def test_fixes_in_the_sandbox(repo, command):
    commit(repo, {"a.py": UGLY, "b.py": UNUSED, "Makefile": MAKEFILE, "lint.py": OPAQUE, **RUFF})
    check = Check("lint", command, setup=(Check("install", "pip install ruff==0.4.4"),))

    with FolderWorkspace(repo.path) as workspace, open_sandbox(repo.path, in_ci=True) as runner:
        assert runner.prepare(check, {}) == ""
        start = workspace.snapshot()
        failed = runner.run(check)
        workspace.restore(start)
        fixing = autofix(workspace, runner, check, diagnose(failed.output), replayable=True)

    assert fixing.outcome and fixing.outcome.passed, failed.output
    assert (repo.read("a.py"), repo.read("b.py")) == (NEAT, "x = 1\n")


# This machine's RuboCop and all that it loads, as one gem that needs no registry.
PACK_RUBOCOP = """
require "rubocop"; require "fileutils"; require "rubygems/package"
Gem.loaded_specs.values.reject(&:default_gem?).each do |gem|
  FileUtils.cp_r(Dir[File.join(gem.full_gem_path, "{lib,config,data,exe}")], ".")
end
FileUtils.cp_r(Dir["/usr/lib/ruby/vendor_ruby/unicode"], "lib")  # where Debian keeps one of them
Gem::Package.build(Gem::Specification.new("rubocop", "1.0.99") do |gem|
  gem.summary, gem.authors, gem.files = "RuboCop", ["RuboCop"], Dir["**/*"]
  gem.bindir, gem.executables = "exe", ["rubocop"]
end, true)
"""


def test_rubocop_is_fetched_where_bundler_has_installed_nothing(repo, tmp_path, monkeypatch):
    subprocess.run(["ruby", "-e", PACK_RUBOCOP], cwd=tmp_path, check=True, capture_output=True)
    files = {"Gemfile": 'gem "rubocop"\n', "Gemfile.lock": "GEM\n  specs:\n    rubocop (1.0.99)\n"}
    commit(repo, {"a.rb": "puts( 1 )\n", **files})
    log = output_of(repo, "rubocop --only Layout a.rb")
    repo.write({"rubocop.gem": (tmp_path / "rubocop-1.0.99.gem").read_bytes()})
    monkeypatch.setenv("PATH", bare_path(tmp_path / "bin"))
    check = Check("lint", "bundle exec rubocop --only Layout", tools={"ruby": "3.1"})
    place = "~/tools/rubocop-1.0.99"
    offer = (
        f"mkdir -p {place}; mv rubocop.gem {place}/rubocop-1.0.99.gem; echo install: -l > ~/.gemrc"
    )

    with FolderWorkspace(repo.path) as workspace, open_sandbox(repo.path, in_ci=True) as runner:
        assert runner.run(check, offer).passed
        fixing = autofix(workspace, runner, check, diagnose(log), replayable=False)

    assert (fixing.tools, repo.read("a.rb")) == (("rubocop",), "puts(1)\n")
