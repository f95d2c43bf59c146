"""Word files and slides say to the model what they say to a person."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buddy.office.text.numbering import numeral
from tests.office.prose_files import para, read, run, slide, word, word_parts, xml, zipped

RAISED = '<w:vertAlign w:val="superscript"/>'
HALF = "<m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f>"
SMART_ART = xml(
    "d:dataModel",
    "<d:ptLst>"
    + "".join(f'<d:pt modelId="{w}"><d:t><a:p><a:r><a:t>{w}</a:t></a:r></a:p></d:t></d:pt>' for w in ("Clerk", "Boss"))
    + '</d:ptLst><d:cxnLst><d:cxn srcId="Boss" destId="Clerk"/></d:cxnLst>',
)


def field(instruction, data="", result=""):
    def mark(kind, inner=""):
        return f'<w:r><w:fldChar w:fldCharType="{kind}">{inner}</w:fldChar></w:r>'

    start = mark("begin", f"<w:ffData>{data}</w:ffData>") + f"<w:r><w:instrText>{instruction}</w:instrText></w:r>"
    return start + (mark("separate") + run(result) if result else "") + mark("end")


def symbol(font, code):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


CHOICES = '<w:ddList><w:result w:val="1"/><w:listEntry w:val="Cash"/><w:listEntry w:val="Card"/></w:ddList>'
CHANGES = f'<w:del w:author="Ann"><w:r><w:delText>60</w:delText></w:r></w:del><w:ins w:author="Bo">{run("9")}</w:ins>'
PICTURE = '<w:r><w:drawing><x:inline><x:docPr name="P1" descr="The seal"/><x:pic/></x:inline></w:drawing></w:r>'
# What a paragraph holds, how the model reads it, and how a program does.
INLINE = [
    (run("10") + run("1", RAISED) + run("2", RAISED), "10¹²", "10¹²"),
    (run("1") + run("st", RAISED) + run(" x") + run("n", RAISED), "1st x^(n)", "1st xn"),
    (run("30", "<w:strike/>") + run("45", '<w:strike w:val="0"/>'), "~~30~~45", "~~30~~45"),
    (run("a ") + run("b", "<w:vanish/>"), "a [hidden: b]", "a b"),
    (f"<m:oMath><m:r><m:t>3</m:t></m:r>{HALF}</m:oMath>", "$3 1/2$", "$3 1/2$"),
    (symbol("Wingdings 2", "0052") + symbol("Wingdings", "F0A8") + symbol("Symbol", "F06D"), "☑☐μ", "☑☐μ"),
    (run("R", '<w:rFonts w:ascii="Wingdings 2"/>'), "☑", "☑"),
    (symbol("Webdings", "F021"), "[symbol F021 in Webdings]", "\uf021"),
    (field("FORMCHECKBOX", '<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'), "☑", "☑"),
    (field("FORMCHECKBOX", '<w:checkBox><w:default/><w:checked w:val="0"/></w:checkBox>'), "☐", "☐"),
    (field("FORMDROPDOWN", CHOICES), "Card[choices: Cash / Card]", "Card"),
    (field('HYPERLINK "https://example.test"', result="site"), "site (https://example.test)", "site"),
    (run("a") + field(r"eq \o\ac(□,√)"), r"a[field: eq \o\ac(□,√)]", "a"),
    (CHANGES, "[deleted by Ann: 60][inserted by Bo: 9]", "9"),
    (PICTURE, "[image: The seal]", "[image]"),
    (run("1") + "<x:gadget>2</x:gadget>" + run("3"), "1[unknown element <gadget>: 2]3", "1 2 3"),
    (run("1") + "<w:r><w:ptab/></w:r>" + run("2"), "1\t2", "1\t2"),
]


@pytest.mark.parametrize(("markup", "full", "plain"), INLINE, ids=[case[1] for case in INLINE])
def test_what_changes_the_meaning_of_text_is_shown(markup, full, plain):
    data = word(para(markup))
    assert (read(data), read(data, plain=True)) == (full, plain)


@settings(max_examples=30)
@given(st.from_regex(r"new[A-Za-z]{1,6}", fullmatch=True), st.sampled_from(range(5)))
def test_an_element_that_nobody_has_met_leaves_a_marker_wherever_it_stands(name, place):
    spots = [f"<x:{name}>77</x:{name}>" if spot == place else "" for spot in range(5)]
    body = "{}<w:tbl>{}<w:tr>{}<w:tc><w:p>{}<w:r><w:t>1</w:t>{}<w:t>2</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"
    text = read(word(body.format(*spots)))
    assert f"[unknown element <{name}>: 77]" in text and not re.search("177|771|772", text)


def test_cells_stay_under_their_headings():
    def row(*cells, properties=""):
        return f"<w:tr><w:trPr>{properties}</w:trPr>{''.join(f'<w:tc>{cell}</w:tc>' for cell in cells)}</w:tr>"

    rows = [
        row(para("Item"), para("Debit")),
        row(para("70"), para("95"), properties='<w:gridBefore w:val="1"/>'),
        row(para("Rent"), "<w:tcPr><w:vMerge/></w:tcPr>"),
        row(para("Old"), properties='<w:del w:author="Ann"/>'),
    ]
    data = word(f"<w:tbl>{''.join(rows)}</w:tbl>")
    assert read(data).split("\n")[2:] == [
        "|  | 70 | 95 |",
        "| Rent | [same as above] |  |",
        "| [deleted by Ann: Old] |  |  |",
    ]
    assert read(data, plain=True).endswith("| Rent |  |  |")


def test_clauses_are_numbered_as_word_numbers_them():
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:numFmt w:val="{style}"/>{more}<w:lvlText w:val="{text}"/></w:lvl>'
        for n, (style, text, more) in enumerate(
            [("chineseCounting", "第%1条", ""), ("decimal", "%1.%2", "<w:isLgl/>"), ("lowerLetter", "(%3)", "")]
        )
    )
    design = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
    numbering = xml("w:numbering", f'{design}<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>')

    def clause(level, text, more=""):
        return para(f'<w:pPr><w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>{more}</w:pPr>', text)

    body = clause(0, "A") + clause(2, "B") + clause(1, "", "<w:rPr><w:del/></w:rPr>") + clause(1, "C") + clause(0, "")
    lines = read(word(body + clause(0, "D"), numbering=numbering)).split("\n\n")
    assert [line.strip() for line in lines] == ["第一条 A", "(a) B", "1.2 C", "第二条", "第三条 D"]


@pytest.mark.parametrize(
    ("number", "style", "text"),
    [(110, "chineseCounting", "一百一十"), (105, "chineseCounting", "一百零五"), (12, "chineseCounting", "十二"),
     (49, "lowerRoman", "xlix"), (28, "upperLetter", "BB"), (3, "decimalEnclosedCircle", "③"), (12, "ordinal", "12th")],
)  # fmt: skip
def test_numerals(number, style, text):
    assert numeral(number, style) == text


@pytest.mark.parametrize(
    ("old", "new"),
    [(r"http://schemas.openxmlformats.org/(officeDocument|\w+ml)/2006", r"http://purl.oclc.org/ooxml/\1"),
     ("document.main", "template.main"),
     ("openxmlformats-officedocument.wordprocessingml.document", "ms-word.document.macroEnabled")],
    ids=["strict", "template", "macros"],
)  # fmt: skip
def test_strict_files_templates_and_files_with_macros_read_alike(old, new):
    parts = word_parts(para("Half: ", f"<m:oMath>{HALF}</m:oMath>"))
    assert read(zipped({name: re.sub(old, new, part) for name, part in parts.items()})) == "Half: $1/2$"


def test_smart_art_in_word_keeps_its_outline():
    data = word(
        para("Staff", '<w:r><w:drawing><d:relIds r:dm="diagramData"/></w:drawing></w:r>'), diagramData=SMART_ART
    )
    assert read(data) == "Staff\n\n[SmartArt]\n- Boss\n  - Clerk"


def test_a_page_that_was_put_into_a_word_file_is_read():
    parts = word_parts('<w:altChunk r:id="aFChunk"/>', aFChunk="")
    parts["word/_rels/document.xml.rels"] = parts["word/_rels/document.xml.rels"].replace("aFChunk.xml", "page.html")
    assert read(zipped(parts | {"word/page.html": "<h1>Report</h1><p>Sales rose</p>"})) == "# Report\n\nSales rose"


def test_a_slide_gives_equations_smart_art_numbers_and_unknown_shapes():
    def box(*paragraphs):
        return f"<p:sp><p:txBody>{''.join(f'<a:p>{inner}</a:p>' for inner in paragraphs)}</p:txBody></p:sp>"

    item = '<a:pPr><a:buAutoNum type="alphaLcParenR"/></a:pPr><a:r><a:t>10</a:t></a:r>'
    shapes = (
        f'<mc:AlternateContent><mc:Choice Requires="a14">{box(f"<x:m><m:oMath>{HALF}</m:oMath></x:m>")}</mc:Choice>'
        f"<mc:Fallback>{box('<a:r><a:t>a picture of it</a:t></a:r>')}</mc:Fallback></mc:AlternateContent>"
        '<p:graphicFrame><a:graphic><a:graphicData><d:relIds r:dm="diagramData"/></a:graphicData></a:graphic>'
        '</p:graphicFrame><p:pic><p:nvPicPr><p:cNvPr name="Logo"/></p:nvPicPr></p:pic><x:hologram/>'
    ) + box(item, item + '<a:r><a:rPr baseline="30000"/><a:t>6</a:t></a:r>')
    data = slide(shapes, diagramData=SMART_ART)
    assert read(data).split("\n\n") == [
        "## Slide 1",
        "$1/2$",
        "[SmartArt]\n- Boss\n  - Clerk",
        "[image: Logo]",
        "[unknown element <hologram>]",
        "a) 10\nb) 10⁶",
    ]
    assert read(data, plain=True).split("\n\n") == ["## Slide 1", "$1/2$", "- Boss\n  - Clerk", "[image]", "10\n10⁶"]
