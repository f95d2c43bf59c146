"""The `write_mail` tool: a draft in the account or in a file, or a mail that is sent once the user has agreed."""

import asyncio
import mimetypes
import re
from pathlib import PurePath
from typing import TYPE_CHECKING

from pydantic import Field

from buddy.host.sensitive import is_secret
from buddy.text import units
from buddy.text.file_names import safe_name
from buddy.text.i18n import tr
from buddy.text.plain import one_line
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Preview, Tool, ToolError

from ..new_files import free_paths, write_new
from ..paths import regular_file
from .account import ADDRESS, Account

if TYPE_CHECKING:
    from email.headerregistry import Address
    from email.message import EmailMessage

LARGEST_ATTACHMENTS = 25_000_000
_MOST_RECIPIENTS = 100
_RECIPIENT = re.compile(r' *(?:("[^"]*"|[^"<>@,;，；]*) *<([^<>]*)>|([^,;，； ]+)) *(?:[,;，；]|$)')
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,250}>")


class WriteMail(Arguments):
    to: str = Field(max_length=10_000)
    subject: str = Field(max_length=500)
    body: str = Field(description="Plain text")
    cc: str = Field("", max_length=10_000)
    attachments: list[str] = Field(default_factory=list, max_length=100)
    reply_to: str | None = Field(None, description="The id of the mail that it answers")
    send: bool = Field(False, description="Asks the user")


class MailWriting:
    def __init__(self, account: Account | None) -> None:
        self._account = account
        description = (
            "Save a draft in the user's mailbox, or send a mail." if account else "Save a draft as an .eml file."
        )
        # Every step has a limit of its own. One for the whole call could cut a send short, with its outcome unknown.
        self.tool = Tool("write_mail", description, WriteMail, self._run, "write", self._preview, timeout=None)

    async def _preview(self, call: Call, mail: WriteMail) -> Preview:
        if (mail.send or mail.reply_to) and not self._account:
            raise ToolError("No mail account is set up, so leave out send and reply_to. The user can type /mail.")
        to, cc = _recipients(mail.to), _recipients(mail.cc)
        if mail.send and not to:
            raise ToolError("A mail needs a recipient in to.", "bad_arguments")
        paths, attached = await _attachments(call, mail.attachments)
        details = [
            *(tr("To: {address}", address=_shown(person)) for person in to),
            *(tr("Cc: {address}", address=_shown(person)) for person in cc),
            *attached,
            f"\n{mail.body}",
        ]
        preview = Preview(one_line(mail.subject, 500), details=details, reads=paths, exports=True)
        if mail.send and self._account:
            preview.risk = "effect"
            preview.confirmation = tr("This sends a mail from {address}.", address=self._account.address)
        elif not self._account:
            name = (re.sub(r"[/\\]", "_", mail.subject).strip() or "draft") + ".eml"
            preview.writes = await free_paths(call.host, await call.host.resolve("."), [name])
        return preview

    async def _run(self, call: Call, mail: WriteMail) -> str:
        files = [(path.name, await call.host.read(path, limit=LARGEST_ATTACHMENTS)) for path in call.preview.reads]
        message = await asyncio.to_thread(_compose, self._account, mail, files)
        if not self._account:
            message["X-Unsent"] = "1"  # Outlook then opens it as a draft, ready to send
            del message["From"], message["Message-ID"], message["Date"]
            await write_new(call.host, path := call.preview.writes[0], await asyncio.to_thread(bytes, message))
            return f"Saved as {call.host.shown(path)}. The user opens it in their mail program to send it."
        from .mailbox import in_mailbox

        if key := mail.reply_to:
            _thread(message, (await in_mailbox(self._account, lambda mailbox: mailbox.find(key))).headers)
        data = await asyncio.to_thread(bytes, message)
        if mail.send:
            return await _send(self._account, mail, data, str(message["Message-ID"]))
        folder = await in_mailbox(self._account, lambda mailbox: mailbox.add_draft(data))
        return f"Saved as a draft in {folder}. It was not sent."


def _recipients(text: str) -> list["Address"]:
    from email.headerregistry import Address

    people, position, text = [], 0, text.strip(" ,;，；")
    while position < len(text):
        found = _RECIPIENT.match(text, position)
        if not (found and found[0].isprintable() and ADDRESS.fullmatch(address := found[2] or found[3] or "")):
            problem = f"{one_line(text[position:], 80)!r} is not a mail address."
            raise ToolError(f"{problem} Give them as in: li@example.com, Wang <wang@example.com>", "bad_arguments")
        user, _, domain = address.partition("@")
        people.append(Address((found[1] or "").strip(' "'), user, domain))
        position = found.end()
    if len(people) > _MOST_RECIPIENTS:
        raise ToolError(f"A mail may have {_MOST_RECIPIENTS} recipients in to, and as many in cc.", "bad_arguments")
    return people


def _shown(person: "Address") -> str:
    """Put the address first, since a name may be made to look like another address."""
    return f"{person.addr_spec} ({person.display_name})" if person.display_name else person.addr_spec


async def _attachments(call: Call, names: list[str]) -> tuple[list[PurePath], list[str]]:
    """Return the files' paths, and a line about each for the user."""
    paths, lines, total = [], [], 0
    for name in names:
        if is_secret(PurePath(name)):  # policy sees only where a link of this name leads
            raise ToolError(f"{name} may hold secrets, so it cannot be attached.", "denied")
        if (path := await call.host.resolve(name)) not in paths:
            size = (await regular_file(call.host, path)).size
            paths.append(path)
            lines.append(tr("Attached: {path} ({size})", path=call.host.shown(path), size=units.size(size)))
            total += size
    if total > LARGEST_ATTACHMENTS:
        raise ToolError(f"The attachments are {units.size(total)}, and the limit is {units.size(LARGEST_ATTACHMENTS)}.")
    return paths, lines


def _compose(account: Account | None, mail: WriteMail, files: list[tuple[str, bytes]]) -> "EmailMessage":
    from email.headerregistry import Address

    from buddy.common.mail_messages import new_message

    user, _, domain = (account.address if account else "buddy@localhost").partition("@")
    sender = Address(one_line(account.name) if account else "", user, domain)
    message = new_message(sender, {"To": _recipients(mail.to), "Cc": _recipients(mail.cc)}, mail.subject, mail.body)
    for name, data in files:
        kind, packing = mimetypes.guess_type(name)
        is_plain = kind and not packing and not kind.startswith(("message/", "multipart/"))  # those take no base64
        maintype, _, subtype = (kind if kind and is_plain else "application/octet-stream").partition("/")
        message.add_attachment(data, maintype, subtype, filename=safe_name(name))
    return message


def _thread(message: "EmailMessage", answered: bytes) -> None:
    """Make the message a reply to the one with these headers, so that mail programs show them together."""
    from buddy.office.readers.mail import headers_of

    headers = headers_of(answered)
    if own := _MESSAGE_ID.findall(headers.get("Message-Id", ""))[:1]:
        message.set_raw("In-Reply-To", own[0])
        message.set_raw("References", "\r\n ".join([*_MESSAGE_ID.findall(headers.get("References", ""))[-20:], *own]))


async def _send(account: Account, mail: WriteMail, data: bytes, message_id: str) -> str:
    from buddy.common import smtp

    from .mailbox import in_mailbox

    recipients = list(dict.fromkeys(person.addr_spec for text in (mail.to, mail.cc) for person in _recipients(text)))
    try:
        await smtp.send(account.smtp, account.address, recipients, data)
    except smtp.SmtpError as error:
        said = f"{account.smtp.host}: {one_line(account.hide_password(str(error)), 300)}"
        if error.fault == "unknown":
            advice = "Do not send it again. Tell the user to look in their Sent folder, or to ask the recipient."
            raise ToolError(f"It is unknown whether the mail was sent ({said}). {advice}", "interrupted") from None
        advice = " The user can check the account with /mail." if error.fault != "refused" else ""
        raise ToolError(f"The mail was not sent to anyone ({said}).{advice}") from None
    sent = f"Sent to {', '.join(recipients)}."
    try:
        await in_mailbox(account, lambda mailbox: mailbox.add_sent(data, message_id))
    except ToolError:
        return f"{sent} A copy could not be put in the Sent folder. Do not send it again."
    return sent
