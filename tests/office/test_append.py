"""Joining Word files, and answering comments."""

import io
import re

import docx
import pytest

from buddy.office.errors import DocumentError
from buddy.office.ooxml.active_content import active_content
from tests.office.edited_files import edited, op, parts, picture
from tests.office.long_files import change, field, made
from tests.office.prose_files import para, read, word, word_parts, zipped

pytestmark = pytest.mark.usefixtures("no_libreoffice")


def chapter(number):
    text = f"## Part {number}\n\n1. First {number}\n2. Second {number}\n\n![Seal](a.png)\n\nSee that.\n"
    return change(
        made(text, **{"a.png": picture(40 + number)}),
        op("footnote", on="First", text=f"Note {number}"),
        op("comment", on="Second", text=f"Ask {number}"),
        op("reply", comment=1, text=f"Answer {number}", resolve=True),
        op("caption", picture=1, text=f"Seal {number}"),
        op("cross_reference", on="that", to=f". Seal {number}"),
    )


def pages(data):
    sections = docx.Document(io.BytesIO(data)).sections
    return [(one.page_width > one.page_height, one.header.paragraphs[0].text) for one in sections]


def test_five_files_are_joined_with_all_that_they_hold():
    files = {f"part{number}": chapter(number) for number in range(2, 6)}
    data = edited("docx", chapter(1), *(op("append", path=name) for name in files), **files).data
    text = read(data)
    for number in range(1, 6):
        assert picture(40 + number) in parts(data).values()
        assert re.search(rf"1\.\s+First\[\^{number}\] {number}", text) and f"[^{number}]: Note {number}" in text
        assert f"in reply to comment{2 * number - 1}, resolved) Answer {number}" in text
        assert f"Figure {number}. Seal {number}" in text and f"See Figure {number}." in text
    assert len(pages(data)) == 1


@pytest.fixture(scope="module")
def ours():
    return change(made("One.\n\nTwo.\n"), op("header", text="Ours"))


@pytest.fixture(scope="module")
def wide():
    looks = op("page", orientation="landscape"), op("style", name="Heading 2", color="#C00000")
    return change(made("## Annex\n"), *looks)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [(False, "Ours"), (True, "")]),
        ({"after": "One."}, [(False, "Ours"), (True, ""), (False, "Ours")]),
        ({"before": "One."}, [(True, ""), (False, "Ours")]),
        ({"own_look": False}, [(False, "Ours"), (True, "Ours")]),
    ],
)
def test_each_file_keeps_its_pages_and_styles(ours, wide, settings, expected):
    data = change(ours, op("append", path="wide", **settings), wide=wide)
    assert pages(data) == expected
    [heading] = [one for one in docx.Document(io.BytesIO(data)).paragraphs if one.text == "Annex"]
    assert (str(heading.style.font.color.rgb) == "C00000") == settings.get("own_look", True) and "## Annex" in read(
        data
    )


@pytest.mark.parametrize("settings", [{}, {"after": "One.", "own_look": False}])
def test_a_tracked_file_can_be_rejected(ours, wide, settings):
    tracked = edited("docx", ours, op("append", path="wide", track=True, **settings), wide=wide, validate=not settings)
    rejected = change(tracked.data, op("reject"))
    assert read(rejected) == read(ours) and pages(rejected) == pages(ours)


def test_a_files_own_contents_go_on_listing_only_that_file():
    other = change(made("## Inner\n\n## Other\n"), op("toc"))
    assert read(change(made("## Outer\n"), op("append", path="other"), other=other)).count("Outer") == 1


def test_nothing_that_runs_comes_along(ours):
    embedded = '<w:r><w:object><x:OLEObject r:id="oleObject"/></w:object></w:r>'
    other = zipped(word_parts(para(field("DDEAUTO cmd", "Total"), embedded), oleObject="program"))
    result = edited("docx", ours, op("append", path="other"), other=other, validate=False)
    assert not list(active_content(result.data, fetching=True)) and "Total" in read(result.data)
    assert "embedded objects" in result.summary and "fields that fetch files" in result.summary


@pytest.mark.parametrize(("other", "problem"), [(b"%PDF", "no .docx"), (b"PK12", "damaged"), (word(""), "empty")])
def test_a_file_that_cannot_be_joined_is_named(ours, other, problem):
    with pytest.raises(DocumentError, match=f"other.*{problem}"):
        change(ours, op("append", path="other"), other=other)


def test_a_thread_is_resolved_and_opened_again(ours):
    data = change(ours, op("comment", on="One", text="Why?"), op("reply", comment="Why", text="Because"))
    result = edited("docx", data, op("resolve", comment=2), validate=False)
    assert read(result.data).count("resolved") == 2 and "[Resolved comment] Buddy: Why?" in result.after
    assert read(change(result.data, op("resolve", comment=1, resolved=False))) == read(data)
    with pytest.raises(DocumentError, match=r"1: Why\?; 2: Because"):
        change(data, op("reply", comment=9, text="Lost"))


def test_a_tracked_file_on_other_paper_leaves_no_page_after_it(ours, wide):
    tracked = change(ours, op("append", path="wide", track=True), wide=wide)
    *_, added, rest = docx.Document(io.BytesIO(tracked)).sections
    assert (rest.page_width, rest.start_type) == (added.page_width, docx.enum.section.WD_SECTION.CONTINUOUS)
