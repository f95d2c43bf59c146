"""Adding a table of contents, cross-references and notes."""

import re
from typing import ClassVar, Literal

from pydantic import Field

from buddy.office.docx.contents import Entries, can_update, sources
from buddy.office.docx.document import WordFile
from buddy.office.docx.fields import Bookmarks, field_runs, fields_in, live_fields, run_with
from buddy.office.docx.notes import Notes
from buddy.office.docx.operations.captions import is_chinese, label_runs, sequence_named
from buddy.office.docx.operations.inserting import Placed, place_of, put
from buddy.office.docx.outline import Outline
from buddy.office.docx.page_breaks import avoiding_empty_pages
from buddy.office.docx.placing import insert_runs, start_page
from buddy.office.docx.stylesheet import Stylesheet
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.finding import anchor, match_at
from buddy.office.ooxml.text.markup import W, contents, enclosing, is_word, word_element
from buddy.office.ooxml.text.operations import Searching, Text, Trackable, Where, Words
from buddy.office.ooxml.text.runs import new_runs, text_of
from buddy.office.ooxml.text.schema import ensure
from buddy.office.operation import Example


class Toc(Placed):
    """Adds a table of contents from the headings, by default before the first. Without a place, it renews the one that
    the document has."""

    op = "toc"
    example: ClassVar[Example] = {"before": "Introduction"}
    common: ClassVar[tuple[str, ...]] = (*Placed.common, "in_cell")
    levels: int | None = Field(None, ge=1, le=9, description="the deepest heading listed, 3 by default")
    of: Words | None = Field(None, description='a label such as "Figure" or "表", to list those captions instead')
    title: Text | None = Field(None, description='"" for none')
    page_break: Literal["after", "both", "none"] = "after"


class CrossReference(Searching, Trackable):
    """Replaces the words `on` with a live reference `to` a caption, heading or numbered clause."""

    op = "cross_reference"
    example: ClassVar[Example] = {"on": "the table below", "to": "Costs by team"}
    on: Words
    to: Where
    show: Literal["number", "text", "page"] | None = Field(None, description="by default its number, if it has one")


class Footnote(Searching, Trackable):
    """Adds a footnote, with its mark after the words `on`."""

    op = "footnote"
    example: ClassVar[Example] = {"on": "grew by 12%.", "text": "Annual report, p. 4."}
    on: Words
    text: Words
    endnote: bool = False


def toc(document: WordFile, edit: Toc) -> str:
    fields, outline = live_fields(document), Outline(document)
    sequence = sequence_named(fields, edit.of) if edit.of else None
    existing = [one for one in fields if one.kind == "TOC" and one.switch("c") == sequence]
    is_new = not existing or bool(edit.before or edit.after or edit.instead_of)
    if is_new:
        with avoiding_empty_pages(document, document.tracker(edit)):
            start = _add_table(document, edit, outline, sequence)
        fields, outline = live_fields(document), Outline(document)
        table = next(one for one in fields if one.start is start)
    elif edit.levels and not sequence:
        (table := existing[0]).recode(re.sub(r'(\\o\s*"\d-)\d', rf"\g<1>{edit.levels}", existing[0].code))
    else:
        table = existing[0]
    document.pages_are_due = True
    if not can_update(table, fields):
        document.switch_on("updateFields")
        return "Only Word can work out this table's entries, and it is asked to on opening. Tell the user."
    if not (wanted := sources(document, table, outline, fields)):
        advice = "Add them with caption first." if sequence else "Give the headings a style with format first."
        raise DocumentError(
            f"There are no {'such captions' if sequence else 'headings'} to list. {advice}", "not_found"
        )
    Entries(document, table, document.tracker(edit)).update(wanted, anew=True)
    document.touch(document.root)
    return f"It lists {len(wanted)} entries." + " The document had such a table already." * bool(is_new and existing)


def _add_table(document: WordFile, edit: Toc, outline: Outline, sequence: str | None) -> Element:
    """Add a TOC field with no entries yet, under its title, and return the run that begins it."""
    headings = [one for one in outline.headings if text_of(one).strip()]
    first = next((one for one in outline.paragraphs if text_of(one).strip()), None)
    has_title = len(headings) > 1 and headings[0] is first and outline.has_one_top()
    lowest = 2 if has_title and (edit.levels or 3) > 1 else 1  # the document's own title is no entry
    code = f'TOC \\h \\z \\c "{sequence}"' if sequence else f'TOC \\o "{lowest}-{edit.levels or 3}" \\h \\z \\u'
    place = place_of(document, edit)
    if not place.match and headings:
        place, edit = place._replace(block=headings[lowest - 1]), edit.model_copy(update={"before": 1})
    if place.part != document.main:
        raise DocumentError("A table of contents belongs in the body. Choose text there.", "bad_arguments")
    blocks, runs = [word_element("p")], field_runs(code, "")
    blocks[0].extend(runs)
    if title := _title(edit, is_chinese("".join(map(text_of, headings)))) if edit.title is None else edit.title:
        blocks.insert(0, heading := word_element("p"))
        ensure(heading, "pPr/pStyle", val=document.style("TOC Heading").get(f"{W}styleId"))
        if is_chinese(title):
            ensure(heading, "pPr/jc", val="center")
        heading.extend(new_runs(heading, title, None))
    put(document, place, blocks, edit)
    if edit.page_break != "none":
        start_page(next(blocks[-1].itersiblings(f"{W}p", f"{W}tbl", f"{W}sdt"), None), document.tracker(edit))
    if edit.page_break == "both":
        start_page(blocks[0], None)
    return runs[0]


def _title(edit: Toc, in_chinese: bool) -> str:
    if edit.of:
        return f"{edit.of}目录" if is_chinese(edit.of) else f"List of {edit.of.removesuffix('s')}s"
    return "目录" if in_chinese else "Contents"


def cross_reference(document: WordFile, edit: CrossReference) -> None:
    target = match_at(document, edit.to, Searching()).paragraph
    match = anchor(document, edit.on, edit)
    if not is_word(target) or not text_of(target).strip() or match.paragraph is target:
        raise DocumentError("to must be another paragraph with text, outside charts and SmartArt.", "bad_arguments")
    label, number = label_runs(target, fields_in([target])), Outline(document).labels.get(target, "").rstrip(".")
    if (show := edit.show or ("number" if label or number else "text")) == "number" and not (label or number):
        raise DocumentError("That paragraph has no automatic number. Show its text, or use caption.", "bad_arguments")
    inside = label if show == "number" and label else contents(target)
    name, text = Bookmarks(document).add("_Ref", inside[0], inside[-1]), text_of(inside)
    if show == "page":
        code, text, document.pages_are_due = f"PAGEREF {name} \\h", "", True
    elif show == "number" and not label:
        code, text = f"REF {name} \\r \\h", number
    else:
        code = f"REF {name} \\h"
    insert_runs(document, match, lambda look: field_runs(code, text, look), document.tracker(edit), replacing=True)


def footnote(document: WordFile, edit: Footnote) -> None:
    match, kind = anchor(document, edit.on, edit), "endnote" if edit.endnote else "footnote"
    if match.passage.story.kind != "body" or enclosing(match.paragraph, "txbxContent") is not None:
        raise DocumentError("Word has notes only in the body, outside text boxes. Choose text there.", "bad_arguments")
    raised, tracker = word_element("rPr"), document.tracker(edit)
    ensure(raised, "rStyle", val=_raised_style(document, f"{kind} reference"))
    lines: list[Element] = []
    for line in edit.text.split("\n"):
        ensure(paragraph := word_element("p"), "pPr/pStyle", val=document.style(f"{kind} text").get(f"{W}styleId"))
        paragraph.extend([] if lines else [run_with(word_element(f"{kind}Ref"), raised)])
        paragraph.extend(new_runs(paragraph, line if lines else f" {line}", None))
        lines.append(paragraph)
    note = Notes(document).add(kind, lines)
    if tracker:
        tracker.block(note, "ins")
    mark = run_with(word_element(f"{kind}Reference", id=note.get(f"{W}id")), raised)
    insert_runs(document, match, lambda _: [mark], tracker)
    document.touch(note)


def _raised_style(document: WordFile, name: str) -> str:
    """Return the id of the style of a note's mark, making it if the document lacks it."""
    styles = Stylesheet(document.ensure("styles"))
    if (style := styles.find(name)) is None:
        ensure(style := word_element("style", type="character"), "name", val=name)
        ensure(styles.enter(style), "rPr/vertAlign", val="superscript")
    return str(style.get(f"{W}styleId"))
