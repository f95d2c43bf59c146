"""Adding, answering, resolving and deleting a Word file's comments."""

import re
from typing import ClassVar

from pydantic import Field

from buddy.office.docx.document import WordFile
from buddy.office.docx.fields import run_with
from buddy.office.docx.operations.revisions import Review
from buddy.office.docx.threads import COMMENT_MARKS, Threads, comments_of
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.finding import anchor
from buddy.office.ooxml.text.index import fold
from buddy.office.ooxml.text.markup import W, enclosing, is_word, remove, word_element
from buddy.office.ooxml.text.operations import AUTHOR, Comment, Words
from buddy.office.ooxml.text.runs import new_runs, runs_between, text_of
from buddy.office.ooxml.text.tracking import now
from buddy.office.operation import Example, Operation


class DeleteComments(Review):
    """Deletes comments."""

    op = "delete_comments"


class Reply(Operation):
    """Answers a comment in its thread."""

    op = "reply"
    example: ClassVar[Example] = {"comment": 3, "text": "Agreed, and changed."}
    comment: int | Words = Field(description="its number, as in [^comment3], or some of its words")
    text: Words
    resolve: bool = Field(False, description="also marks the thread as resolved")
    author: Words = AUTHOR


class Resolve(Operation):
    """Marks a comment's thread as resolved."""

    op = "resolve"
    example: ClassVar[Example] = {"comment": 3}
    comment: int | Words
    resolved: bool = Field(True, description="false opens it again")


def add(document: WordFile, edit: Comment) -> str:
    match = anchor(document, edit.on, edit)
    if match.passage.story.kind in ("header", "footer") or not is_word(match.paragraph):
        raise DocumentError("Word has no comments in headers, footers, charts or SmartArt. Choose text in the body.")
    runs = [run for span in match.spans for run in runs_between(*span)]
    first, last = _outermost(runs[0]), _outermost(runs[-1])
    number = _new_comment(document, edit).get(f"{W}id")
    first.addprevious(word_element("commentRangeStart", id=number))
    last.addnext(run_with(word_element("commentReference", id=number)))
    last.addnext(word_element("commentRangeEnd", id=number))
    return ""


def _new_comment(document: WordFile, edit: Comment | Reply) -> Element:
    comments = document.ensure("comments")
    comments.append(comment := word_element("comment", id=next(document.comment_ids), author=edit.author, date=now()))
    for line in edit.text.split("\n"):
        comment.append(paragraph := word_element("p"))
        paragraph.extend(new_runs(paragraph, line, None))
    document.touch(comment)
    return comment


def reply(document: WordFile, edit: Reply) -> None:
    threads = Threads(document)
    thread = threads.thread(_named(document, edit.comment))
    answer, ids = _new_comment(document, edit), {one.get(f"{W}id") for one in thread}
    threads.attach(answer, threads.first_of(thread[0]))
    # Word shows a reply only if it has marks of its own, beside those of its thread.
    marks = {mark.tag: mark for mark in document.everywhere(*COMMENT_MARKS) if mark.get(f"{W}id") in ids}
    if (reference := marks.get(f"{W}commentReference")) is None:
        raise DocumentError("That comment belongs to no text, so Word does not show it. Add a new one with comment.")
    number, run = answer.get(f"{W}id"), reference.getparent()
    run = run.getparent() if run.getparent().tag in (f"{W}ins", f"{W}del") else run
    run.addnext(run_with(word_element("commentReference", id=number)))
    if (start := marks.get(f"{W}commentRangeStart")) is not None:
        start.addnext(word_element("commentRangeStart", id=number))
        marks.get(f"{W}commentRangeEnd", run).addnext(word_element("commentRangeEnd", id=number))
    for comment in (*thread, answer) if edit.resolve or threads.is_resolved(thread[0]) else ():
        threads.set_resolved(comment, True)


def resolve(document: WordFile, edit: Resolve) -> None:
    threads = Threads(document)
    for comment in threads.thread(_named(document, edit.comment)):
        threads.set_resolved(comment, edit.resolved)
    document.touch()


def _named(document: WordFile, name: int | str) -> Element:
    comments = comments_of(document)
    if number := re.fullmatch(r"\[?\^?(?:comment)?(\d+)\]?", str(name)):
        found = [comment for comment in comments if comment.get(f"{W}id") == number[1]]
    else:
        found = [comment for comment in comments if fold(str(name)) in fold(text_of(comment))]
    if len(found) != 1:
        listed = "; ".join(f"{one.get(f'{W}id')}: {text_of(one)[:40]}" for one in (found or comments)[:20])
        advice = f"Give one's number. {listed}" if comments else "The document has none."
        raise DocumentError(f"{len(found) or 'No'} comments match {name!r}. {advice}", "not_found")
    return found[0]


def _outermost(run: Element) -> Element:
    """Return the text box's run or the tracked insertion around a run, inside which Word would lose a comment."""
    while (outer := enclosing(run, "r")) is not None:
        run = outer
    return run.getparent() if run.getparent().tag in (f"{W}ins", f"{W}moveTo") else run


def delete(document: WordFile, edit: DeleteComments) -> str:
    comments = comments_of(document)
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
