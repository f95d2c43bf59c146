"""How a preview tells a person of a change of look."""

import itertools
from collections.abc import Iterable, Mapping

from buddy.text.i18n import tr

_QUOTED = 3


def excerpt(texts: Iterable[str], count: int) -> str:
    """Return the first words of the first few of `count` paragraphs."""
    starts = (" ".join(text.split()) for text in texts if text.strip())
    quoted = " ".join(f"“{text[:24]}{'…' * (len(text) > 24)}”" for text in itertools.islice(starts, _QUOTED))
    return quoted if count == 1 and quoted else f"{quoted} ({tr('{count} paragraphs', count=count)})".strip()


def in_words(settings: Mapping[str, object]) -> str:
    """Return the fields of an operation in the user's language, without those that are None."""
    names = _names()
    given = ((names.get(name, name), setting) for name, setting in settings.items() if setting is not None)
    return ", ".join(name if setting is True else f"{name}: {_value(name, setting)}" for name, setting in given)


def _value(name: str, setting: object) -> str:
    if isinstance(setting, list | tuple):
        return " / ".join(_value(name, one) for one in setting)
    if isinstance(setting, float):
        return f"{setting:g}"
    return tr("off") if setting is False else _choices().get(str(setting), str(setting))


def _names() -> dict[str, str]:
    return {
        "bold": tr("bold"),
        "italic": tr("italic"),
        "underline": tr("underline"),
        "strike": tr("strikethrough"),
        "script": tr("raised or lowered"),
        "color": tr("colour"),
        "highlight": tr("highlight"),
        "font": tr("font"),
        "east_asian_font": tr("Chinese font"),
        "size": tr("size"),
        "align": tr("alignment"),
        "fill": tr("fill"),
        "indent": tr("first-line indent"),
        "indent_left": tr("left indent"),
        "indent_right": tr("right indent"),
        "line_spacing": tr("line spacing"),
        "space_before": tr("space before"),
        "space_after": tr("space after"),
        "keep_with_next": tr("kept with the next paragraph"),
        "page_break_before": tr("starts a new page"),
        "line_below": tr("line below"),
        "style": tr("style"),
        "clear": tr("own formats removed"),
        "based_on": tr("based on"),
        "level": tr("level"),
        "link": tr("link"),
        "marks": tr("bullets or numbers"),
        "orientation": tr("orientation"),
        "margins_cm": tr("margins in cm"),
        "columns": tr("columns of text"),
        "header_cm": tr("header from the edge, in cm"),
        "footer_cm": tr("footer from the edge, in cm"),
        "gutter_cm": tr("binding margin in cm"),
        "numbers": tr("page numbers"),
        "start_at": tr("starts at"),
        "different_first": tr("different first page"),
        "valign": tr("vertical alignment"),
        "borders": tr("borders"),
        "border_color": tr("border colour"),
        "header_rows": tr("header rows"),
        "widths_cm": tr("column widths in cm"),
        "width_cm": tr("width in cm"),
        "height_cm": tr("height in cm"),
        "width_percent": tr("width in percent"),
        "merge": tr("cells merged"),
        "path": tr("replaced by"),
        "like": tr("styles, page set-up, headers and footers from"),
        "break": tr("break"),
        "text": tr("text"),
        "pages": tr("pages"),
        "kind": tr("kind"),
        "box": tr("left, top, width and height in percent"),
        "line": tr("outline"),
        "line_width": tr("line width"),
        "dash": tr("dashed"),
        "arrow": tr("arrow"),
        "rotation": tr("rotation"),
        "vertical": tr("upright text"),
        "order": tr("layer"),
        "to_slide": tr("moved to slide"),
        "heading_font": tr("font of headings"),
        "title": tr("title"),
        "stacked": tr("stacked"),
        "labels": tr("data labels"),
        "legend": tr("legend"),
        "colors": tr("colours"),
        "number_format": tr("number format"),
        "x_axis": tr("axis of categories"),
        "y_axis": tr("axis of values"),
        "y2_axis": tr("second axis"),
        "axis": tr("axis"),
        "min": tr("minimum"),
        "max": tr("maximum"),
        "gridlines": tr("gridlines"),
        "trendline": tr("trendline"),
        "data": tr("data"),
        "at": tr("position"),
        "keep_together": tr("kept on one page"),
        "description": tr("Alt text"),
        "delete": tr("deleted"),
        "blanks": tr("paragraphs without text deleted"),
    }


def _choices() -> dict[str, str]:
    return {
        "left": tr("left"),
        "center": tr("centred"),
        "right": tr("right"),
        "justify": tr("justified"),
        "distribute": tr("distributed"),
        "top": tr("top"),
        "bottom": tr("bottom"),
        "none": tr("none"),
        "column": tr("columns"),
        "bar": tr("bars"),
        "line": tr("line"),
        "pie": tr("pie"),
        "secondary": tr("second axis"),
        "portrait": tr("portrait"),
        "landscape": tr("landscape"),
        "first": tr("first"),
        "odd": tr("odd"),
        "even": tr("even"),
        "continue": tr("continued"),
        "super": tr("raised"),
        "sub": tr("lowered"),
        "grid": tr("all lines"),
        "three_line": tr("three lines"),
        "outer": tr("outer lines"),
        "horizontal": tr("horizontal lines"),
        "page": tr("new page"),
        "section": tr("new section"),
        "continuous": tr("new section on the same page"),
        "odd_page": tr("new section on an odd page"),
    }
