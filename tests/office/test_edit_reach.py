"""`replace` and `fill` reach all that a reading shows, and name what they cannot change."""

import io
import random
import re

import openpyxl
import pytest

from buddy.office.errors import DocumentError
from buddy.office.ooxml.text import index
from tests.office.edited_files import edited, op, parts, saved
from tests.office.prose_files import para, read, run, word, xml
from tests.office.rich_files import Word, chart, field, holding, presentation, row, table


def everywhere(name):
    """A Word file with the name in the body, a chart, a comment, a watermark, alt text and the properties."""
    file = Word(chart(name))
    shape = f'<v:shape xmlns:v="urn:schemas-microsoft-com:vml" id="m"><v:textpath string="For {name}"/></v:shape>'
    file.add("/word/header9.xml", "header", xml("w:hdr", para(f"<w:r><w:pict>{shape}</w:pict></w:r>")))
    file.document.core_properties.title = file.document.core_properties.author = name
    picture = file.picture("", "scan").replace('descr="scan"', f'descr="{name} smiles"')
    return file.save(para(file.chart(f"Dear {name}", ""), file.comment("text", name), picture))


def test_replacing_everywhere_leaves_the_name_nowhere():
    result = edited("docx", everywhere("Marlowe"), op("replace", old="Marlowe", new="A & B", all=True))
    assert not holding(result.data, "Marlowe") and "Tell the user" not in result.summary
    assert "[Watermark] For Marlowe" in result.before and "[Watermark] For A & B" in result.after
    [book] = (part for name, part in parts(result.data).items() if name.endswith(".xlsx"))
    assert openpyxl.load_workbook(io.BytesIO(book)).active["A2"].value == "A & B"


def test_a_key_is_filled_everywhere():
    after = edited("docx", everywhere("{{who}}"), op("fill", values={"who": "Ann"})).data
    assert not holding(after, "{{who}}") and "For Ann" in read(after) and "Ann smiles" in read(after)


def test_one_replacement_means_the_main_text_first_and_a_label_with_its_copies_next():
    data = everywhere("Marlowe")
    once = read(
        edited(
            "docx", data, op("replace", old="Marlowe", new="A"), op("replace", old="Others", new="Rest"), validate=False
        ).data
    )
    assert "Dear A" in once and "For Marlowe" in once and "Others" not in once
    with pytest.raises(DocumentError, match=r"(?s)occurs 2 times.*\(a chart\) 2026.*2027"):
        edited("docx", data, op("replace", old="202", new="203"))


def test_what_cannot_be_tracked_is_left_and_named():
    data = everywhere("Marlowe")
    result = edited("docx", data, op("replace", old="Marlowe", new="A", all=True, track=True), validate=False)
    assert all(place in result.summary for place in ("tracks nothing", "a comment", "a chart", "watermark", "alt text"))
    assert read(edited("docx", result.data, op("reject"), validate=False).data) == read(data)
    with pytest.raises(DocumentError, match="only in a chart, where Word tracks nothing"):
        edited("docx", data, op("replace", old="Others", new="Rest", track=True))


def test_what_cannot_be_changed_is_named():
    file = Word()
    _, page = file.add("/word/page.html", "aFChunk", "<p>Marlowe {{key}} pays</p>", None, "text/html")
    struck = f'<w:del w:id="9" w:author="A">{run("Mar")}{run("lowe")}</w:del>'.replace("w:t", "w:delText")
    links = (
        file.link("Marlowe", "ann.marlowe"),
        file.field("{{a}}", "Marlowe%20Ltd"),
        file.bookmark("b", "Marlowe_case"),
    )
    data = file.save(para(*links, struck) + f'<w:altChunk r:id="{page}"/>')
    summary = edited(
        "docx", data, op("replace", old="Marlowe", new="A", all=True), op("fill", values={"a": 1}), validate=False
    ).summary
    assert all(place in summary for place in ("/ann.marlowe", "/Marlowe%20Ltd", "tracked deletion", "bookmark"))
    assert "{{key}} in the embedded document page.html" in summary and summary.count("page.html") == 2
    with pytest.raises(DocumentError, match=r"only in places that cannot be changed: the embedded document page\.html"):
        edited("docx", data, op("replace", old="pays", new="owes"))


def test_a_decks_comments_and_charts_are_reached_on_copies_too():
    data = saved(presentation(f"## Brightco leads\n\n{chart('Brightco')}"))
    edits = op("comment", on="leads", text="Ask Brightco", author="Brightco"), op("replace", old="Others", new="Rest")
    after = edited(
        "pptx", data, *edits, op("copy_slide", slide=1), op("replace", old="Brightco", new="X", all=True)
    ).data
    assert not holding(after, "Brightco") and not holding(after, "Others") and "Ask X" in read(after)


@pytest.mark.parametrize(
    ("address", "value", "expected"),
    [
        ("https://example.com/%7b%7bv%7d%7d?a=1", "A&B/ 张", "https://example.com/A%26B%2F%20%E5%BC%A0?a=1"),
        ("mailto:{{v}}", "a+b@example.com", "mailto:a+b@example.com"),
        ("http://{{v}}/", 'https://example.com/?q="a b"&c', "https://example.com/?q=%22a%20b%22&c"),
    ],
)
def test_a_value_is_encoded_for_its_place_in_an_address(address, value, expected):
    data = word(para(field(f' HYPERLINK "{address}" \\o "tip"', "pay")))
    assert f"({expected})" in read(edited("docx", data, op("fill", values={"v": value}), validate=False).data)


def test_each_copy_of_a_row_gets_its_own_address():
    file = Word()
    data = file.save(table(row(para(file.link("pay", "%7B%7Bbills.id%7D%7D")))) + "<w:p/>")
    after = edited("docx", data, op("fill", values={"bills": [{"id": 1}, {"id": 2}]})).data
    assert "com/1)" in read(after) and "com/2)" in read(after) and not holding(after, "bills")


MERGE = '<w:tcPr><w:vMerge w:val="{}"/></w:tcPr>'


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([row("{{p.a}}"), row("{{p.b}}"), row("Total")], "A1 B1 A2 B2 Total"),
        ([row("{{p.a}}"), row("Town"), row("{{p.b}}")], "A1 Town B1 A2 Town B2"),
        ([row("{{p.a}}"), row("Again"), row("{{p.a}}")], "A1 A2 Again A1 A2"),
        (
            [row(MERGE.format("restart") + para("{{p.a}}"), ""), row(MERGE.format("continue") + "<w:p/>", "Sign")],
            "A1 Sign A2 Sign",
        ),
    ],
)
def test_a_record_of_several_rows_repeats_as_one(rows, expected):
    values = {"p": [{"a": f"A{n}", "b": f"B{n}"} for n in (1, 2)]}
    text = read(edited("docx", word(table(*rows)), op("fill", values=values), validate=False).data, plain=True)
    assert [one for one in text.split() if one.isalnum()] == expected.split()


@pytest.mark.parametrize("seed", range(10))
def test_edits_in_one_call_do_what_they_do_one_by_one(seed):
    chance, names = random.Random(seed), (f"w{number}x" for number in range(999))
    cells = [next(names) for _ in range(6)]
    start = data = word(
        "".join(para(next(names), run(f" {next(names)}")) for _ in range(5)) + table(*map(row, cells)) + "<w:p/>"
    )
    edits = []
    for _ in range(12):
        on = chance.choice(re.findall(r"w\d+x", read(data, plain=True)))
        new = chance.choice(["", next(names), f"{next(names)}\n{next(names)}\n\n{next(names)}"])
        others = (
            op("set_cells", on=on, values=[[new]]),
            op("insert_rows", on=on, values=[[new]]),
            op("delete_rows", on=on),
        )
        change = chance.choice([op("replace", old=on, new=new), *others]) | {"track": chance.random() < 0.3}
        try:
            data = edited("docx", data, change, validate=False).data
            edits.append(change)
        except DocumentError as error:
            assert "not in a table" in str(error)
    assert read(edited("docx", start, *edits, validate=False).data) == read(data)


def test_an_edit_rereads_only_what_the_last_one_changed(monkeypatch):
    paragraphs_read, text_of = [], index.text_of
    monkeypatch.setattr(index, "text_of", lambda paragraph: paragraphs_read.append(paragraph) or text_of(paragraph))
    data = word("".join(para(f"Clause {number}.") for number in range(300)))
    edited("docx", data, *(op("replace", old=f"Clause {n}.", new="Gone") for n in range(50)), validate=False)
    assert len(paragraphs_read) <= 300 + 2 * 50


@pytest.mark.parametrize("count", [2, 3])
def test_deleting_identical_final_paragraphs_leaves_no_empty_one(count):
    after = edited("docx", word(para("Stays") + para("Draft") * count), op("replace", old="Draft", new="", all=True))
    assert parts(after.data)["word/document.xml"].count(b"<w:p>") == 1


def test_each_review_finds_the_text_as_the_edits_before_it_left_it():
    before = word("".join(para(f"Clause {name} is old.") for name in "ABC"))
    edits = [
        op("replace", old="old", new="new", all=True, track=True),
        op("reject", on="A is old"),
        op("accept", on="B is new"),
        op("replace", old="A is old", new="A is kept"),
        op("reject", on="C is new"),
    ]
    after = edited("docx", before, *edits)
    assert after.after.splitlines() == ["Clause A is kept.", "Clause B is new.", "Clause C is old."]
