"""Changing Word files in place."""

import io
import re
from functools import partial

import docx
import pytest
from docx.shared import Cm, Pt
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from PIL import Image

from buddy.office.errors import DocumentError
from tests.office.edited_files import edited, op, parts, picture, saved
from tests.office.prose_files import para, read, run, word, word_parts, xml, zipped

BOLD = "<w:b/>"
BY_ANN = 'w:id="7" w:author="Ann"'


def edit(data, *edits, **files):
    return edited("docx", data, *edits, **files).data


def body(data):
    return parts(data)["word/document.xml"].decode()


def opened(data):
    return docx.Document(io.BytesIO(data))


def looks(data):
    """Each paragraph's text, in capitals where it is bold."""
    return ["".join(one.text.upper() if one.bold else one.text for one in p.runs) for p in opened(data).paragraphs]


def table(*rows):
    def cell(text):
        merge = {"^": "<w:vMerge/>", "v": '<w:vMerge w:val="restart"/>', ">": '<w:gridSpan w:val="2"/>'}.get(text[:1])
        return f"<w:tc><w:tcPr>{merge or ''}</w:tcPr>{para(text[1:] if merge else text)}</w:tc>"

    return "<w:tbl>" + "".join(f"<w:tr>{''.join(map(cell, row))}</w:tr>" for row in rows) + "</w:tbl>"


def rows(data):
    return [line for line in read(data).split("\n") if line.startswith("|") and "---" not in line]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("within thirty days", "within sixty days", ["pay within SIXTY days", "then go"]),
        ("pay within thirty days", "settle in thirty weeks", ["settle in THIRTY weeks", "then go"]),
        ("days", "days\nor else", ["pay within THIRTY days", "or else", "then go"]),
        ("days\n\nthen", "days and", ["pay within THIRTY days and go"]),
        ("days\n\nthen go", "weeks\n\nthen stay", ["pay within THIRTY weeks", "then stay"]),
        ("pay within thirty days", "", ["then go"]),
        ("pay within thirty days\n", "", ["then go"]),
        ("then go", "", ["pay within THIRTY days"]),
        ("go", "<go> & \x00{{x}}", ["pay within THIRTY days", "then <go> & {{x}}"]),
    ],
)
def test_text_is_replaced_across_runs_and_paragraphs_and_keeps_its_look(old, new, expected):
    data = word(para("pay with", "in ", run("thi", BOLD), run("rty", BOLD), " days") + para("then go"))
    assert looks(edit(data, op("replace", old=old, new=new))) == expected


def test_quotes_and_spaces_match_as_a_model_copies_them_and_stay_as_they_were():
    data = edit(word(para("the “Buyer”\xa0pays")), op("replace", old='"Buyer" pays', new='"Seller" pays'))
    assert looks(data) == ["the “Seller”\xa0pays"]


def test_what_is_not_text_survives_a_replacement_around_it():
    marks = '<w:bookmarkStart w:id="1" w:name="b"/><w:r><w:t>b</w:t><w:footnoteReference w:id="2"/><w:t>c</w:t></w:r>'
    after = body(edit(word(para("a", marks, "d")), op("replace", old="abcd", new="x")))
    assert "bookmarkStart" in after and "footnoteReference" in after and re.findall(r">(\w+)</w:t>", after) == ["x"]


def test_words_after_a_field_stand_outside_it():
    field = '<w:fldSimple w:instr="REF a">' + run("Table 1") + "</w:fldSimple>"
    after = body(edit(word(para("see ", field)), op("replace", old="Table 1", new="Table 1 below")))
    assert after.index("</w:fldSimple>") < after.index("below")


@pytest.mark.parametrize("track", [False, True])
def test_a_deleted_paragraph_takes_its_fields_and_notes_along(track):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end"))
    field = f"{begin}<w:r><w:instrText>REF a</w:instrText></w:r>{separate}{run('3')}{end}"
    clause = para("see ", field, '<w:r><w:footnoteReference w:id="2"/></w:r>')
    notes = xml("w:footnotes", f'<w:footnote w:id="2">{para("a note")}</w:footnote>')
    data = word(clause + para('<w:pPr><w:jc w:val="center"/></w:pPr>', "next"), footnotes=notes)
    after = edit(data, op("replace", old="see 3", new="", track=track), op("accept"))
    assert read(after) == "next" and "center" in body(after) and "REF" not in body(after)
    assert "REF" in body(edit(data, op("replace", old="3", new="4")))


def test_boxes_are_ticked():
    control = f'<w:sdt><w:sdtPr><x:checkbox><x:checked x:val="0"/></x:checkbox></w:sdtPr><w:sdtContent>{run("☐")}'
    symbol = '<w:r><w:sym w:font="Wingdings" w:char="F0A8"/></w:r>'
    data = word(para(f"{control}</w:sdtContent></w:sdt>", " yes") + para(symbol, " no"))
    edits = (op("replace", old=line, new=f"☑{line[1:]}") for line in read(data).split("\n\n"))
    assert read(edit(data, *edits)) == "☑ yes\n\n☑ no"


def test_a_link_that_still_leads_to_the_old_address_is_reported():
    data = edit(word(para("a")), op("insert", markdown="[ann@example.com](mailto:ann@example.com)"))
    result = edited("docx", data, op("replace", old="ann@example.com", new="bo@example.com"))
    assert "still leads to mailto:ann@example.com" in result.summary


def test_a_content_control_keeps_its_new_text():
    bound = "<w:sdtPr><w:showingPlcHdr/><w:dataBinding/></w:sdtPr>"
    control = f"<w:sdt>{bound}<w:sdtContent>{run('Name')}</w:sdtContent></w:sdt>"
    after = body(edit(word(para(control)), op("replace", old="Name", new="Ann")))
    assert "Ann" in after and "dataBinding" not in after and "showingPlcHdr" not in after


def test_every_story_is_reached_and_other_parts_keep_their_bytes():
    box = f"<w:pict><w:txbxContent>{para('box Acme')}</w:txbxContent></w:pict>"
    copies = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    twice = f"<w:r><mc:AlternateContent>{copies}</mc:AlternateContent></w:r>"
    members = word_parts(
        para("Acme", twice) + table(["Acme"]),
        header=xml("w:hdr", para("Acme")),
        footer=xml("w:ftr", para("other")) + "\r\n",
        footnotes=xml("w:footnotes", f"<w:footnote>{para('Ac', 'me')}</w:footnote>"),
        vbaProject=b"\xd0\xcf macros",
    )
    data = zipped(members)
    result = edited("docx", data, op("replace", old="Acme", new="Zenith", all=True))
    after = parts(result.data)
    assert "5 occurrences" in result.summary and not any(b"Ac" in part for part in after.values())
    assert {name for name in members if after[name] != parts(data)[name]} == {
        f"word/{name}.xml" for name in ("document", "header", "footnotes")
    }
    assert body(edit(data, op("replace", old="box Acme", new="box B"))).count("Acme") == 2  # both copies of the box


def test_an_unclear_place_is_refused_with_the_choices():
    data = word(para("Date: a") + para("Date: b") + para("The tenant pays monthly."))
    with pytest.raises(DocumentError, match=r"(?s)occurs 2 times.*2\. \(body\) Date: b"):
        edit(data, op("replace", old="Date", new="Day"))
    assert looks(edit(data, op("replace", old="Date", new="Day", occurrence=2)))[:2] == ["Date: a", "Day: b"]
    with pytest.raises(DocumentError, match="nearest text is:\nThe tenant pays monthly"):
        edit(data, op("replace", old="1. The tenant pays", new="x"))


def test_a_strict_file_is_saved_as_transitional():
    usual = re.compile(r"http://schemas.openxmlformats.org/(officeDocument|\w+ml)/2006/")
    data = zipped(
        {name: usual.sub(r"http://purl.oclc.org/ooxml/\1/", part) for name, part in word_parts(para("a b")).items()}
    )
    after = edit(data, op("replace", old="b", new="c"), op("comment", on="c", text="why"))
    assert "a c" in read(after) and not any(b"purl.oclc" in part for part in parts(after).values())


def test_the_preview_shows_only_the_sentence_that_changes():
    result = edited(
        "docx", word(para("第一句。押金七天内退还。第三句。")), op("replace", old="七天", new="三天", track=True)
    )
    assert result.before.split("\n") == ["第一句。", "押金七天内退还。", "第三句。"]
    assert result.after.split("\n") == ["第一句。", "押金[-七-][+三+]天内退还。", "第三句。"]


TEXTS = st.text("ab 中文", min_size=1, max_size=4)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(TEXTS, min_size=1, max_size=3), min_size=1, max_size=3), st.text("ab 中\n", max_size=6), st.data()
)
def test_accepting_a_tracked_change_makes_the_change_and_rejecting_it_undoes_it(paragraphs, new, draws):
    data = word("".join(para(*(run(text, BOLD * (n % 2)) for n, text in enumerate(runs))) for runs in paragraphs))
    text = "\n".join(map("".join, paragraphs))
    start = draws.draw(st.integers(0, len(text) - 1))
    old = text[start : draws.draw(st.integers(start + 1, len(text)))]
    assume(old.strip() and old != new)
    change, quickly = op("replace", old=old, new=new, occurrence=1), partial(edit, validate=False)
    plain, tracked = quickly(data, change), quickly(data, change | {"track": True})
    assert looks(quickly(tracked, op("accept"))) == looks(plain)
    assert looks(quickly(tracked, op("reject"))) == looks(data)
    if not re.search(" \n|\n ", old):  # spaces beside a break are optional, so an earlier place may match
        assert "".join("".join(looks(plain)).lower().split()) == "".join(text.replace(old, new, 1).split())


def test_tracking_follows_the_documents_switch_and_leaves_other_peoples_changes():
    theirs = f"<w:ins {BY_ANN}>{run('very old men')}</w:ins>"
    data = word(para("the ", theirs), settings=xml("w:settings", "<w:trackRevisions/>"))
    after = edit(data, op("replace", old="old", new="young"))
    ids = re.findall(r'w:id="(\d+)"', body(after))
    assert len(set(ids)) == len(ids) == 4
    assert read(edit(after, op("reject", author="Buddy")), plain=True) == "the very old men"
    assert read(edit(after, op("reject", author="Ann")), plain=True) == "the young"
    with pytest.raises(DocumentError, match="by: Ann, Buddy"):
        edit(after, op("accept", author="Bo"))


def test_moves_and_formatting_are_settled_and_one_paragraph_can_be_chosen():
    bolded = run("bold", f"{BOLD}<w:rPrChange {BY_ANN}><w:rPr/></w:rPrChange>")
    moved = [f"<w:{kind} {BY_ANN}>{run('it')}</w:{kind}>" for kind in ("moveFrom", "moveTo")]
    data = word(para(moved[0], " a ", moved[1]) + para(bolded))
    assert looks(edit(data, op("accept"))) == [" a it", "BOLD"]
    assert looks(edit(data, op("reject"))) == ["it a ", "bold"]
    assert "moveTo" in body(one := edit(data, op("reject", on="bold"))) and looks(one)[1] == "bold"


def test_comments_are_added_and_deleted():
    data = edit(
        word(para("pay within ", "thirty days")), *(op("comment", on=on, text=f"{on}?") for on in ("in thirty", "pay"))
    )
    assert [(one.author, one.text) for one in opened(data).comments] == [("Buddy", "in thirty?"), ("Buddy", "pay?")]
    assert re.sub("<[^>]*>", "", re.search('RangeStart w:id="1"/>(.*)<w:commentRangeEnd', body(data))[1]) == "in thirty"
    assert [one.text for one in opened(edit(data, op("delete_comments", on="pay?"))).comments] == ["in thirty?"]
    assert not any(b"comment" in part for part in parts(edit(data, op("delete_comments"))).values())


def test_a_template_is_filled_and_repeats_its_row():
    data = word(
        para("{{na", run("me}}", BOLD), " {{ user.age }} {{left}}")
        + table(["What", "Sum"], ["{{items.what}}", "{{items.sum}}"])
    )
    items = [{"what": "tea", "sum": 0.1 + 0.2}, {"what": "{{name}}", "sum": None}]
    result = edited("docx", data, op("fill", values={"name": "a & b", "user": {"age": 7}, "items": items, "typo": 1}))
    assert looks(result.data) == ["a & b 7 {{left}}"] and rows(result.data)[1:] == ["| tea | 0.3 |", "| {{name}} |  |"]
    assert "still in the document: {{left}}." in result.summary and "not in the document: {{typo}}." in result.summary
    with pytest.raises(DocumentError, match=r"It has: .*\{\{name\}\}"):
        edit(data, op("fill", values={"nome": "x"}))


def test_cells_and_rows_change_around_merged_cells():
    data = word(table(["Area", "Item", "Sum"], ["vSouth", "tea", "1"], ["^", "rice", ""], [">Total", "9"]))
    changes = [
        op("set_cells", on="rice", right=1, values=[[2]]),
        op("insert_rows", on="tea", values=[[None, "salt", 3]]),
        op("delete_rows", on="tea"),
        op("set_cells", on="Total", values=[[None, None, 5]]),
    ]
    assert rows(edit(data, *changes))[1:] == [
        "| South | salt | 3 |",
        "| [same as above] | rice | 2 |",
        "| Total |  | 5 |",
    ]
    changes[2] = op("delete_rows", on="rice")
    tracked = edit(data, *(change | {"track": True} for change in changes))
    assert rows(edit(tracked, op("accept"))) == rows(edit(data, *changes))
    assert rows(edit(tracked, op("reject"))) == rows(data)
    with pytest.raises(DocumentError, match="Column 2 is merged"):
        edit(data, op("set_cells", on="Total", right=1, values=[["x"]]))
    with pytest.raises(DocumentError, match="outside the table"):
        edit(data, op("set_cells", on="Total", down=1, values=[["x"]]))


def contract():
    document = docx.Document()
    document.styles["Heading 2"].style_id = "2"  # as in a Chinese Word
    document.add_heading("Terms", 2)
    clause = document.add_paragraph()
    clause.paragraph_format.first_line_indent = Cm(1)
    clause.add_run("The tenant pays.").font.size = Pt(14)
    document.add_paragraph("{{photo}}")
    return saved(document)


MARKDOWN = "## Delivery\n\nIn **ten** [days](https://example.com/?a&b).\n\n1. one\n\n| a |\n|---|\n| b |"


def test_inserted_markdown_takes_the_documents_look():
    after = opened(edit(contract(), op("insert", after="Terms", markdown=MARKDOWN)))
    heading, text, item = after.paragraphs[1:4]
    assert (heading.text, heading.style.style_id) == ("Delivery", "2")
    assert round(text.paragraph_format.first_line_indent.cm) == 1 and text.hyperlinks[0].address.endswith("/?a&b")
    assert [(one.font.size.pt, one.bold) for one in text.runs[:2]] == [(14, None), (14, True)]
    assert item._p.pPr.numPr is not None and after.tables[0].cell(1, 0).text == "b"


def test_markdown_goes_into_a_file_without_styles_and_can_be_rejected():
    data = word(para("first") + para("last"))
    tracked = edit(data, op("insert", before="last", markdown=MARKDOWN, track=True))
    assert read(edit(tracked, op("accept")), plain=True).startswith("first\n\n## Delivery\n\nIn ten")
    assert "1. one" in read(edit(tracked, op("accept")))
    assert looks(rejected := edit(tracked, op("reject"))) == ["first", "last"] and "w:tbl" not in body(rejected)


def test_a_picture_fits_the_page_and_stands_upright():
    (turned := Image.Exif())[0x0112] = 6
    files = {"wide": picture(3000, 300), "phone": picture(40, 20, "JPEG", exif=turned)}
    edits = op("picture", path="wide", after="Terms"), op("picture", path="phone", instead_of="{{photo}}", width_cm=2)
    after = edit(contract(), *edits, **files)
    wide, phone = opened(after).inline_shapes
    assert round(wide.width.inches) == 6 and (phone.width, phone.height) == (Cm(2), Cm(4))
    assert "{{photo}}" not in body(after) and len(set(re.findall(r'docPr id="(\d+)"', body(after)))) == 2
    with pytest.raises(DocumentError, match="picture cannot be read"):
        edit(contract(), edits[0], wide=b"text")
