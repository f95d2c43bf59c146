"""Opening a second Word file, whose text is to come into the first without anything that runs or fetches."""

import re
from collections.abc import Iterator

from buddy.office.docx.document import WordFile
from buddy.office.docx.fields import Bookmarks, Field, fields_in
from buddy.office.docx.merge_parts import link_names
from buddy.office.errors import DocumentError, explaining_damage
from buddy.office.ooxml.active_content import active_content
from buddy.office.ooxml.package import Element, Link, local_name
from buddy.office.ooxml.text.markup import W, remove, unwrap
from buddy.text.i18n import tr

_CALLING_OUT = {
    *("DDE", "DDEAUTO", "INCLUDE", "INCLUDETEXT", "INCLUDEPICTURE", "IMPORT", "LINK", "DATABASE", "RD"),
    *("MACROBUTTON", "QUOTE", "CONTROL"),
}
_HARMLESS = {
    *("image", "hdphoto", "hyperlink", "header", "footer", "printerSettings", "customXml", "chart", "chartEx"),
    *("chartUserShapes", "diagramData", "diagramLayout", "diagramQuickStyle", "diagramColors", "model3d"),
}
_WEB = re.compile(r"(?i)https?://|mailto:|#")
_OBJECTS = "embedded objects, now only pictures"


def opened(document: WordFile, path: str, *, objects: bool = False) -> tuple[WordFile, str]:
    """Return a file that an edit reads, made fit to be taken from, and a note on what that has changed in it."""
    try:
        if not document.files[path].startswith(b"PK"):
            raise DocumentError("It is no .docx, or has a password. Save it as a plain .docx first, with save_as.")
        with explaining_damage():
            source = WordFile(document.files[path])
            roots = _roots(source)
    except DocumentError as error:
        raise DocumentError(f"{path}: {error}", error.kind) from None
    if any(next(root.iter(f"{W}altChunk", f"{W}subDoc"), None) is not None for root in roots.values()):
        raise DocumentError(f"{path} holds other documents. Ask the user to open it in Word and save it again.")
    left_out = dict.fromkeys((*_cut_links(source, document, objects), *_unlink_fields(source, document)))
    for root in roots.values():  # these would point into the other file's data, or clash with this one's ids
        remove(
            *(one for name in ("dataBinding", "placeholder", "id") for one in root.findall(f".//{W}sdtPr/{{*}}{name}"))
        )
        remove(*root.iter(f"{W}entryMacro", f"{W}exitMacro"))
    notes = [f"Left out of {path}: {'; '.join(left_out)}. Tell the user."] if left_out else []
    if addresses := sorted(set(_local_links(source)) - set(_local_links(document))):
        document.brought += [(tr("Link address"), address) for address in addresses]
        notes.append(f"It links to files: {', '.join(addresses[:5])}. Tell the user.")
    return source, " ".join(notes)


def _roots(document: WordFile) -> dict[str, Element]:
    return {story.part: story.root for story in (*document.stories(), *document.linked(document.main, "comments"))}


def _cited(document: WordFile) -> Iterator[tuple[Element, str, Link]]:
    """Yield each element that cites a relationship, with the attribute and where it leads."""
    for part, root in _roots(document).items():
        links = document.package.links(part)
        cited = ((user, name) for user in root.iter("{*}*") for name in link_names(user)) if links else ()
        yield from [(user, name, links[user.get(name)]) for user, name in cited if user.get(name) in links]


def _cut_links(source: WordFile, target: WordFile, objects: bool) -> Iterator[str]:
    """Remove the objects and the links to outside data that the target has not itself, and yield their kinds."""

    def content(document: WordFile, link: Link) -> bytes | str:
        return document.package.read(link.target) if link.target in document.package else link.target

    known = {content(target, link) for _, _, link in _cited(target) if link.kind != "image" or ":" in link.target}
    for user, name, link in _cited(source):
        held = content(source, link)
        if link.kind == "hyperlink" or held in known or (link.kind in _HARMLESS and isinstance(held, bytes)):
            continue
        if local_name(user) == "externalData" and isinstance(held, bytes) and _is_plain_workbook(held):
            continue
        if local_name(user) == "OLEObject" and objects and isinstance(held, bytes):
            target.brought.append((tr("Embedded object"), user.get("ProgID", "")))
        elif local_name(user) in ("OLEObject", "control", "objectEmbed", "objectLink"):
            if (holder := user.getparent()).tag == f"{W}object":
                holder.tag = f"{W}pict"
                holder.attrib.clear()
            remove(user)
            yield _OBJECTS
        else:
            del user.attrib[name]
            remove(user if local_name(user) in ("externalData", "contentPart", "movie") else None)
            yield "links to outside pictures or data"
    for root in _roots(source).values():
        for picture in root.iter("{*}imagedata", "{*}fill"):
            for name in [name for name in picture.attrib if name.endswith(("src", "href"))]:
                del picture.attrib[name]


def _is_plain_workbook(data: bytes) -> bool:
    with explaining_damage():
        return data.startswith(b"PK") and not any(active_content(data, fetching=True))


def _unlink_fields(source: WordFile, target: WordFile) -> Iterator[str]:
    known = {one.code.strip() for one in fields_in(_roots(target).values())}
    for field in fields_in(_roots(source).values()):
        is_named = field.kind.isalpha() or field.kind.startswith("=")  # a name that another field supplies could be any
        if (field.kind in _CALLING_OUT or not is_named) and field.code.strip() not in known:
            _unlink(field)
            yield "fields that fetch files or run macros, now only their text"


def _unlink(field: Field) -> None:
    if field.start.tag == f"{W}fldSimple":
        unwrap(field.start)
        return
    marks = (mark for run in (field.start, field.separator, field.end) if run is not None for mark in run)
    remove(*field.pieces, *(mark for mark in marks if mark.tag == f"{W}fldChar"))


def _local_links(document: WordFile) -> Iterator[str]:
    addresses = [link.target for _, _, link in _cited(document) if link.kind == "hyperlink"]
    addresses += (one.target for one in fields_in(_roots(document).values()) if one.kind == "HYPERLINK")
    return (address for address in addresses if address not in ("", "\\l") and not _WEB.match(address))


def renumber_bookmarks(source: WordFile, target: WordFile) -> None:
    """Give the source's bookmarks and editable ranges ids that the target does not use."""
    numbers: dict[tuple[str, str], str] = {}
    for mark in source.everywhere(*(f"{W}{kind}{end}" for kind in ("bookmark", "perm") for end in ("Start", "End"))):
        if (key := (local_name(mark)[:4], mark.get(f"{W}id"))) not in numbers:
            numbers[key] = str(next(target.bookmark_ids))
        mark.set(f"{W}id", numbers[key])


def rename_bookmarks(source: WordFile, target: WordFile) -> None:
    """Rename the source's bookmarks that have namesakes in the target, and keep its links pointing to them."""
    ours, theirs = Bookmarks(target), Bookmarks(source).starts
    clashing = [name for name in theirs if name in ours.starts]
    ours.starts |= theirs
    names = {name: ours.free_name(name.rstrip("0123456789")[:30]) for name in clashing}
    for old, new in names.items():
        theirs[old].set(f"{W}name", new)
    for link in source.everywhere(f"{W}hyperlink"):
        if link.get(f"{W}anchor") in names and not link_names(link):
            link.set(f"{W}anchor", names[link.get(f"{W}anchor")])
    for field in fields_in(story.root for story in source.stories()):
        if field.kind != "SEQ" and not names.keys().isdisjoint(field.words):
            field.recode(re.sub(r'[^\s"\\]+', lambda word: names.get(word[0], word[0]), field.code))
