"""Changing decks in place."""

import io
import re

import pptx
import pytest
from lxml import etree
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Cm

from buddy.office.errors import DocumentError
from tests.office.edited_files import edited, op, parts, picture, saved
from tests.office.prose_files import read, zipped

SECTIONS = """<extLst xmlns="http://schemas.openxmlformats.org/presentationml/2006/main"><ext uri="sections">
<sectionLst xmlns="http://schemas.microsoft.com/office/powerpoint/2010/main">
<section name="a"><sldIdLst><sldId id="256"/></sldIdLst></section>
<section name="b"><sldIdLst><sldId id="257"/><sldId id="258"/></sldIdLst></section></sectionLst></ext></extLst>"""


@pytest.fixture(scope="module")
def deck():
    made = pptx.Presentation()
    one, two, three = (made.slides.add_slide(made.slide_layouts[number]) for number in (1, 5, 5))
    for slide, title in zip(made.slides, ("One", "Two", "Three"), strict=True):
        slide.shapes.title.text = title
    bullet = one.placeholders[1].text_frame.paragraphs[0]
    for text in ("Up ", "1", "2%"):
        bullet.add_run().text = text
    bullet.runs[1].font.bold = True
    one.notes_slide.notes_text_frame.text = "Say 12%"
    one.shapes.title.click_action.target_slide = three
    table = two.shapes.add_table(3, 2, Cm(2), Cm(5), Cm(20), Cm(3)).table
    for cell, text in zip(table.iter_cells(), ("Area", "Item", "South", "tea", "", "rice"), strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    numbers = CategoryChartData()
    numbers.categories = ["a"]
    numbers.add_series("Secret", [1])
    three.shapes.add_chart(XL_CHART_TYPE.PIE, Cm(2), Cm(5), Cm(9), Cm(9), numbers)
    made.element.append(etree.fromstring(SECTIONS))
    return saved(made)


def edit(data, *edits, **files):
    return edited("pptx", data, *edits, **files).data


def slides(data):
    return list(pptx.Presentation(io.BytesIO(data)).slides)


def titles(data):
    return [slide.shapes.title.text for slide in slides(data)]


def test_text_keeps_its_look_and_other_parts_their_bytes(deck):
    result = edited("pptx", deck, op("replace", old="12%", new="15%\nand more", all=True))
    first, second = slides(result.data)[0].placeholders[1].text_frame.paragraphs
    assert [(run.text, run.font.bold) for run in first.runs][:2] == [("Up ", None), ("15", True)]
    assert second.text == "and more" and "[Slide 1, notes] Say 15%" in result.after
    changed = [name for name, part in parts(result.data).items() if part != parts(deck)[name] and "ppt/" in name]
    assert changed == ["ppt/slides/slide1.xml", "ppt/notesSlides/notesSlide1.xml"]
    with pytest.raises(DocumentError, match="no tracked changes"):
        edit(deck, op("replace", old="Up", new="Down", track=True))


def test_rows_come_and_go_within_a_merged_cell(deck):
    after = edit(deck, op("insert_rows", on="tea", values=[[None, "salt"], [None, "oil"]]), op("delete_rows", on="tea"))
    frame = slides(after)[1].shapes[1]
    assert [cell.text for cell in frame.table.iter_cells()][2:] == ["South", "salt", "", "oil", "", "rice"]
    assert frame.table.cell(1, 0).span_height == 3 and frame.height == Cm(4)


def test_slides_are_added_copied_and_moved_with_their_sections(deck):
    new = op("add_slide", after=1, markdown="## New\n- **a**\n  - b\n\nNotes: hush")
    after = edit(deck, new, op("copy_slide", slide=4), op("move_slide", slide=5, to=1))
    assert titles(after) == ["Three", "One", "New", "Two", "Three"]
    copy, _, added, _, original = slides(after)
    assert added.slide_layout.name == "Title and Content" and added.notes_slide.notes_text_frame.text == "hush"
    assert [(one.text, one.level) for one in added.placeholders[1].text_frame.paragraphs] == [("a", 0), ("b", 1)]
    assert copy.shapes[1].chart.part is not original.shapes[1].chart.part
    ids = re.findall(r'sldId id="(\d+)"', parts(after)["ppt/presentation.xml"].decode())
    assert ids[:5] == ids[5:] and len(set(ids)) == 5


def test_several_slides_are_added_in_order(deck):
    after = edit(deck, op("add_slide", after=0, markdown="## A\n\n| x |\n|---|\n| 1 |\n\n## B\n\ntext"))
    assert titles(after) == ["A", "B", "One", "Two", "Three"] and "| x |" in read(after, pages="1")
    with pytest.raises(DocumentError, match="op picture"):
        edit(deck, op("add_slide", markdown="## A\n\n![](http://pictures.invalid/a.png)"))


def test_a_deleted_slide_leaves_nothing_behind(deck):
    result = edited("pptx", deck, op("delete_slides", slides=3))
    left = b"".join(parts(result.data).values())
    assert titles(result.data) == ["One", "Two"] and "[Slide 3] Three" in result.before
    assert not any(trace in left for trace in (b"Secret", b"slide3.xml", b"hlinkClick", b'sldId id="258"'))
    with pytest.raises(DocumentError, match="every slide"):
        edit(deck, op("delete_slides", slides="1-3"))


def test_a_picture_takes_free_room_or_its_box(deck):
    after = edit(
        deck, op("picture", slide=3, path="a"), op("picture", slide=1, path="a", box=[50, 0, 50, 100]), a=picture()
    )
    boxed, free = (slides(after)[number].shapes[-1] for number in (0, 2))
    assert free.left >= Cm(11) and abs(free.width - 2 * free.height) < 3
    assert boxed.left == boxed.width == pptx.Presentation().slide_width // 2


@pytest.mark.parametrize("newer", [False, True])
def test_a_comment_is_in_the_format_that_the_deck_uses(deck, newer):
    if newer:
        members, listing = parts(deck), "ppt/_rels/presentation.xml.rels"
        kind = b"http://schemas.microsoft.com/office/2018/10/relationships/authors"
        link = b'<Relationship Id="x" Type="%s" Target="a.xml"/>' % kind
        members[listing] = members[listing].replace(b"</Relationships>", link + b"</Relationships>")
        deck = zipped(
            members | {"ppt/a.xml": '<authorLst xmlns="http://schemas.microsoft.com/office/powerpoint/2018/8/main"/>'}
        )
    after = edit(deck, op("comment", on="rice", text="Which kind?"), op("comment", on="tea", text="Green?"))
    assert re.search(r"(?s)Buddy.*Which kind\?.*Green\?", read(after, pages="2"))
    assert ("ppt/commentAuthors.xml" in parts(after)) != newer
