"""Whether the edits changed what a Word file protects. It compares before and after, whatever the operation was."""

from collections.abc import Iterator

from lxml import etree

from buddy.office.docx.document import WordFile
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.markup import OFF, REVISIONS, W, value
from buddy.office.ooxml.text.word_formats import read_characters
from buddy.text.i18n import tr

_TEXTS = ("t", "delText", "instrText", "delInstrText", "v")
_OBJECTS = ("p", "tr", "tab", "br", "sym", "drawing", "pict", "object", "footnoteReference", "endnoteReference")
_INSERTION = etree.XPath("self::w:ins | w:trPr/w:ins", namespaces={"w": W[1:-1]})


class Protection:
    """Made before the edits, it notes how the protected parts stand."""

    def __init__(self, document: WordFile) -> None:
        self._document, self._mode = document, document.restriction
        self._revisions = set(map(_identity, document.everywhere(*REVISIONS))) if self._mode else set()
        self._restricted = self._restricted_content()
        locks = {control: _lock(control) for control in document.everywhere(f"{W}sdt")}
        self._controls = {control: _locked_content(control) for control, lock in locks.items() if "ontent" in lock}
        self._permanent = {control for control, lock in locks.items() if lock.startswith("sdt")}

    def broken(self) -> list[str]:
        """Return a sentence for the user about each protection that the edits went against."""
        questions = []
        locks = (lock for root in self._document.existing("settings") for lock in root.iterfind(f"{W}writeProtection"))
        if any(lock.get(f"{W}hash") or lock.get(f"{W}hashValue") for lock in locks):
            questions.append(tr("Changing this file needs a password in Office, and this change goes around it."))
        document = self._document
        is_restyled = document.has_untracked_looks if self._mode == "trackedChanges" else bool(document.looks)
        if (is_restyled and self._mode) or self._restricted_content() != self._restricted:
            questions.append(tr("Editing is restricted in this document, and this change is not one that it allows."))
        present = set(self._document.everywhere(f"{W}sdt"))
        changed = (one in present and _locked_content(one) != content for one, content in self._controls.items())
        if self._permanent - present or any(changed):
            questions.append(tr("This changes or deletes a locked content control."))
        return questions

    def _restricted_content(self) -> tuple[str, set[tuple[str, ...]]]:
        """Return all that the restriction does not let anyone change, in a form that can be compared."""
        document = self._document
        if not self._mode:
            return "", set()
        roots = [story.root for story in document.stories()]
        if self._mode == "trackedChanges":
            settled = self._revisions - set(map(_identity, document.everywhere(*REVISIONS)))
            return "".join(piece for root in roots for piece in self._untracked(root)), settled
        roots += [] if self._mode == "comments" else document.existing("comments")
        outside = _outside_fields if self._mode == "forms" else _outside_exceptions
        return "".join(piece for root in roots for piece in outside(root)), set()

    def _untracked(self, parent: Element) -> Iterator[str]:
        """Yield the content as it would be if the tracked changes of these edits were rejected."""
        for child in parent.iterchildren("{*}*"):
            if local_name(child) in ("pPr", "trPr") or any(map(self._is_new, _INSERTION(child))):
                continue
            yield from self._untracked(child)
            if child.tag not in REVISIONS and not any(map(self._is_new, child.iterfind(f"{W}pPr/{W}rPr/{W}ins"))):
                yield _piece(child)

    def _is_new(self, mark: Element) -> bool:
        return _identity(mark) not in self._revisions


def _identity(mark: Element) -> tuple[str, ...]:
    """Return a key that both halves of a revision share after an edit has split it."""
    return tuple(mark.get(f"{W}{name}", "") for name in ("id", "author", "date"))


def _piece(element: Element) -> str:
    """Return what the element adds to the content. It is the same however the text is cut into runs."""
    name = local_name(element)
    if name in _TEXTS:
        return element.text or ""
    if name == "textpath":
        return str(element.get("string", ""))
    return f"\0{name}" if name in _OBJECTS or element.tag in REVISIONS else ""


def _outside_exceptions(root: Element) -> Iterator[str]:
    """Yield the content outside the ranges that everyone may edit."""
    ranges = set()
    for _, element in etree.iterwalk(root, tag="{*}*"):
        if element.tag == f"{W}permStart" and element.get(f"{W}edGrp") == "everyone":
            ranges.add(element.get(f"{W}id"))
        elif element.tag == f"{W}permEnd":
            ranges.discard(element.get(f"{W}id"))
        elif not ranges:
            yield _piece(element)


def _outside_fields(root: Element) -> Iterator[str]:
    """Yield the content outside form fields, content controls and the sections that are not protected."""
    sections = [one for one in root.iter(f"{W}sectPr") if local_name(one.getparent()) != "sectPrChange"]
    open_sections = (value(section, "formProt") in OFF for section in sections)
    is_open, fields = next(open_sections, False), []
    for _, element in etree.iterwalk(root, tag="{*}*"):
        if element.tag == f"{W}fldChar":
            if (kind := element.get(f"{W}fldCharType")) == "begin":
                fields.append(element.find(f"{W}ffData") is not None)
            elif kind == "end" and fields:
                fields.pop()
        if not (is_open or any(fields)) and (piece := _piece(element)):
            yield piece if next(element.iterancestors(f"{W}sdt"), None) is None else ""
        if element.tag == f"{W}p" and element.find(f"{W}pPr/{W}sectPr") is not None:
            is_open = next(open_sections, False)


def _lock(control: Element) -> str:
    """Return Word's name for the lock. A group keeps its content as it is, but for the controls in it."""
    lock = value(control, "sdtPr/lock") or ""
    return f"{lock} content" if control.find(f"{W}sdtPr/{W}group") is not None else lock


def _locked_content(control: Element) -> str:
    """Return the control's content, without that of the controls in it, which have locks of their own."""
    own = (one for one in control.iterdescendants("{*}*") if next(one.iterancestors(f"{W}sdt")) is control)
    return "".join(map(_with_look, own))


def _with_look(element: Element) -> str:
    """Return what the element adds to the content, with the formats of each character."""
    look = read_characters(element.getparent().find(f"{W}rPr")) if element.tag == f"{W}t" else ""
    return "".join(f"{character}{look}" for character in _piece(element))
