from tests.lifecycle.conftest import (  # noqa: F401 - fixtures
    github,
    gitlab,
    isolation_or_laptop,
    make_team,
    platform,
    team,
)
