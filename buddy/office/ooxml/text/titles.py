"""The title in a file's properties, which PowerPoint and Word copy from its first heading without being asked."""

from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.labels import Label
from buddy.office.ooxml.text.markup import A, W
from buddy.office.ooxml.text.runs import PARAGRAPHS


def copied(document: Document) -> list[tuple[Label, str]]:
    """Return the title with its present text, if one of the document's paragraphs says just the same."""
    labels = document.labels(story for story in document.side_stories() if story.kind == "core-properties")
    titles = [label for label in labels if label.element.tag.endswith("}title") and label.text.strip()]
    texts = _paragraphs(document) if titles else set()
    return [(title, title.text) for title in titles if "".join(title.text.split()) in texts]


def clear_deleted(document: Document, titles: list[tuple[Label, str]]) -> None:
    """Clear each title that no edit has changed, if its words have left the document."""
    for title, text in titles:
        if title.element.text == text and not any("".join(text.split()) in one for one in _paragraphs(document)):
            document.relabel(title, "")


def _paragraphs(document: Document) -> set[str]:
    """Return each paragraph's text without spaces. A tracked deletion counts, since it may yet be rejected."""
    paragraphs = (paragraph for story in document.stories() for paragraph in story.root.iter(*PARAGRAPHS))
    texts = (
        "".join(one.text or "" for one in paragraph.iter(f"{W}t", f"{W}delText", f"{A}t")) for paragraph in paragraphs
    )
    return {"".join(text.split()) for text in texts}
