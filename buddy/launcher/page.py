"""What the launcher adds to the page: a button to change folder, one to quit, and their dialogs."""

import html
from pathlib import Path
from string import Template

from aiohttp import web

from buddy.frontends.web.guard import Guard
from buddy.frontends.web.language import browser_language
from buddy.text.i18n import language, speaking, tr

STATIC = Path(__file__).parent / "static"
_CONTROLS, _START = (
    Template((Path(__file__).parent / name).read_text(encoding="utf-8")) for name in ("controls.html", "start.html")
)


def controls(nonce: str) -> str:
    words = {
        "change": tr("Change folder"),
        "choose": tr("Choose a folder"),
        "about": tr("Buddy reads and changes the files in the folder that you choose."),
        "recent": tr("Recent folders"),
        "path": tr("The folder's path"),
        "up": tr("Up one level"),
        "empty": tr("There are no folders inside."),
        "work": tr("Work in this folder"),
        "cancel": tr("Cancel"),
        "quit": tr("Quit Buddy"),
        "sure": tr("This stops the work in every folder that is open. Your sessions are saved."),
        "gone": tr("Buddy has quit. You can close this tab."),
    }
    return _CONTROLS.substitute({name: html.escape(text) for name, text in words.items()}, nonce=nonce)


def add_start_page(application: web.Application, guard: Guard) -> None:
    """Serve the page that shows before any folder is open."""

    async def start(request: web.Request) -> web.Response:
        with speaking(browser_language(request)):
            unreachable = html.escape(tr("Buddy cannot be reached. Reload the page and try again."))
            text = _START.substitute(language=language(), unreachable=unreachable, controls=controls(guard.nonce))
        return web.Response(text=text, content_type="text/html", headers={"Cache-Control": "no-store"})

    application.router.add_get("/", start)
