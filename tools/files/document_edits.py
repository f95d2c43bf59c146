"""The `edit_document` tool. It works the change out for the preview, and writes it if no file has changed since."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from buddy.office.encryption import Decrypted
from buddy.office.types import DOCUMENT_SUFFIXES, EDITABLE, IMAGE_SUFFIXES, Editable, Edited
from buddy.plugins.context import PluginContext
from buddy.text import units
from buddy.text.diff import unified
from buddy.text.i18n import tr
from buddy.text.plain import one_line
from buddy.text.secrets import redact
from buddy.toolkit.formats import DOCUMENTS, Documents
from buddy.toolkit.passwords import PASSWORDS, decrypted
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Preview, Result, Tool, ToolError

from ..paths import regular_file
from . import open_files, read_tracking
from .change_lock import ChangeLock
from .replacing import Replacing, add_question

_LARGEST = 100_000_000
_MOVED = "A path now leads somewhere else than when this call was checked. Send it again."
_DESCRIPTION = (
    "Change a workbook, Word file, deck or PDF that you have read, keeping all the rest; save_as converts. "
    "For the ops, first load the skill xlsx-guide, docx-guide, pptx-guide or pdf-guide."
)


class Edit(BaseModel):
    model_config = ConfigDict(extra="allow")

    op: str


class EditDocument(Arguments):
    path: str
    edits: list[Edit] = Field(default_factory=list)
    save_as: str | None = None


@dataclass(frozen=True)
class _Job:
    kind: Editable
    edits: list[dict[str, Any]]
    source: PurePath
    target: PurePath
    others: dict[str, PurePath]
    """The files that the edits read, by the names that they use."""
    converts: Literal["first", "last"] | None
    """An older format is converted before it is edited, and any other is then saved as what its suffix says."""

    @property
    def reads(self) -> list[PurePath]:
        return [path for path in dict.fromkeys([self.source, *self.others.values()]) if path != self.target]


class DocumentEditing:
    def __init__(self, ctx: PluginContext, lock: ChangeLock, replacing: Replacing) -> None:
        self._ctx, self._lock, self._replacing = ctx, lock, replacing
        self._last: tuple[Any, Edited] | None = None
        """The latest result and all that it came from, so that a call does not repeat its preview's work."""
        self.tool = Tool(
            "edit_document",
            _DESCRIPTION,
            EditDocument,
            self.run,
            "write",
            self.preview,
            timeout=None,  # the document worker keeps the time
            offered=lambda session: ctx.find(DOCUMENTS) is not None,
        )

    async def preview(self, call: Call, arguments: EditDocument) -> Preview:
        job, host = await self._job(call, arguments), call.host
        title = " → ".join(host.shown(path) for path in dict.fromkeys([job.source, job.target]))
        preview = Preview(
            title, reads=job.reads, writes=[job.target], question=await open_files.question(host, [job.target])
        )
        may_look = await self._replacing.may_read(self.tool, call, job.reads)

        async def new() -> bytes:
            return (await self._edited(call, job)).data

        if job.target != job.source and (replaced := await host.stat(job.target)):
            add_question(preview, await self._replacing.question(call, replaced, new if may_look else None))
        if may_look:
            edited = await self._edited(call, job)
            preview.diff = await _diff(call, job, edited)
            add_question(preview, edited.question)
            await self._preview_files(call, job, edited, preview)
        else:
            preview.details = [one_line(redact(edit.model_dump_json()), 200) for edit in arguments.edits]
        return preview

    async def run(self, call: Call, arguments: EditDocument) -> Result:
        job = await self._job(call, arguments)
        host, checked = call.host, {*call.preview.reads, *call.preview.writes}
        if job.target not in checked or not {*job.reads} <= {*call.preview.reads}:
            raise ToolError(_MOVED)
        edited = await self._edited(call, job)
        self._last = None
        files = await _files(call, job, edited)
        if not {*files} <= {*call.preview.writes}:
            unread = ", ".join(host.shown(path) for path in job.reads if not read_tracking.seen(call, path))
            raise ToolError(f"To write other files, first read {unread}." if unread else _MOVED)
        async with self._lock.held(host):
            await _check_target(call, job)
            await _write_all(call, files, [path for path in files if path != job.target])
            for path, data in files.items():
                await _remember(call, job, path, data)
                if path != job.source:
                    await self._replacing.note_written(call, path, data)
        done = f"{'Edited' if job.target == job.source else 'Saved as'} {host.shown(job.target)}."
        done = done if job.target in files else f"{host.shown(job.source)} is unchanged."
        return Result(f"{done}\n{edited.summary}".strip(), diff=await _diff(call, job, edited))

    async def _preview_files(self, call: Call, job: _Job, edited: Edited, preview: Preview) -> None:
        """Name every file that the edits write, so that policy judges each and undo covers it."""
        if not edited.files:
            return
        host, files = call.host, await _files(call, job, edited)
        preview.writes = list(files)
        if job.target not in files:
            preview.reads, preview.question = [*preview.reads, job.source], edited.question
        others = [path for path in files if path != job.target]
        if existing := [path for path in others if await host.stat(path)]:
            for path in existing if await self._replacing.may_read(self.tool, call, existing) else ():
                await read_tracking.as_last_seen(call, await regular_file(host, path))
            names = ", ".join(map(host.shown, existing))
            add_question(preview, tr("These files exist, and will be replaced: {paths}.", paths=names))
            add_question(preview, await open_files.question(host, existing))

    @property
    def _documents(self) -> Documents:
        if documents := self._ctx.find(DOCUMENTS):
            return documents
        raise ToolError("Editing a document needs the documents plugin, which is not running.")

    async def _job(self, call: Call, arguments: EditDocument) -> _Job:
        host = call.host
        source = await host.resolve(arguments.path)
        target = await host.resolve(arguments.save_as) if arguments.save_as else source
        old, new = source.suffix.lower(), target.suffix.lower()
        if source == target and not arguments.edits:
            raise ToolError("Give edits, or save_as to copy or convert the file.", "bad_arguments")
        if old in EDITABLE and EDITABLE.get(new) not in (EDITABLE[old], "pdf"):
            advice = "For another format, read the file and make a new one with write_file."
            advice += " The op export saves a sheet as CSV." * (EDITABLE[old] == "xlsx")
            raise ToolError(f"save_as must end in {old} too, or in .pdf. {advice}", "bad_arguments")
        if old not in EDITABLE and not (old in (*DOCUMENT_SUFFIXES, *IMAGE_SUFFIXES) and new in EDITABLE):
            advice = (
                "Use edit_file for text. For an older format, give a save_as in the current one, which converts it."
            )
            raise ToolError(f"edit_document changes only {', '.join(EDITABLE)} files. {advice}", "bad_arguments")
        kind, edits = EDITABLE.get(old) or EDITABLE[new], [edit.model_dump() for edit in arguments.edits]
        others = {name: await _named_file(call, name) for name in await self._documents.files_read_by(kind, edits)}
        converts: Literal["first", "last"] | None = None if old == ".pdf" else "last" if old in EDITABLE else "first"
        return _Job(kind, edits, source, target, others, converts)

    async def _edited(self, call: Call, job: _Job) -> Edited:
        data = await _load(call, job.source)
        await _check_target(call, job)
        files = {name: await _load(call, path) for name, path in job.others.items()}
        opened = await decrypted(self._ctx, call, call.host.shown(job.source), data)
        inputs = (job, data, files)
        if self._last and self._last[0] == inputs:
            return self._last[1]
        edited = Edited(opened.data, "", "", "")
        if job.converts == "first":
            edited = await self._converted(job, edited)
        if job.edits:
            changed = await self._documents.edit(job.kind, edited.data, job.edits, files)
            edited = replace(changed, summary=f"{edited.summary}\n{changed.summary}".strip())
        if job.converts == "last":
            edited = await self._converted(job, edited)
        if opened.password:
            edited = await self._encrypted(job, edited, opened)
        self._last = (inputs, edited)
        return edited

    async def _encrypted(self, job: _Job, edited: Edited, source: Decrypted) -> Edited:
        """Protect the result as its source was. A PDF is not protected, so the user must agree to that."""
        encrypt = self._ctx.get(PASSWORDS).encrypt
        workbooks = [name for name in edited.files if name.lower().endswith(".xlsx")] if source.is_secret else []
        protected = {name: await encrypt(edited.files[name], source.password) for name in workbooks}
        edited = replace(edited, files={**edited.files, **protected})
        if job.target.suffix.lower() != ".pdf":
            edited = replace(edited, data=await encrypt(edited.data, source.password))
            note, question = "It is encrypted with the same password as before.", ""
            if plain := ", ".join(name for name in edited.files if name not in protected):
                note = f"{plain} has no password, unlike its source. Tell the user."
                question = tr("The original has a password, but anyone will be able to open {paths}.", paths=plain)
        else:
            note = "The PDF has no password, unlike its source. Tell the user."
            question = tr("The original has a password, but anyone will be able to open this PDF.")
        if not source.is_secret:
            return edited
        summary, question = f"{edited.summary}\n{note}".strip(), f"{edited.question} {question}".strip()
        return replace(edited, summary=summary, question=question)

    async def _converted(self, job: _Job, edited: Edited) -> Edited:
        made = await self._documents.convert(job.source.name, edited.data, job.target.suffix.lower())
        return replace(edited, data=made.data, summary="\n".join([edited.summary, *made.notes]).strip())


async def _named_file(call: Call, name: str) -> PurePath:
    if "://" in name:
        raise ToolError(f"{name} is not a file, and an edit never fetches anything. Name a file.", "bad_arguments")
    return await call.host.resolve(name)


async def _load(call: Call, path: PurePath) -> bytes:
    entry = await regular_file(call.host, path)
    if entry.size > _LARGEST:
        raise ToolError(f"{call.host.shown(path)} is over {units.size(_LARGEST)}, too large for edit_document.")
    return await call.host.read(path)


async def _check_target(call: Call, job: _Job) -> None:
    """Whatever is about to be replaced must be just what the model last saw."""
    if job.target == job.source or await call.host.stat(job.target):
        await read_tracking.as_last_seen(call, await regular_file(call.host, job.target))


async def _files(call: Call, job: _Job, edited: Edited) -> dict[PurePath, bytes]:
    """Return all that is to be written. The document comes last, so that it is never changed in vain."""
    files = {await _named_file(call, name): data for name, data in edited.files.items()}
    if len(files) < len(edited.files) or not files.keys().isdisjoint([job.source, job.target, *job.others.values()]):
        raise ToolError("A new file would replace one that this call uses. Choose another name.", "bad_arguments")
    return files if edited.untouched and job.target == job.source else files | {job.target: edited.data}


async def _write_all(call: Call, files: dict[PurePath, bytes], extra: list[PurePath]) -> None:
    """Write all of the files or none. Each of the `extra` ones that exists must be just what the model last saw."""
    host, old = call.host, dict[PurePath, bytes]()
    for path in extra:
        if await host.stat(path):
            await read_tracking.as_last_seen(call, await regular_file(host, path))
            old[path] = await _load(call, path)
    written = []
    try:
        for path, data in files.items():
            await host.write(path, data)
            written.append(path)
    except BaseException:
        for path in written:
            await (host.write(path, old[path]) if path in old else host.remove(path))
        raise


async def _remember(call: Call, job: _Job, path: PurePath, data: bytes) -> None:
    """A file that was seen only in part stays so. A copy holds nothing but what the model put there."""
    entry = await regular_file(call.host, path)
    version = await read_tracking.version(entry, data if len(data) <= read_tracking.WHOLE_LIMIT else None)
    known = read_tracking.seen(call, path) if path == job.source else None
    read_tracking.remember(call, {str(path): str(replace(known, version=version)) if known else version})


async def _diff(call: Call, job: _Job, edited: Edited) -> str:
    before, after = (text and text.removesuffix("\n") + "\n" for text in (edited.before, edited.after))
    return redact(await asyncio.to_thread(unified, call.host.shown(job.target), before, after))
