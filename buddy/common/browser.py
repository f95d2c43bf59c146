"""The user's web browser."""

import asyncio
import os
import sys


async def open_in_browser(address: str) -> bool:
    """Open an address in the browser, or return False.

    With no desktop, Python would start a text browser on top of Buddy."""
    import webbrowser

    local_desktop = sys.platform in ("win32", "darwin") and "SSH_CONNECTION" not in os.environ
    has_desktop = local_desktop or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
    return has_desktop and await asyncio.to_thread(webbrowser.open, address)
