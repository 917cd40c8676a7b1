"""The manual's links lead somewhere, and it names everything that users rely on."""

import re
from dataclasses import fields
from pathlib import Path

import pytest

from stitch_action.failures import Diagnosis, ErrorType, FailureInfo
from stitch_action.results import Escalation, FixResult, Usage

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def names_in(page):
    spans = re.findall(r"`([^`\n]+)`", (ROOT / "docs" / page).read_text())
    return set(re.findall(r"[\w-]+", " ".join(spans)))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    for link in re.findall(r'(?:\]\(|src=")(?!https:)([^)"]+)', page.read_text()):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_reference_names_every_key_of_a_result():
    keys = {f.name for kind in (FixResult, Usage, Diagnosis, FailureInfo) for f in fields(kind)}
    assert {*keys, *ErrorType} - names_in("reference.md") == set()


def test_every_escalation_code_is_explained():
    assert set(Escalation) - names_in("why.md") == set()
