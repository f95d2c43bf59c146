"""The page around the terminal, in the browser's language."""

import html
from pathlib import Path
from string import Template

from buddy.service.uploads import LARGEST_UPLOAD
from buddy.text import units
from buddy.text.i18n import language, tr

_PAGE = Template((Path(__file__).parent / "page.html").read_text(encoding="utf-8"))


def too_large() -> str:
    return tr("It is over {size}. Split it, or copy it into the folder yourself.", size=units.size(LARGEST_UPLOAD))


def render(folder: str, nonce: str, controls: str) -> str:
    words = {
        "folder": folder,
        "starting": tr("Starting Buddy…"),
        "closed": tr("Buddy has quit, is open in another tab, or cannot be reached. Your sessions are saved."),
        "again": tr("Open it here"),
        "add": tr("Add files"),
        "results": tr("Results"),
        "sessions": tr("Sessions"),
        "new": tr("New"),
        "commands": tr("Commands"),
        "stop": tr("Stop"),
        "back": tr("Back"),
        "drop": tr("Drop files here to add them to the folder"),
        # The script fills in the name.
        "adding": tr("Adding {name}…", name="{name}"),
        "added": tr("Added {name} to the folder.", name="{name}"),
        "added_many": tr("Added {count} files to the folder.", count="{name}"),
        "not_added": tr("{name} was not added.", name="{name}"),
        "not_saved": tr("{name} was not downloaded.", name="{name}"),
        "too_large": too_large(),
        "is_folder": tr("It is a folder. Add the files in it, or a zip file."),
        "unreachable": tr("Buddy cannot be reached. Reload the page and try again."),
        "too_long": tr("That is too long to paste. Save it as a file, and add the file."),
        "click_to_copy": tr("The browser needs a click to copy. Click here."),
        "viewer": tr("Viewer"),
        "open_link": tr("Open {name}", name="{name}"),
    }
    escaped = {name: html.escape(text) for name, text in words.items()}
    return _PAGE.substitute(escaped, nonce=nonce, controls=controls, language=language(), largest=LARGEST_UPLOAD)
