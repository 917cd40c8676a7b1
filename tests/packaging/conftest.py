import pytest

from tests.lifecycle.conftest import make_team, rust_without_rustup  # noqa: F401
from tests.lifecycle.team import LINT, UNUSED_IMPORT


@pytest.fixture
def failed_lint(make_team):  # noqa: F811
    """A team whose branch `feature` has just failed its lint job."""

    def fail(platform, config=None, **options):
        team = make_team(platform, **options).start({"lint": LINT}, config=config)
        team.forge.push(UNUSED_IMPORT, "feature")
        return team

    return fail
