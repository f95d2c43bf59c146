"""Marks Hebrew and Arabic in a new paragraph. Word takes the direction from these marks, and not from the letters."""

import copy
import itertools
from typing import Any

from docx.text.font import Font

from buddy.office.docx.styles import element
from buddy.office.layout.bidi import RIGHT_TO_LEFT
from buddy.office.text.direction import is_right_to_left, language_of, levels

_AFTER_BIDI = ("w:spacing", "w:ind", "w:jc", "w:rPr", "w:sectPr")


def mark_direction(paragraph: Any, content: str) -> None:
    """Give a `w:p` the direction of its `content`, and split its runs wherever theirs changes."""
    if not RIGHT_TO_LEFT.search(content):
        return
    if from_the_right := is_right_to_left(content):
        paragraph.get_or_add_pPr().insert_element_before(element("bidi"), *_AFTER_BIDI)
    runs = [run for run in paragraph.xpath("w:r | w:hyperlink/w:r") if run.text]
    text = "".join(run.text for run in runs)
    sides, language = iter(levels(text, from_the_right)), language_of(text)
    for run in runs:
        letters = zip(run.text, sides, strict=False)
        run.clear_content()
        for is_from_the_right, group in itertools.groupby(letters, lambda pair: pair[1] == 1):
            run.addprevious(piece := copy.deepcopy(run))
            piece.text = "".join(letter for letter, _ in group)
            if is_from_the_right:
                font = Font(piece)
                font.rtl, font.cs_bold, font.cs_italic = True, font.bold, font.italic
                piece.rPr.append(element("lang", bidi=language))
        run.getparent().remove(run)
