"""Word files and decks with the things that Office keeps beside the text, and a search of every byte of a file."""

import io

import docx
import pptx
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from lxml import etree
from PIL import Image, PngImagePlugin

from buddy.office import create
from tests.office.edited_files import parts, saved
from tests.office.prose_files import para, run, xml

RELATED = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.{}+xml"
_STORE = "{11111111-2222-3333-4444-555555555555}"


def holding(data, word):
    """Return the members, of embedded packages too, that hold the word."""
    members = parts(data).items()
    return [name for name, part in members if word.encode() in part or (part[:2] == b"PK" and holding(part, word))]


def marked_picture(word):
    (info := PngImagePlugin.PngInfo()).add_text("docx", word)
    Image.new("RGB", (9, 9)).save(file := io.BytesIO(), "PNG", pnginfo=info)
    return file.getvalue()


def chart(word):
    return f"```chart\ncolumn: Sales\nFirm,2026,2027\n{word},9,8\nOthers,4,3\n```\n"


def field(code, result):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end"))
    halves = (f'<w:r><w:instrText xml:space="preserve">{half}</w:instrText></w:r>' for half in (code[:20], code[20:]))
    return f"{begin}{''.join(halves)}{separate}{run(result)}{end}"


def row(*cells):
    return (
        "<w:tr>" + "".join(f"<w:tc>{cell if cell.startswith('<') else para(cell)}</w:tc>" for cell in cells) + "</w:tr>"
    )


def table(*rows):
    return f"<w:tbl><w:tblPr/><w:tblGrid/>{''.join(rows)}</w:tbl>"


class Word:
    """Each method but `save` returns markup for a paragraph, in which the text `shown` carries a hidden `word`."""

    def __init__(self, markdown="x"):
        self.document = docx.Document(io.BytesIO(create("docx", markdown, {}).data))
        self.charts = [etree.tostring(one).decode() for one in self.document.element.xpath("//w:r[w:drawing]")]
        self._notes, self._comments, self._people, self._values, self._count = "", "", "", "", 0

    def _number(self):
        self._count += 1
        return self._count

    def text(self, shown, word):
        return run(shown)

    def link(self, shown, word):
        key = self.document.part.relate_to(f"https://example.com/{word}", f"{RELATED}/hyperlink", is_external=True)
        return f'<w:hyperlink r:id="{key}">{run(shown)}</w:hyperlink>'

    def field(self, shown, word):
        return field(f' HYPERLINK "https://example.com/{word}" ', shown)

    def bookmark(self, shown, word):
        number = self._number()
        return f'<w:bookmarkStart w:id="{number}" w:name="{word}"/>{run(shown)}<w:bookmarkEnd w:id="{number}"/>'

    def comment(self, shown, word):
        named = f'w:id="{self._number()}"'
        self._comments += f'<w:comment {named} w:author="{word}" w:initials="Q">{para(word)}</w:comment>'
        self._people += f'<person n:author="{word}"/>'
        reference = f"<w:r><w:commentReference {named}/></w:r>"
        return f"<w:commentRangeStart {named}/>{run(shown)}<w:commentRangeEnd {named}/>{reference}"

    def footnote(self, shown, word):
        named = f'w:id="{self._number()}"'
        self._notes += f"<w:footnote {named}>{para(self.comment(word, word))}</w:footnote>"
        return f"{run(shown)}<w:r><w:footnoteReference {named}/></w:r>"

    def control(self, shown, word):
        name = f"v{self._number()}"
        self._values += f"<{name}>{word}</{name}>"
        binding = f'<w:dataBinding w:xpath="/data/{name}" w:storeItemID="{_STORE}"/>'
        return f"<w:sdt><w:sdtPr>{binding}</w:sdtPr><w:sdtContent>{run(shown)}</w:sdtContent></w:sdt>"

    def picture(self, shown, word):
        inline = self.document.part.new_pic_inline(io.BytesIO(marked_picture(word)), None, None)
        inline.docPr.attrib.update({"descr": word, "id": str(self._number())})
        return f"{run(shown)}<w:r><w:drawing>{etree.tostring(inline).decode()}</w:drawing></w:r>"

    def chart(self, shown, word):
        return run(shown) + self.charts.pop(0)

    def add(self, name, kind, content, owner=None, content_type=None):
        content_type = content_type or _TYPE.format(f"wordprocessingml.{kind}")
        part = Part(PackURI(name), content_type, content.encode(), self.document.part.package)
        family = "http://schemas.microsoft.com/office/2011/relationships" if kind == "people" else RELATED
        return part, (owner or self.document.part).relate_to(part, f"{family}/{kind}")

    def save(self, body):
        self.document.element.body[:-1] = etree.fromstring(xml("w:body", body))
        if self._notes:
            self.add("/word/footnotes.xml", "footnotes", xml("w:footnotes", self._notes))
        if self._comments:
            self.add("/word/comments.xml", "comments", xml("w:comments", self._comments))
            space = "http://schemas.microsoft.com/office/word/2012/wordml"
            self.add("/word/people.xml", "people", f'<people xmlns="{space}" xmlns:n="{space}">{self._people}</people>')
        if self._values:
            item, _ = self.add(
                "/customXml/item9.xml", "customXml", f"<data>{self._values}</data>", None, "application/xml"
            )
            space = "http://schemas.openxmlformats.org/officeDocument/2006/customXml"
            about = f'<s:datastoreItem xmlns:s="{space}" s:itemID="{_STORE}"/>'
            self.add("/customXml/itemProps9.xml", "customXmlProps", about, item, _TYPE.format("customXmlProperties"))
        return saved(self.document)


def presentation(markdown, **files):
    return pptx.Presentation(io.BytesIO(create("pptx", markdown, files).data))


def markup(inner):
    """Return the elements that markup with the usual prefixes stands for."""
    return list(etree.fromstring(xml("x:any", inner)))
