"""Writing a message in the user's own editor."""

import asyncio
import os
import signal
import tempfile
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from buddy.common.errors import BuddyError
from buddy.common.programs import located
from buddy.text.decoding import decode_text
from buddy.text.i18n import tr
from buddy.text.plain import printable

from .pastes import split_words


async def edit_outside(app: App[Any], text: str) -> str:
    """Edit text in the user's editor. Sessions go on working while the editor has the terminal."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    with tempfile.TemporaryDirectory(prefix="buddy-") as folder:
        path = Path(folder, "message.md")
        await asyncio.to_thread(path.write_text, text, encoding="utf-8")
        try:
            with app.batch_update(), app.suspend():
                problem = await _run(editor, path)
        except SuspendNotSupported:
            raise BuddyError(tr("An editor needs a real terminal, and this is not one.")) from None
        if problem:
            message = tr("{editor} failed ({problem}). Set EDITOR to one that works.", editor=editor, problem=problem)
            raise BuddyError(message)
        return printable(await asyncio.to_thread(lambda: decode_text(path.read_bytes()))).removesuffix("\n")


async def _run(editor: str, path: Path) -> str:
    """Run the editor, and return what went wrong, if anything. An exception would leave the app suspended."""
    before = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C gives up on the editor, not on every session
    try:
        command = await asyncio.to_thread(located, split_words(editor))
        status = await (await asyncio.create_subprocess_exec(*command, path)).wait()
    except (OSError, ValueError) as error:
        return str(error)
    finally:
        signal.signal(signal.SIGINT, before)
    return tr("exit status {status}", status=status) if status not in (0, -signal.SIGINT) else ""
