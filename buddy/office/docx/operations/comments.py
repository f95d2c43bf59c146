"""Adding and deleting a Word file's comments."""

from buddy.office.docx.document import WordFile
from buddy.office.docx.operations.revisions import Review
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.finding import anchor
from buddy.office.ooxml.text.index import fold
from buddy.office.ooxml.text.markup import W, enclosing, is_word, remove, word_element
from buddy.office.ooxml.text.operations import Comment
from buddy.office.ooxml.text.runs import new_runs, runs_between, text_of
from buddy.office.ooxml.text.tracking import now


class DeleteComments(Review):
    """Deletes comments."""

    op = "delete_comments"


def add(document: WordFile, edit: Comment) -> str:
    match = anchor(document, edit.on, edit)
    if match.passage.story.kind in ("header", "footer") or not is_word(match.paragraph):
        raise DocumentError("Word has no comments in headers, footers, charts or SmartArt. Choose text in the body.")
    runs = [run for span in match.spans for run in runs_between(*span)]
    first, last = _outermost(runs[0]), _outermost(runs[-1])
    comments = document.ensure("comments")
    number = next(document.comment_ids)
    comments.append(comment := word_element("comment", id=number, author=edit.author, date=now()))
    for line in edit.text.split("\n"):
        comment.append(paragraph := word_element("p"))
        paragraph.extend(new_runs(paragraph, line, None))
    reference = word_element("r")
    reference.append(word_element("commentReference", id=number))
    first.addprevious(word_element("commentRangeStart", id=number))
    last.addnext(reference)
    last.addnext(word_element("commentRangeEnd", id=number))
    document.touch(comment)
    return ""


def _outermost(run: Element) -> Element:
    """Return the text box's run or the tracked insertion around a run, inside which Word would lose a comment."""
    while (outer := enclosing(run, "r")) is not None:
        run = outer
    return run.getparent() if run.getparent().tag in (f"{W}ins", f"{W}moveTo") else run


def delete(document: WordFile, edit: DeleteComments) -> str:
    comments = [comment for root in document.existing("comments") for comment in root.iter(f"{W}comment")]
    chosen = [
        comment
        for comment in comments
        if edit.author in (None, comment.get(f"{W}author")) and fold(edit.on or "") in fold(text_of(comment))
    ]
    if not chosen:
        return "There was no such comment."
    document.touch(*chosen)
    remove(*chosen)  # their marks go in the sweep
    return f"Deleted {len(chosen)} of {len(comments)} comments."
