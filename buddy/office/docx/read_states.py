"""What a reading tells of comments and drop-downs beyond their text."""

from xml.etree.ElementTree import Element

from buddy.office.blocks import Content, Marker, aside
from buddy.office.ooxml.parts import Part
from buddy.office.text.spans import Look

_LISTED = 30


def comment_states(document: Part) -> dict[str | None, str]:
    """Return what follows each comment's author, by its id: which comment it answers, and whether it is resolved."""
    states = {one.get("paraId"): one for part in document.related("commentsExtended") for one in part.root}
    comments = (one for part in (document.related("comments") if states else ()) for one in part.root.iter("comment"))
    ids = {last.get("paraId"): comment.get("id") for comment in comments for last in comment.findall("p")[-1:]}
    found = {}
    for key in ids.keys() & states.keys():
        parent = ids.get(states[key].get("paraIdParent", ""))
        is_resolved = states[key].get("done") in ("1", "true")
        found[ids[key]] = f", in reply to comment{parent}" * (parent is not None) + ", resolved" * is_resolved
    return found


def choices(element: Element, look: Look) -> Content:
    """Return a marker with the choices of a content control or a form field, if it is a drop-down."""
    entries = (*element.iterfind("sdtPr/*/listItem"), *element.iterfind("ffData/ddList/listEntry"))
    names = [one.get("displayText") or one.get("value") or one.get("val", "") for one in entries]
    listed = " / ".join(names[:_LISTED]) + " / …" * (len(names) > _LISTED)
    return [aside(Marker("choices", listed, look))] if names else []
