"""`@path` in a message attaches that file."""

import contextlib
import re
import unicodedata
from functools import partial
from pathlib import PurePath

from buddy.agent.session import Session
from buddy.events.conversation import Attachment
from buddy.events.sessions import Notice
from buddy.host.base import HOST, Entry, Host
from buddy.text.i18n import tr
from buddy.text.tool_reports import translated
from buddy.toolkit.pipeline import read_as
from buddy.toolkit.tool import TOOLS, ToolError

_MOST_ATTACHED, _MOST_MENTIONS = 100, 2000
# Not after a letter or digit, as in an e-mail address; after a Chinese character it may well be a mention.
_MENTION = re.compile(r'(?<![A-Za-z0-9_.@])@(?:"([^"\n]+)"|([^\s"，。；：！？、]+))')
_EXTENSION = re.compile(r"\.[A-Za-z0-9]+(?=[:#']|[^\x00-\x7f])")
_IMAGE = re.compile(r"(?i)\.(?:png|jpe?g|gif|webp|bmp|tiff?)$")
_FILE_NAME = re.compile(
    r"(?i)\.(?:(?:doc|xls|ppt)[xmb]?|pdf|ofd|od[tsp]|wps|et|dps|rtf|eml|zip|[ct]sv|txt|md|png|jpe?g)$"
)


async def attachments_for(session: Session, text: str) -> list[Attachment]:
    """Return the files that `text` mentions. The user and the model are told of any that cannot be attached.

    A mention of nothing that exists stays plain text, since it may be a decorator or a person; if it looks like a
    file's name, the user is told."""
    host = session.workspace.get(HOST)
    found: dict[str, list[Attachment]] = {}
    left_out: dict[str, list[str]] = {}
    for quoted, bare in list(dict.fromkeys(_MENTION.findall(text)))[:_MOST_MENTIONS]:
        readings = [quoted] if quoted else _readings(bare)
        if (entry := await _existing(host, readings)) is None:
            if missing := quoted or next(filter(_FILE_NAME.search, readings), None):
                notice = tr("There is no file called {name}, so nothing was attached for it.", name=missing)
                await session.record(Notice(text=notice, level="warning"))
        elif (name := host.shown(entry.path)) not in found:
            try:
                if len(found) >= _MOST_ATTACHED:
                    raise ToolError(
                        tr("a message takes {count} files. Buddy can still read more.", count=_MOST_ATTACHED)
                    )
                found[name] = await _attach(session, entry, name)
            except (ToolError, OSError) as error:
                found[name] = [{"name": name, "text": f"[Not attached: {error}]"}]
                left_out.setdefault(translated(str(error)), []).append(name)
    for reason, names in left_out.items():
        notice = tr("Not attached: {names}: {reason}", names=", ".join(names), reason=reason)
        await session.record(Notice(text=notice, level="warning"))
    return [attachment for attachments in found.values() for attachment in attachments]


def _readings(word: str) -> list[str]:
    """Return the paths that a mention could mean.

    The sentence may go on right after the name: with a comma, a line number, or more Chinese."""
    extensions = [word[: found.end()] for found in _EXTENSION.finditer(word)]
    return list(dict.fromkeys(filter(None, [word, word.rstrip(".,;:!?)"), *extensions[:4]])))


async def _existing(host: Host, names: list[str]) -> Entry | None:
    for find in (host.stat, partial(_look_alike, host)):
        for name in names:
            with contextlib.suppress(OSError, ValueError):
                if entry := await find(await host.resolve(name)):
                    return entry
    return None


async def _look_alike(host: Host, path: PurePath) -> Entry | None:
    """Return the one file whose name looks the same, but has another kind of space, bracket or accent than can be
    typed."""
    folder = await host.stat(path.parent) or await _look_alike(host, path.parent) if path.name else None
    if folder is None:
        return None
    wanted = unicodedata.normalize("NFKC", path.name)
    alike = [one for one in await host.entries(folder.path) if unicodedata.normalize("NFKC", one.path.name) == wanted]
    return alike[0] if len(alike) == 1 else None


async def _attach(session: Session, entry: Entry, name: str) -> list[Attachment]:
    """Read a mentioned path.

    It is a call of a file tool, so limits, encodings, documents, hooks and deny rules are as the model's."""
    tool = "list_dir" if entry.kind == "folder" else "read_file"
    if tool not in session.items(TOOLS):
        raise ToolError(tr("the file tools are disabled."))
    wanted = ("attachment", tool, {"path": f"./{name}" if name.startswith("~") else name})
    result = await read_as(session.workspace.kernel, session, wanted, by_user=True)
    is_image = _IMAGE.search(name) is not None
    if result.error == "failed" and is_image and not session.model.sees_images:
        blind = tr("{model} is not known to see images. Switch with /model.", model=session.model.name)
        raise ToolError(f"{blind} [{result.content}]")
    if result.error:
        raise ToolError(result.content)
    images: list[Attachment] = [{"name": name, "image": url} for url in result.images]
    return images if images and is_image else [{"name": name, "text": result.content}, *images]
