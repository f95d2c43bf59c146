"""The account's folders, over IMAP. Only this module uses imapclient. It changes nothing but by adding a message."""

import asyncio
import contextlib
import datetime
import re
import socket
import ssl
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from imapclient import DRAFT, SEEN, IMAPClient
from imapclient.exceptions import IMAPClientError, LoginError
from imapclient.imapclient import DRAFTS, SENT

from buddy import __version__
from buddy.common.errors import explain
from buddy.common.smtp import Server
from buddy.text import units
from buddy.text.plain import one_line
from buddy.toolkit.tool import ToolError

from .account import Account

T = TypeVar("T")

LARGEST_MESSAGE = 70_000_000
"""About 50 MB of attachments, once they are encoded."""
_TIMEOUT_SECONDS = 60
_HEADERS = "BODY.PEEK[HEADER.FIELDS (FROM TO SUBJECT CONTENT-TYPE MESSAGE-ID REFERENCES)]"
# IMAP's own punctuation separates words too, since the library would send it unquoted.
_WORD = re.compile(r'[^\s\0-\x1f\x7f(){}\[\]%*"\\]+')
_FIELDS = ("FROM", "TO", "CC", "SUBJECT")
# Gmail's other filters are recognised too, since as plain words they would find nothing, in silence.
_TERM = re.compile(rf'(?i)(?:({"|".join(_FIELDS)}|has|is|in|label|after|before|filename):\s*)?("[^"]*"|[^\s()]+)')
_ID = re.compile(r"([0-9a-f]{8})-([0-9a-f]+)-([1-9]\d{0,9})")
_USUAL_NAMES = {DRAFTS: ("草稿箱", "草稿夹"), SENT: ("已发送", "已发送邮件", "Sent Messages")}


class LoginRefused(ToolError):
    def __init__(self, host: str, reason: str) -> None:
        super().__init__(f"{host} refused the login ({reason}). The user can check the account with /mail.")
        self.reason = reason


@dataclass(frozen=True)
class Listed:
    id: str
    headers: bytes
    arrived: datetime.datetime | None
    size: int
    is_unread: bool


@dataclass(frozen=True)
class Criteria:
    query: str = ""
    since: datetime.date | None = None
    before: datetime.date | None = None
    unread: bool = False

    def as_imap(self) -> list[Any]:
        dates = [part for pair in (("SINCE", self.since), ("BEFORE", self.before)) if pair[1] for part in pair]
        return ["UNDELETED", *["UNSEEN"] * self.unread, *dates, *_search_keys(self.query)]


def _search_keys(query: str) -> list[str]:
    """Return a query as IMAP's search keys, in one flat list, since the library cannot send Chinese in a nested one."""
    terms: list[list[str]] = []
    is_alternative = False
    for field, text in _TERM.findall(query):
        if not field and text in ("OR", "AND"):
            is_alternative = text == "OR" and bool(terms)
            continue
        if field and field.upper() not in _FIELDS:
            advice = "A query takes words, OR, from:, to:, cc: and subject:. The other filters are arguments."
            raise ToolError(f"{field}: is not a filter here. {advice}", "bad_arguments")
        words = _WORD.findall(text)
        for word in [" ".join(words)] if words and text.startswith('"') else words:
            key = [field.upper() or "TEXT", word]
            terms.append(["OR", *terms.pop(), *key] if is_alternative else key)
            is_alternative = False
    return [part for term in terms for part in term]


async def in_mailbox(account: Account, work: Callable[["Mailbox"], T]) -> T:
    """Log in, do the work on a thread, and log out. Cancelling cuts the connection, which ends the thread."""
    mailbox = Mailbox(account.imap)
    try:
        return await asyncio.to_thread(mailbox.visit, work)
    except asyncio.CancelledError:
        mailbox.cut()
        raise
    except LoginError as error:
        reason = re.sub(r"""^b(['"])(.*)\1$""", r"\2", str(error))  # the library gives the repr of the server's bytes
        raise LoginRefused(account.imap.host, one_line(account.hide_password(reason), 200)) from None
    except (OSError, IMAPClientError, UnicodeError) as error:
        reason = one_line(account.hide_password(explain(error)), 300)
        raise ToolError(f"The mail server {account.imap.host} failed: {reason}") from None


class Mailbox:
    _client: Any = None

    def __init__(self, server: Server) -> None:
        self._server, self._is_cut = server, False

    def visit(self, work: Callable[["Mailbox"], T]) -> T:
        server, context = self._server, ssl.create_default_context()
        if not (server.password.isascii() and server.password.isprintable()):
            raise LoginError("the password has a character that mail servers do not take")
        self._client = IMAPClient(
            server.host, server.port, ssl=server.security == "tls", ssl_context=context, timeout=_TIMEOUT_SECONDS
        )
        with self._client as client:
            if self._is_cut:
                raise ConnectionAbortedError
            if server.security == "starttls":
                client.starttls(context)
            if client.has_capability("LOGINDISABLED"):
                raise LoginError("it takes no password, only a sign-in such as OAuth, which Buddy does not have")
            client.login(server.user, server.password)
            if client.has_capability("ID"):  # 163.com refuses a program that does not name itself
                client.id_({"name": "Buddy", "version": __version__})
            return work(self)

    def cut(self) -> None:
        self._is_cut = True
        with contextlib.suppress(OSError, AttributeError):
            self._client.socket().shutdown(socket.SHUT_RDWR)

    @cached_property
    def _flags(self) -> dict[str, set[bytes]]:
        """By the name of each folder that can hold messages."""
        listed = ((str(name), {flag.lower() for flag in flags}) for flags, _, name in self._client.list_folders())
        return {name: flags for name, flags in listed if rb"\noselect" not in flags}

    @property
    def folders(self) -> list[str]:
        return list(self._flags)

    def folder(self, wanted: str) -> str:
        """Return the server's name for a folder. No other name is ever sent, so none can carry a command."""
        role = rb"\%s" % wanted.lower().encode(errors="replace")
        named = (name for name in self._flags if name.lower() == wanted.lower())
        if found := next(named, None) or next((name for name, flags in self._flags.items() if role in flags), None):
            return found
        raise ToolError(f"There is no folder {wanted!r}. The folders are: {', '.join(self._flags)}.", "not_found")

    def search(self, folder: str, criteria: Criteria, skip: int, count: int) -> tuple[int, list[Listed]]:
        """Return how many messages match, and the headers of one page of them, the newest first."""
        prefix = self._open(self.folder(folder))
        uids = self._client.search(criteria.as_imap(), None if criteria.query.isascii() else "UTF-8")
        return len(uids), self._listed(prefix, sorted(uids, reverse=True)[skip : skip + count])

    def find(self, key: str) -> Listed:
        """Return the headers of the message with this id, and leave its folder open."""
        if parts := _ID.fullmatch(key.strip()):
            for folder in (name for name in self._flags if _digest(name) == parts[1]):
                prefix = self._open(folder)
                if prefix == f"{parts[1]}-{parts[2]}" and (found := self._listed(prefix, [int(parts[3])])):
                    return found[0]
        raise ToolError("No message has that id now. Search again, and copy the id.", "not_found")

    def fetch(self, key: str) -> bytes:
        if (listed := self.find(key)).size > LARGEST_MESSAGE:
            sizes = f"{units.size(listed.size)}, and the limit is {units.size(LARGEST_MESSAGE)}"
            raise ToolError(f"The message is {sizes}. Ask the user to save its attachments from their mail program.")
        uid = int(listed.id.rpartition("-")[2])
        return bytes(self._client.fetch([uid], ["BODY.PEEK[]"]).get(uid, {}).get(b"BODY[]") or b"")

    def add_draft(self, message: bytes) -> str:
        """Save a draft, and return the name of its folder."""
        if not (folder := self._special(DRAFTS)):
            self._client.create_folder(folder := "Drafts")
        self._client.append(folder, message, [DRAFT, SEEN])
        return folder

    def add_sent(self, message: bytes, message_id: str) -> None:
        """Keep a copy of a mail that was sent, unless the provider has done so."""
        if folder := self._special(SENT):
            self._open(folder)
            if not self._client.search(["HEADER", "Message-ID", message_id]):
                self._client.append(folder, message, [SEEN])

    def _special(self, role: bytes) -> str | None:
        usual = (name for name in _USUAL_NAMES[role] if name in self._flags)
        return self._client.find_special_folder(role) or next(usual, None)

    def _open(self, folder: str) -> str:
        """Open a folder for reading only, and return how the ids of its messages start."""
        return f"{_digest(folder)}-{self._client.select_folder(folder, readonly=True).get(b'UIDVALIDITY', 0):x}"

    def _listed(self, prefix: str, uids: Sequence[int]) -> list[Listed]:
        fetched = self._client.fetch(uids, [_HEADERS, "FLAGS", "INTERNALDATE", "RFC822.SIZE"])
        return [_as_listed(f"{prefix}-{uid}", fetched[uid]) for uid in uids if uid in fetched]


def _digest(folder: str) -> str:
    return f"{zlib.crc32(folder.encode()):08x}"


def _as_listed(key: str, items: dict[bytes, Any]) -> Listed:
    headers = next((value for name, value in items.items() if name.startswith(b"BODY[")), None) or b""
    return Listed(key, headers, items.get(b"INTERNALDATE"), items.get(b"RFC822.SIZE", 0), SEEN not in items[b"FLAGS"])
