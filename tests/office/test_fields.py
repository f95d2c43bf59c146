"""Tables of contents, captions, cross-references and notes."""

import re

import pytest

from buddy.office import libreoffice
from buddy.office.errors import DocumentError
from tests.office.edited_files import edited, op, parts, picture
from tests.office.long_files import change, field, made
from tests.office.prose_files import para, read, run, word, xml

REPORT = "# Report\n\n## Income\n\nIt grew.\n\n### East\n\nMost of all.\n\n## Costs\n\nThey fell.\n"
TABLE = "| Team | Cost |\n|---|---|\n| IT | 4 |\n"


def entries(data):
    return re.findall(r"(?m)^([^#\n].*?)\t(\w*)$", read(data))


def listed(data):
    body = parts(data)["word/document.xml"].decode()
    links = re.findall(r'<w:hyperlink w:anchor="(_Toc\d+)".*?</w:hyperlink>', body)
    assert all(f'w:name="{name}"' in body for name in links)
    assert body.count('"begin"') == body.count('"separate"') == body.count('"end"')
    return re.findall(
        r'<w:hyperlink w:anchor="_Toc[^>]*>(?:<w:ins [^>]*>)?<w:r>(?:<w:rPr><w:i/></w:rPr>)?<w:t[^>]*>([^<]*)', body
    )


@pytest.fixture
def contents(no_libreoffice):
    return change(made(REPORT), op("toc"))


def test_without_a_layout_no_page_is_guessed(no_libreoffice):
    result = edited("docx", made(REPORT), op("toc"))
    assert listed(result.data) == ["Income", "East", "Costs"] and not re.search(r"\t\d", read(result.data))
    assert b"updateFields" in parts(result.data)["word/settings.xml"] and "Word is asked" in result.summary


@pytest.mark.skipif(not libreoffice.program(), reason="LibreOffice is not installed")
def test_pages_come_from_the_layout():
    edits = op("format", on="Costs", page_break_before=True), op("page", numbers="i"), op("toc")
    result = edited("docx", made(REPORT), *edits, validate=False)
    assert entries(result.data) == [("Income", "ii"), ("East", "ii"), ("Costs", "iii")]
    assert b"updateFields" not in parts(result.data)["word/settings.xml"] and "LibreOffice's layout" in result.summary


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (op("insert", markdown="## Outlook"), ["Income", "East", "Costs", "Outlook"]),
        (op("insert", before="Income", markdown="## Summary"), ["Summary", "Income", "East", "Costs"]),
        (op("replace", old="Costs", new="Spending"), ["Income", "East", "Spending"]),
        (op("replace", old="Income", new=""), ["East", "Costs"]),
        (op("replace", old="Costs", new=""), ["Income", "East"]),
        (op("format", on="East", style="Normal"), ["Income", "Costs"]),
        (op("format", on="They fell.", style="Heading 3"), ["Income", "East", "Costs", "They fell."]),
        (op("toc", levels=2), ["Income", "Costs"]),
    ],
)
def test_the_contents_follow_the_headings(contents, edit, expected):
    assert listed(change(contents, edit)) == expected


@pytest.mark.parametrize("place", [{}, {"before": "Income"}])
def test_the_entry_of_a_tracked_heading_is_tracked(contents, place):
    tracked = change(contents, op("insert", markdown="## New", track=True, **place))
    assert "New" in listed(change(tracked, op("accept")))
    assert read(change(tracked, op("reject"))) == read(contents)


def test_new_fields_are_tracked(no_libreoffice):
    data = made(f"{REPORT}\n{TABLE}\nSee the table.\n")
    edits = (
        op("caption", table=1, text="Costs by team"),
        op("cross_reference", on="the table", to="Costs by team"),
        op("footnote", on="It grew.", text="By 12%."),
        op("toc"),
    )
    tracked = edited("docx", data, *(edit | {"track": True} for edit in edits)).data
    assert read(change(tracked, op("reject"))) == read(data)
    assert read(change(tracked, op("accept"))) == read(change(data, *edits))


def test_captions_their_list_and_references_are_renumbered(no_libreoffice):
    data = change(
        made(f"Start.\n\n{TABLE}\nSee there.\n\n{TABLE}\n![](a.png)\n", **{"a.png": picture()}),
        op("caption", table=2, text="Later"),
        op("caption", picture=1, text="印章"),
        op("cross_reference", on="there", to="Later"),
        op("toc", of="Table", before="Start."),
    )
    assert "See Table 1." in read(data) and "图 1 印章" in read(data)
    data = edited("docx", data, op("caption", table=1, text="Earlier")).data
    assert "See Table 2." in read(data) and listed(data) == ["Table 1. Earlier", "Table 2. Later"]
    data = change(data, op("replace", old="Table 1. Earlier", new=""))
    assert "See Table 1." in read(data) and listed(data) == ["Table 1. Later"]


def test_typed_captions_and_their_mentions_become_fields():
    data = made(f"表2-3列出了成本，另见表9。\n\n表2-3 成本\n\n{TABLE}\n表2-7 收入\n\n{TABLE}\n收入见表2-7。\n")
    result = edited("docx", data, op("number_captions", label="表"), validate=False)
    assert re.findall(r"表[\d-]+", read(result.data)) == ["表2-1", "表9", "表2-1", "表2-2", "表2-2"]
    assert "2 captions and 2 mentions" in result.summary and "check them: 表9" in result.summary


def test_a_reference_to_a_clause_follows_its_number():
    data = change(made("1. Scope\n2. Price\n\nSee clause X.\n"), op("cross_reference", on="X", to="Price"))
    assert "See clause 2." in read(data)
    assert "See clause 3." in read(change(data, op("replace", old="Scope", new="Scope\nTerm")))


def test_notes_are_added_and_go_with_their_text():
    notes = op("footnote", on="It grew", text="By 12%."), op("footnote", on="fell.", text="A little.", endnote=True)
    text = read(edited("docx", made(REPORT), *notes).data)
    assert "It grew[^1]." in text and "[^1]: By 12%." in text and "[^end1]: A little." in text
    data = change(made(REPORT), *notes, op("replace", old="It grew.", new=""))
    assert b"12%" not in b"".join(parts(data)[name] for name in parts(data) if name.endswith("notes.xml"))


def test_contents_need_headings():
    with pytest.raises(DocumentError, match="Give the headings a style"):
        change(made("Only text.\n"), op("toc"))


def test_contents_as_word_saves_them_keep_their_look_and_pages(no_libreoffice):
    def mark(kind):
        return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'

    opening = f'{mark("begin")}<w:r><w:instrText>TOC \\o "1-3" \\h \\u</w:instrText></w:r>{mark("separate")}'
    link = f"{run('Scope', '<w:i/>')}<w:r><w:tab/></w:r>{field('PAGEREF _Toc1', '7')}"
    entry = para('<w:pPr><w:pStyle w:val="t"/></w:pPr>', opening, f'<w:hyperlink w:anchor="_Toc1">{link}</w:hyperlink>')
    bookmark = '<w:bookmarkStart w:id="1" w:name="_Toc1"/>', "Scope", '<w:bookmarkEnd w:id="1"/>'
    heading = para('<w:pPr><w:outlineLvl w:val="1"/></w:pPr>', *bookmark)
    styles = xml("w:styles", '<w:style w:type="paragraph" w:styleId="t"><w:name w:val="toc 2"/></w:style>')
    data = word(f"<w:sdt><w:sdtContent>{entry}{para(mark('end'))}</w:sdtContent></w:sdt>{heading}", styles=styles)
    assert "updateFields" not in str(parts(change(data, op("comment", on="Scope", text="Fine"))))
    changed = change(data, op("insert", before="Scope", markdown="## Aim"))
    assert "Aim" in listed(changed) and entries(changed) == [("Scope", "7")]
    assert parts(changed)["word/document.xml"].count(b"<w:i/>") == 2


def test_contents_under_a_title_list_a_later_heading_of_its_level(contents):
    assert listed(change(contents, op("insert", markdown="# Annex\n\n## Rates\n")))[-2:] == ["Annex", "Rates"]
