"""The `documents` plugin: Office files, PDFs and the like. Their libraries load in a worker process, never here."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from buddy.kernel.context import Context
from buddy.toolkit.editors import EDITORS
from buddy.toolkit.formats import DOCUMENTS, FORMATS, PLAIN, Format, Made
from buddy.toolkit.gate import POST_EXECUTE

from . import loss_warning, worker
from .editors import editors
from .service import DocumentService

_FROM_MARKDOWN = {".docx": "word.writer", ".pptx": "slides.writing.deck", ".pdf": "pdf.writing.document"}


def apply(ctx: Context, config: None) -> None:
    documents = DocumentService()
    ctx.provide(DOCUMENTS, documents)

    def add(suffix: str, write: Any = None, reads: Any = None) -> None:
        read = partial(documents.read, f"document{suffix}", view=PLAIN)
        ctx.add(FORMATS, suffix, Format(read, write, reads))

    add(".xlsx", _workbook)
    add(".xlsm")
    for suffix, writer in _FROM_MARKDOWN.items():
        add(
            suffix,
            partial(worker.run, "composing.jobs:make", writer),
            partial(worker.run, "composing.source:file_names"),
        )
    for suffix, editor in editors().items():
        ctx.add(EDITORS, suffix, editor)
    ctx.on(POST_EXECUTE, partial(loss_warning.report, ctx, documents))


async def _workbook(text: str, files: Mapping[str, bytes]) -> Made:
    return Made(await worker.run("excel.writer:write", text))
