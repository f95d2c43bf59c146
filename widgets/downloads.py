"""Hands files to the browser that shows the app. Each function returns a sentence for the user."""

import io
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from textual.app import App

from buddy.service.results import Results
from buddy.text.i18n import tr
from buddy.text.plain import revealed

_MOST_NAMED = 5


async def download_file(app: App[Any], results: Results, session: str, path: str) -> str:
    name = PurePath(path).name
    app.deliver_binary(io.BytesIO(await results.content(session, path)), save_filename=name)
    return tr("Sent {name} to your browser.", name=revealed(name))


async def download_zip(app: App[Any], results: Results, session: str, paths: Sequence[str], stem: str = "") -> str:
    packed, name = await results.zipped(session, paths), f"{stem or tr('Results')}.zip"
    app.deliver_binary(io.BytesIO(packed.data), save_filename=name)
    lines = [tr("Sent {name} to your browser. Files in it: {count}.", name=revealed(name), count=packed.count)]
    lines += (tr("Left out {name}: {reason}", name=revealed(n), reason=why) for n, why in packed.left_out.items())
    if more := len(lines[1 + _MOST_NAMED :]):
        lines[1 + _MOST_NAMED :] = [tr("and {count} more", count=more)]
    return "\n".join(lines)
