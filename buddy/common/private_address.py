"""Keeps a token off a browser's command line, which outside Windows the computer's other users can read."""

import html
import sys
from pathlib import Path


def private_address(address: str, folder: Path) -> str:
    """Return an address that leads to `address` through a page in `folder`, which must be closed to other users."""
    if sys.platform == "win32":
        return address
    page = folder / "open.html"
    page.touch(mode=0o600)
    page.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(address)}">', "utf-8")
    return page.as_uri()
