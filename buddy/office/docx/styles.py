"""The blank Word document that Buddy starts from: A4, with fonts that suit Chinese, and lists that nest."""

import datetime
import itertools
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml.ns import nsdecls, qn
from docx.oxml.parser import parse_xml
from docx.shared import Mm, Pt, RGBColor

LIST_INDENT = Pt(21)
DEEPEST_LIST = 8


def element(tag: str, inner: str = "", **attributes: object) -> Any:
    written = " ".join(f'w:{name}="{value}"' for name, value in attributes.items())
    return parse_xml(f"<w:{tag} {nsdecls('w')} {written}>{inner}</w:{tag}>")


def shading() -> Any:
    return element("shd", val="clear", color="auto", fill="F2F2F2")


def blank_document() -> Any:
    document: Any = docx.Document()
    page = document.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = Mm(25)
    about = document.core_properties
    about.author = about.comments = ""
    about.created = about.modified = datetime.datetime.now(datetime.UTC)
    _drop_unused(document)
    _suit_chinese(document)
    _add_styles(document.styles)
    _suit_complex_scripts(document.styles)
    _number_pages(page.footer)
    for compatibility in document.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        compatibility.set(qn("w:val"), "15")
    return document


def _drop_unused(document: Any) -> None:
    """Remove the library's hundred coloured table styles, its second copy of all styles, and its thumbnail."""
    for style in document.styles.element.xpath("w:style[w:tblStylePr]"):
        style.getparent().remove(style)
    for links in (document.part.rels, document.part.package.rels):
        for key in [key for key, link in links.items() if link.reltype.endswith(("stylesWithEffects", "thumbnail"))]:
            del links[key]


def _suit_chinese(document: Any) -> None:
    """Set the fonts for Chinese. The library's are for Japanese, so Word would draw Chinese in a mix of two."""
    for fonts in document.styles.element.xpath("//w:rFonts[@w:eastAsiaTheme]"):
        del fonts.attrib[qn("w:eastAsiaTheme")]
        fonts.set(qn("w:eastAsia"), "Microsoft YaHei")
    for language in (*document.styles.element.xpath("//w:lang"), *document.settings.element.xpath("//w:themeFontLang")):
        language.set(qn("w:eastAsia"), "zh-CN")


def _suit_complex_scripts(styles: Any) -> None:
    """Give Hebrew and Arabic each style's size, weight and slant, which Word keeps apart for them."""
    for name in ("sz", "b", "i"):
        for stale in styles.element.xpath(f"w:style/w:rPr/w:{name}Cs"):
            stale.getparent().remove(stale)
        for setting in styles.element.xpath(f"w:style/w:rPr/w:{name}"):
            setting.addnext(element(f"{name}Cs", val=setting.get(qn("w:val"), "1")))


def _add_styles(styles: Any) -> None:
    styles["Normal"].font.name = "Calibri"
    styles["Normal"].paragraph_format.space_after = Pt(8)
    for level, size in enumerate((18, 15, 13, 12, 11, 11), 1):
        heading = styles[f"Heading {level}"]
        heading.font.size, heading.font.bold, heading.font.italic = Pt(size), True, False
        heading.font.color.rgb = RGBColor(0x1F, 0x4E, 0x79)
        heading.paragraph_format.space_after = Pt(6)
    styles["Caption"].font.bold, styles["Caption"].font.color.rgb = False, RGBColor(0x59, 0x59, 0x59)
    styles["Caption"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    for border in styles["Table Grid"].element.xpath(".//w:tblBorders/*"):
        border.set(qn("w:color"), "BFBFBF")
    styles["Quote"].font.italic = False  # Chinese has no italics, only a slant that is hard to read
    styles["Quote"].font.color.rgb = RGBColor(0x59, 0x59, 0x59)
    styles["Quote"].paragraph_format.left_indent = LIST_INDENT
    for name in ("Code", "Table Text"):
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        styles[name].font.size = Pt(10)
    styles["Code"].font.name = "Consolas"
    styles["Code"].element.get_or_add_pPr().append(shading())
    styles["Table Text"].paragraph_format.space_before = styles["Table Text"].paragraph_format.space_after = Pt(3)
    styles["Table Text"].paragraph_format.line_spacing = 1
    styles["Table Text"].element.pPr.get_or_add_ind().attrib.update(
        {qn("w:firstLine"): "0", qn("w:firstLineChars"): "0"}
    )
    styles.add_style("Inline Code", WD_STYLE_TYPE.CHARACTER).font.name = "Consolas"
    link = styles.add_style("Hyperlink", WD_STYLE_TYPE.CHARACTER, builtin=True).font
    link.underline, link.color.rgb = True, RGBColor(0x05, 0x63, 0xC1)


def _number_pages(footer: Any) -> None:
    [paragraph] = footer.paragraphs
    paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
    paragraph._p.append(element("fldSimple", "<w:r><w:t/></w:r>", instr="PAGE"))


class Lists:
    def __init__(self, document: Any) -> None:
        self._numbering = document.part.numbering_part.element
        taken = self._numbering.xpath("w:abstractNum/@w:abstractNumId | w:num/@w:numId")
        self._ids = itertools.count(1 + max(map(int, taken), default=0))
        self._first = self._numbering.find(qn("w:num"))
        for leftover in self._numbering.findall(qn("w:numIdMacAtCleanup")):  # nothing may come after it
            self._numbering.remove(leftover)

    def new(self, start: int | None) -> int:
        """Return the id of a list of its own, so that its numbers start afresh. With no `start`, it has bullets."""
        number = next(self._ids)
        levels = "".join(
            f'<w:lvl w:ilvl="{level}"><w:start w:val="{1 if start is None else start}"/>'
            f'<w:numFmt w:val="{"bullet" if start is None else "decimal"}"/>'
            f'<w:lvlText w:val="{"•◦"[level % 2] if start is None else f"%{level + 1}."}"/>'
            '<w:lvlJc w:val="left"/><w:pPr>'
            f'<w:ind w:left="{LIST_INDENT.twips * (level + 1)}" w:hanging="{LIST_INDENT.twips}"/></w:pPr></w:lvl>'
            for level in range(DEEPEST_LIST + 1)
        )
        instance = element("num", f'<w:abstractNumId w:val="{number}"/>', numId=number)
        self._numbering.append(instance)
        if self._first is None:
            self._first = instance
        self._first.addprevious(element("abstractNum", levels, abstractNumId=number))
        return number
