"""The operations for fields, joining, comparing, comment threads and forms."""

from buddy.office.docx.document import WordFile
from buddy.office.docx.operations import captions, comments, comparison, form_filling, joining, references
from buddy.office.ooxml.text.applying import Step

STEPS: list[Step[WordFile]] = [
    references.toc,
    captions.caption,
    captions.number_captions,
    references.cross_reference,
    references.footnote,
    joining.append,
    comparison.compare,
    comments.reply,
    comments.resolve,
    form_filling.fill_form,
    form_filling.tick,
]
