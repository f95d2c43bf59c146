"""Adding a comment to a slide, in the older or the newer of PowerPoint's two formats, whichever the deck uses."""

import uuid

from lxml import etree

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element, add_child, ensure_child, relations_part
from buddy.office.ooxml.text.finding import anchor
from buddy.office.ooxml.text.markup import CONTENT_TYPE, A, P, R
from buddy.office.ooxml.text.operations import Comment
from buddy.office.ooxml.text.runs import new_runs
from buddy.office.ooxml.text.tracking import now
from buddy.office.pptx.deck import Deck

_MICROSOFT = "http://schemas.microsoft.com/office"
_NEWER = f"{{{_MICROSOFT}/powerpoint/2018/8/main}}"
_MONIKERS = f"{{{_MICROSOFT}/powerpoint/2013/main/command}}"
_COMMENT_EXTENSION = "{6950BFC3-D8DA-4A85-94F7-54DA5524770B}"


def add(deck: Deck, edit: Comment) -> None:
    if not (number := anchor(deck, edit.on, edit).passage.story.slide):
        raise DocumentError("That text is on the slide master, which takes no comments.")
    (_add_newer if deck.package.related(deck.main, "authors") else _add_older)(deck, number, edit)
    deck.forget_side_stories()
    deck.touch(
        *(story.root for story in (*deck.side_stories(number), *deck.linked(deck.main, "commentAuthors", "authors")))
    )


def _part(deck: Deck, owner: str, kind: str, name: str, tag: str, content_type: str) -> Element:
    if not deck.package.related(owner, kind):
        empty = etree.tostring(etree.Element(tag, nsmap={"p": etree.QName(tag).namespace}))
        deck.package.relate(owner, kind, deck.package.add(name, empty, content_type))
    return deck.package.xml(deck.package.related(owner, kind)[0])


def _add_older(deck: Deck, number: int, edit: Comment) -> None:
    kind = CONTENT_TYPE.format("presentationml.commentAuthors")
    name = "ppt/commentAuthors{}.xml" if "ppt/commentAuthors.xml" in deck.package.parts else "ppt/commentAuthors.xml"
    authors = _part(deck, deck.main, "commentAuthors", name, f"{P}cmAuthorLst", kind)
    if (author := next((one for one in authors if one.get("name") == edit.author), None)) is None:
        new = 1 + max((int(one.get("id")) for one in authors), default=-1)
        author = add_child(authors, "cmAuthor", id=new, name=edit.author, initials=edit.author[0], clrIdx=new)
    author.set("lastIdx", str(int(author.get("lastIdx", 0)) + 1))
    kind = CONTENT_TYPE.format("presentationml.comments")
    comments = _part(deck, deck.slide(number), "comments", "ppt/comments/comment{}.xml", f"{P}cmLst", kind)
    comment = add_child(comments, "cm", authorId=author.get("id"), dt=now(), idx=author.get("lastIdx"))
    add_child(comment, "pos", x=10, y=150 * len(comments))
    add_child(comment, "text").text = edit.text


def _add_newer(deck: Deck, number: int, edit: Comment) -> None:
    authors, slide = deck.package.xml(deck.package.related(deck.main, "authors")[0]), deck.slide(number)
    if (author := next((one for one in authors if one.get("name") == edit.author), None)) is None:
        names = {"name": edit.author, "initials": edit.author[0], "userId": edit.author}
        author = add_child(authors, "author", id=_guid(), providerId="None", **names)
    is_first = not deck.package.related(slide, "comments")
    kind = "application/vnd.ms-powerpoint.comments+xml"
    comments = _part(deck, slide, "comments", "ppt/comments/modernComment{}.xml", f"{_NEWER}cmLst", kind)
    if comments.tag != f"{_NEWER}cmLst":
        return _add_older(deck, number, edit)
    if is_first:
        link = deck.package.xml(relations_part(slide))[-1]
        link.set("Type", f"{_MICROSOFT}/2018/10/relationships/comments")
        extension = add_child(ensure_child(deck.package.xml(slide), "extLst"), "ext", uri=_COMMENT_EXTENSION)
        etree.SubElement(extension, f"{_NEWER}commentRel", {f"{R}id": link.get("Id")})
    comment = add_child(comments, "cm", id=_guid(), authorId=author.get("id"), created=now())
    place = etree.SubElement(comment, f"{_MONIKERS}sldMkLst")
    add_child(place, "docMk")
    creation = deck.package.xml(slide).find(f"{P}cSld/{P}extLst/{P}ext/{{*}}creationId")
    add_child(place, "sldMk", cId=0 if creation is None else creation.get("val"), sldId=deck.entry(number).get("id"))
    body = add_child(comment, "txBody")
    etree.SubElement(body, f"{A}bodyPr")
    paragraph = etree.SubElement(body, f"{A}p")
    paragraph.extend(new_runs(paragraph, edit.text, None))
    return None


def _guid() -> str:
    return f"{{{uuid.uuid4()}}}".upper()
