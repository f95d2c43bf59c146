"""A table of contents and a cross-reference follow the text that they repeat."""

import pytest

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Package
from buddy.office.ooxml.text.markup import W
from buddy.office.ooxml.text.runs import text_of
from tests.office.edited_files import edited, op
from tests.office.prose_files import para, run, word
from tests.office.rich_files import field, holding, row, table

pytestmark = pytest.mark.usefixtures("no_libreoffice")  # which would number the pages afresh
HEADINGS = ("Plans", "Layoffs", "Outlook")
BEGIN, SEPARATE, END = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end"))


def lines(data):
    return [text_of(one) for one in Package(data).xml("word/document.xml").iter(f"{W}p")]


def styled(style, *pieces):
    return para(f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>', *pieces)


def marked(number, text, *, around=True):
    start, end = f'<w:bookmarkStart w:id="{number}" w:name="_Toc{number}"/>', f'<w:bookmarkEnd w:id="{number}"/>'
    return start + run(text) + end if around else start + end + run(text)


def report(maker="Word"):
    contents = body = ""
    for number, heading in enumerate(HEADINGS):
        page = field(f" PAGEREF _Toc{number} \\h ", "7") if maker == "Word" else run("7")
        entry = f"{run(heading)}<w:r><w:tab/></w:r>{page}"
        entry = entry if maker == "no links" else f'<w:hyperlink w:anchor="_Toc{number}">{entry}</w:hyperlink>'
        opening = f"{BEGIN}<w:r><w:instrText> TOC \\o </w:instrText></w:r>{SEPARATE}" if number == 0 else ""
        contents += styled("TOC1", opening + entry + (END if number == 2 else ""))
        body += styled("Heading1", marked(number, heading, around=maker == "Word")) + para(f"Text {number}.")
    return word(contents + body)


@pytest.mark.parametrize("maker", ["Word", "LibreOffice", "no links"])
@pytest.mark.parametrize("heading", HEADINGS)
@pytest.mark.parametrize("which", [{"occurrence": 2}, {"all": True}])
def test_a_deleted_heading_leaves_the_table_of_contents(maker, heading, which):
    before = report(maker)
    after = edited("docx", before, op("replace", old=heading, new="", **which), validate=False).data
    assert lines(after) == [line for line in lines(before) if heading not in line]
    kinds = [one.get(f"{W}fldCharType") for one in Package(after).xml("word/document.xml").iter(f"{W}fldChar")]
    assert kinds.count("begin") == kinds.count("end") == (3 if maker == "Word" else 1)


@pytest.mark.parametrize("maker", ["Word", "LibreOffice", "no links"])
@pytest.mark.parametrize("which", [{"occurrence": 2}, {"all": True}])
def test_an_entry_follows_its_heading_and_not_the_text_above(maker, which):
    edits = op("replace", old="Text 0.", new=""), op("replace", old="Layoffs", new="No Layoffs", **which)
    after = edited("docx", report(maker), *edits, validate=False).data
    assert lines(after)[:5] == ["Plans\t7", "No Layoffs\t7", "Outlook\t7", "Plans", "No Layoffs"]


def test_an_entry_waits_for_a_tracked_change_to_be_accepted():
    tracked = edited("docx", report(), op("replace", old="Layoffs", new="Staff", occurrence=2, track=True)).data
    assert lines(tracked)[1] == lines(edited("docx", tracked, op("reject")).data)[1] == "Layoffs\t7"
    accepted = edited("docx", tracked, op("accept")).data
    assert lines(accepted)[1] == "Staff\t7" and not holding(accepted, "Layoffs")


def test_entries_without_links_tell_equal_headings_apart():
    entries = "".join(styled("TOC1", f"Notes\t{page}") for page in (1, 2))
    opening = para(f"{BEGIN}<w:r><w:instrText> TOC </w:instrText></w:r>{SEPARATE}")
    before = word(opening + entries + para(END) + (styled("Heading1", "Notes") + para("Text.")) * 2)
    after = edited("docx", before, op("replace", old="Notes", new="", occurrence=3)).data
    assert list(filter(None, lines(after))) == ["Notes\t2", "Text.", "Notes", "Text."]


@pytest.mark.parametrize("around", [True, False])
def test_a_cross_reference_follows_its_source(around):
    simple = f'<w:fldSimple w:instr="REF _Toc1">{run("Layoffs")}</w:fldSimple>'
    copies = field(" REF _Toc1 \\h ", "Layoffs"), simple, field(' STYLEREF "Heading 1" ', "Layoffs")
    body = "".join(para("See ", one) for one in (*copies, field(" REF _Toc1 \\r \\h ", "2.1")))
    before = word(styled("Heading1", marked(1, "Layoffs", around=around)) + body)
    after = edited("docx", before, op("replace", old="Layoffs", new="Staff", occurrence=1)).data
    assert lines(after)[-4:] == ["See Staff"] * 3 + ["See 2.1"] and not holding(after, "Layoffs")


def test_a_row_that_is_referred_to_goes_only_with_its_reference():
    before = word(table(row("Ann"), row("Bob", para(marked(1, "9,000")))) + para("Pay ", field(" REF _Toc1 ", "9,000")))
    with pytest.raises(DocumentError, match='"9,000" in "Pay 9,000"'):
        edited("docx", before, op("delete_rows", on="Bob"))
    edits = op("delete_rows", on="Bob"), op("replace", old="Pay 9,000", new="No pay")
    assert not holding(edited("docx", before, *edits, validate=False).data, "9,000")


def citing(code, *, around=True):
    headings = styled("Heading1", marked(1, "Layoffs", around=around)) + styled("Heading1", "Outlook")
    return word(headings + para("See ", field(code, "that"), "."))


@pytest.mark.parametrize("code", ["REF _Toc1 \\h", "REF _Toc1 \\r", "PAGEREF _Toc1"])
@pytest.mark.parametrize("around", [True, False])
@pytest.mark.parametrize("track", [True, False])
@pytest.mark.parametrize("deletion", [op("delete_paragraphs", paragraphs="1"), op("replace", old="Layoffs", new="")])
def test_a_deletion_that_would_break_a_reference_is_refused(code, around, track, deletion):
    with pytest.raises(DocumentError, match=r'"that" in "See that\."'):
        edited("docx", citing(code, around=around), deletion | {"track": track})


@pytest.mark.parametrize("track", [True, False])
@pytest.mark.parametrize(
    ("mend", "last"),
    [
        (op("replace", old="that", new="below"), "See below."),
        (op("replace", old="See that.", new="None."), "None."),
        (op("cross_reference", on="that", to="Outlook"), "See Outlook."),
        (op("delete_paragraphs", paragraphs="3"), "Outlook"),
    ],
)
def test_a_target_goes_once_its_reference_is_mended(mend, last, track):
    before, edits = citing("REF _Toc1 \\h"), (op("delete_paragraphs", paragraphs="1"), mend)
    after = edited("docx", before, *(edit | {"track": track} for edit in edits), validate=False).data
    if track:
        assert b"REF _Toc1" in Package(edited("docx", after, op("reject"), validate=False).data).read(
            "word/document.xml"
        )
        after = edited("docx", after, op("accept"), validate=False).data
    assert list(filter(None, lines(after)))[-1] == last and not holding(after, "REF _Toc1")
