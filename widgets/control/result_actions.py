"""What can be done with the files that the session on screen changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from buddy.events.base import Event
from buddy.events.undo import FilesChanged, FilesUndone
from buddy.service.changes import ChangedFile
from buddy.service.results import FilePreview
from buddy.service.sessions import SessionService
from buddy.text.i18n import later, tr
from buddy.text.plain import revealed

from .. import clipboard
from ..dialogs.question import confirmation
from ..dialogs.results import ResultsDialog
from ..downloads import download_file, download_zip
from ..main_screen import MainScreen

_TAKING_BACK = {
    "made": later("{name} is removed, since this session made it."),
    "changed": later("{name} becomes what it was before this session."),
    "moved": later("{name} goes back to {old_name}, as it was before this session."),
    "removed": later("{name} is put back."),
}


@dataclass
class ResultActions:
    service: SessionService
    session: str
    main: MainScreen
    report: Callable[[list[str]], None]
    """Shows what an undo did."""

    async def browse(self, at: str = "") -> None:
        """Call it from a worker. `at` is the path to start on."""
        app = self.main.app
        if not (files := await self.service.changes.files(self.session)):
            self.main.status.flash(tr("No changes to files are on record for this session."))
        while files and (file := await self._choose(files, at)):
            effect = tr(_TAKING_BACK[file.kind], name=revealed(file.name), old_name=revealed(file.old_name))
            body = f"{effect} {tr('Other files stay as they are, and /redo reverses this.')}"
            if await confirmation(tr("Take back this file?"), body, tr("Take it back"), tr("Keep it")).ask(app):
                self.report((await self.service.changes.take_back(self.session, file.path)).lines)
                return
            at = file.path

    async def _choose(self, files: list[ChangedFile], at: str) -> ChangedFile | None:
        """Show the list, and keep `files` and the list up to date while a turn goes on behind it."""
        dialog = ResultsDialog(files, self, at=at, web=self.main.app.is_web)

        async def relist() -> None:
            files[:] = await self.service.changes.files(self.session)
            dialog.show_files(files)

        def on_event(event: Event) -> None:
            if isinstance(event, FilesChanged | FilesUndone) and event.session == self.session:
                dialog.run_worker(relist, group="list", exclusive=True, exit_on_error=False)  # type: ignore[arg-type]

        stop_listening = self.service.listen(on_event, snapshots=False)
        try:
            return await dialog.ask(self.main.app)
        finally:
            stop_listening()

    async def preview(self, file: ChangedFile, part: int) -> FilePreview:
        return await self.service.results.preview(self.session, file.path, part)

    async def view(self, file: ChangedFile) -> str:
        from ..viewer import open_viewer

        return await open_viewer(self.main.app, partial(self.service.results.view, self.session, file.path))

    async def diff(self, file: ChangedFile) -> str:
        return await self.service.changes.diff(self.session, file.path)

    async def open(self, file: ChangedFile) -> str:
        if self.main.app.is_web:
            return await download_file(self.main.app, self.service.results, self.session, file.path)
        await self.service.results.open(self.session, file.path)
        return tr("Opened {name}.", name=file.name)

    async def download_all(self, files: Sequence[ChangedFile]) -> str:
        paths = [file.path for file in files if file.kind != "removed"]
        return await download_zip(self.main.app, self.service.results, self.session, paths)

    async def show_folder(self, file: ChangedFile) -> str:
        await self.service.results.show_folder(self.session, file.path)
        return tr("Opened its folder.")

    async def copy_path(self, file: ChangedFile) -> str:
        return f"{await clipboard.copy(self.main.app, file.path)} {file.path}"
