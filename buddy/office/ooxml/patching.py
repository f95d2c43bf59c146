"""The operation `xml`, which changes one part of any Office file directly, and the checks that make that safe."""

import io
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from lxml import etree
from pydantic import Field

from buddy.office import inventories
from buddy.office.errors import DocumentError
from buddy.office.ooxml.active_content import active_content
from buddy.office.ooxml.archive import Archive
from buddy.office.ooxml.package import CONTENT_TYPES, Element, Package, local_name, parse
from buddy.office.ooxml.strict import transitional
from buddy.office.operation import Example, Operation
from buddy.office.types import Edited
from buddy.text.i18n import tr
from buddy.text.plain import one_line

_LINE = re.compile(r"(?s).{1500}.*?>(?=<)|.+")
_PROTECTION = re.compile(
    rb"""<(?:\w+:)?(?:modifyVerifier|(?:writeProtection|fileSharing)[^>]*(?:hash|assword)"""
    rb"""|\w+Protection\s[^>]*?(?:enforcement|sheet|content|lockStructure)=["'](?:1|true|on))"""
)
_LOCK = re.compile(rb"""<\w+:lock\s[^>]*["'](?:sdt|content)\w+""")


class Patch(Operation):
    """Replaces `old`, which must occur once in that part. Put it before other edits, which rewrite the XML."""

    op = "xml"
    example: ClassVar[Example] = {
        "part": "ppt/slides/slide2.xml",
        "old": "</p:clrMapOvr>",
        "new": "</p:clrMapOvr><p:transition><p:fade/></p:transition>",
    }
    part: str
    old: str = Field(min_length=1)
    new: str

    def name_in(self, package: Package) -> str:
        """Return the part's name as the file spells it. Raise an error unless it may be patched."""
        name = _xml_part(package.parts, self.part)
        if name == CONTENT_TYPES or name.lower().endswith(".rels") or name.startswith("_xmlsignatures"):
            raise DocumentError("Relationships, content types and signatures cannot be patched.", "bad_arguments")
        return name

    def applied_to(self, xml: bytes) -> bytes:
        """Return the patched XML, which is well formed."""
        text = _as_text(xml)
        # A reading breaks long lines between tags.
        old = self.old if self.old in text else re.sub(r">\s*\n\s*<", "><", self.old)
        if (count := text.count(old)) != 1:
            advice = "Add more of what is around it." if count else "Copy it from read_file with part."
            raise DocumentError(f"old occurs {count} times in {self.part}, and must occur once. {advice}", "not_found")
        patched = re.sub(r"^<\?xml[^>]*>\s*", "", text.replace(old, self.new)).encode()
        try:
            root = parse(patched)
        except etree.XMLSyntaxError as error:
            raise DocumentError(f"The result is not well-formed XML: {error.msg}.", "bad_arguments") from None
        if root.getroottree().docinfo.doctype or root.tag != next(etree.iterparse(io.BytesIO(xml), ["start"]))[1].tag:
            raise DocumentError("A patch cannot add a DOCTYPE, or change the root element.", "bad_arguments")
        return b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n' + patched


def part_lines(data: bytes, name: str) -> Iterator[str]:
    """Yield the lines of a part as it is stored, or for "/" the list of parts."""
    if not data.startswith(b"PK"):
        raise DocumentError("Only an xlsx, docx or pptx file has parts. Read it without part.", "bad_arguments")
    parts = Archive(transitional(data))
    if not name.strip("/"):
        yield from (f"{part} ({len(parts.stored(part))} bytes)" for part in parts)
        return
    for line in _as_text(parts[_xml_part(parts, name)]).split("\n"):
        yield from _LINE.findall(line.rstrip("\r"))


def _xml_part(parts: Archive, name: str) -> str:
    if not (found := parts.spelling(name.lstrip("/"))):
        raise DocumentError(f'There is no part {name!r}. read_file with "part": "/" lists them.', "not_found")
    if not parts[found].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
        raise DocumentError(f"{found} is not XML.", "bad_arguments")
    return found


def _as_text(xml: bytes) -> str:
    return xml.decode("utf-16" if xml.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")


def patch_part(package: Package, edit: Patch) -> tuple[Element, Element]:
    """Return the part's tree as it is, and as the patch would make it. A chart's numbers must stay."""
    name = edit.name_in(package)
    old, new = package.xml(name), parse(edit.applied_to(package.read(name)))
    old_data, new_data = ([one.text for one in root.iterfind(".//{*}pt/{*}v")] for root in (old, new))
    if old_data != new_data and local_name(old) == "chartSpace":
        raise DocumentError("That would put the chart out of step with its workbook. Use edit_chart.", "bad_arguments")
    return old, new


def update_in_place(old: Element, new: Element) -> None:
    """Make one tree like another in place. Unchanged elements stay, since the editor knows them by identity."""
    if not new.nsmap.items() <= old.nsmap.items():
        prefixes = {prefix for one in (old, new) for node in one.iter("{*}*") for prefix in node.nsmap if prefix}
        etree.cleanup_namespaces(old, top_nsmap=new.nsmap, keep_ns_prefixes=prefixes)
    old.attrib.clear()
    old.attrib.update(new.attrib)
    old.text = new.text
    olds, news = list(old), list(new)
    for end in (-1, 0):
        while olds and news and _is_same(olds[end], news[end]):
            del olds[end], news[end]
    if len(olds) == len(news) == 1 and olds[0].tag == news[0].tag and isinstance(olds[0].tag, str):
        olds[0].tail = news[0].tail
        update_in_place(olds[0], news[0])
    elif olds or news:
        start = old.index(olds[0]) if olds else new.index(news[0])
        old[start : start + len(olds)] = news


def _is_same(one: Element, other: Element) -> bool:
    return bool(etree.tostring(one) == etree.tostring(other))


def checked(name: str, data: bytes, edited: Edited, patches: Sequence[Patch]) -> Edited:
    """Return the result with the patches in its preview, and with any question. Raise an error if it is unsafe."""
    before, after = transitional(data), edited.data
    if gained := Counter(active_content(after, fetching=True)) - Counter(active_content(before, fetching=True)):
        what = one_line(next(iter(gained)), 80)
        raise DocumentError(f"The file would gain something that runs or fetches: {what}. Nothing was changed.")
    if faults := _schema_errors(after):
        faults -= _schema_errors(before)
    if faults:
        listed = "\n".join(f"{part}: {fault[:400]}" for part, fault in list(faults)[:5])
        raise DocumentError(f"Office would refuse the result. Nothing was changed.\n{listed}", "bad_arguments")
    questions = [edited.question]
    if _count(_PROTECTION, before) or _count(_LOCK, after) < _count(_LOCK, before):
        questions.append(tr("The file is protected, and a change to its XML goes around that or lifts it."))
    old, new = (inventories.by_kind(inventories.inventory(name, one)) for one in (before, after))
    if lost := (old - new)["formulas"]:
        questions.append(tr("This removes formulas ({count}).", count=lost))
    return replace(
        edited,
        before="\n".join([edited.before, *(f"[{one.part}] {one_line(one.old, 1000)}" for one in patches)]).strip(),
        after="\n".join([edited.after, *(f"[{one.part}] {one_line(one.new, 1000)}" for one in patches)]).strip(),
        question=" ".join(filter(None, questions)),
    )


def _count(pattern: re.Pattern[bytes], data: bytes) -> int:
    return sum(len(pattern.findall(xml)) for name, xml in Archive(data).items() if name.endswith(".xml"))


def _schema_errors(data: bytes) -> Counter[tuple[str, str]]:
    """Return what the validator faults, by part. It faults some files that Office saved, so only new ones count."""
    from openxml_audit import FileFormat, OpenXmlValidator, ValidationSeverity

    with tempfile.TemporaryDirectory() as folder:
        main = Package(data).related("", "officeDocument")[0]
        path = Path(folder, "file" + {"xl": ".xlsx", "ppt": ".pptx"}.get(main.partition("/")[0], ".docx"))
        path.write_bytes(data)
        errors = OpenXmlValidator(FileFormat.MICROSOFT_365, max_errors=0).validate(path).errors
    return Counter((one.part_uri, one.description) for one in errors if one.severity == ValidationSeverity.ERROR)
