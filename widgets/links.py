"""Opening a link that the user clicked."""

import re
from typing import Any

from textual.app import App

from buddy.common.desktop import open_in_browser
from buddy.text.i18n import tr

from . import clipboard


def is_web_address(text: str) -> bool:
    """Tell whether a link leads to the web. Any other scheme could open a file or start a program."""
    return text.isprintable() and re.fullmatch(r"https?://[^\s/\\]\S*", text, re.IGNORECASE | re.ASCII) is not None


async def open_link(app: App[Any], address: str) -> str:
    """Open a link. Return a sentence for the user. Where there is no browser to open, the address is copied."""
    if app.is_web:
        app.open_url(address)
    elif not await open_in_browser(address):
        return tr("No browser opens from here.") + f" {await clipboard.copy(app, address)}"
    return tr("Opened the link in your browser.")
