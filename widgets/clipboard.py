"""Copying text, and saying honestly whether it worked."""

import asyncio
import os
import subprocess
import sys
from typing import Any, cast

from textual.app import App

from buddy.common.programs import find_program
from buddy.text.i18n import tr


async def copy(app: App[Any], text: str) -> str:
    """Copy text.

    Return a sentence for the user. A program reports success; a terminal that is asked to copy never answers."""
    if app.is_web:
        from .browser_driver import BrowserDriver

        cast(BrowserDriver, app._driver).tell_page("copy", text)  # the page asks for a click if it needs one
        return tr("Copied {count} characters.", count=len(text))
    elsewhere = "SSH_CONNECTION" in os.environ or "SSH_TTY" in os.environ
    if not elsewhere and await asyncio.to_thread(_copy_with_program, text):
        return tr("Copied {count} characters.", count=len(text))
    app.copy_to_clipboard(text)
    return tr("Asked the terminal to copy. If nothing pastes, select with Shift held.")


def _programs() -> list[tuple[list[str], str]]:
    """Return the clipboard programs to try, each with the encoding that it reads."""
    programs = [(["pbcopy"], "utf-8")] if sys.platform == "darwin" else []
    if os.environ.get("WAYLAND_DISPLAY"):
        programs.append((["wl-copy"], "utf-8"))
    if os.environ.get("DISPLAY"):
        programs += [(["xclip", "-selection", "clipboard"], "utf-8"), (["xsel", "--clipboard", "--input"], "utf-8")]
    return [*programs, (["clip.exe"], "utf-16")]


def _copy_with_program(text: str) -> bool:
    for (name, *arguments), encoding in _programs():
        if program := find_program(name):
            data, quiet = text.encode(encoding, "replace"), subprocess.DEVNULL
            try:
                subprocess.run([program, *arguments], input=data, stdout=quiet, stderr=quiet, timeout=3, check=True)
            except (OSError, subprocess.SubprocessError):
                continue
            return True
    return False
