"""The `documents` plugin: Office files, PDFs and the like. Their libraries load in a worker process, never here."""

from functools import partial

from buddy.agent import hooks
from buddy.kernel.context import Context
from buddy.office.types import EDITABLE, PLAIN
from buddy.toolkit.formats import DOCUMENTS, FORMATS, Format
from buddy.toolkit.gate import POST_EXECUTE
from buddy.toolkit.passwords import PASSWORDS
from buddy.toolkit.previews import PREVIEWS

from . import loss_warning
from .passwords import SessionPasswords
from .previews import PreviewService
from .service import DocumentService


def apply(ctx: Context, config: None) -> None:
    documents = DocumentService()
    ctx.provide(DOCUMENTS, documents)
    ctx.provide(PREVIEWS, PreviewService())
    passwords = SessionPasswords()
    ctx.provide(PASSWORDS, passwords)
    ctx.on(hooks.SESSION_CLOSED, passwords.forget)
    for suffix in (".xlsx", ".xlsm", ".docx", ".pptx", ".pdf"):
        read = partial(documents.read, f"document{suffix}", view=PLAIN)
        write = None if suffix == ".xlsm" else partial(documents.create, EDITABLE[suffix])
        reads = None if EDITABLE[suffix] == "xlsx" else documents.files_named_in
        ctx.add(FORMATS, suffix, Format(read, write, reads))
    ctx.on(POST_EXECUTE, partial(loss_warning.report, ctx, documents))
