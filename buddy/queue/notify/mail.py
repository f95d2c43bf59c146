"""Mailing an announcement, as plain text. A reply to it decides nothing."""

import asyncio

from buddy.common.errors import BuddyError
from buddy.common.network import is_this_computer
from buddy.queue.announcements import Announcement
from buddy.queue.notify.credentials import Credentials
from buddy.queue.notify.message import as_text, cleaned, heading
from buddy.queue.notify.settings import Email
from buddy.text.i18n import tr
from buddy.text.plain import one_line

_TEXT_BYTES = 200_000
_TLS_PORTS = (465, 994)


async def send(
    email: Email, credentials: Credentials, one_login: asyncio.Lock, address: str, announcement: Announcement
) -> None:
    from buddy.common import smtp

    usual: smtp.Security = "tls" if email.port in _TLS_PORTS else "none" if is_this_computer(email.host) else "starttls"
    server = smtp.Server(
        email.host, email.port, email.security or usual, email.user, credentials.resolve(email.password)
    )
    message = _compose(email, address, cleaned(announcement, credentials, for_chat=False))
    try:
        async with one_login:
            await smtp.send(server, email.from_address, [address], message)
    except smtp.SmtpError as error:
        fixes = {
            "login": tr("Check the user and password. Many services want an app password or an authorization code."),
            "refused": tr("Check the addresses in `to` and `sender`."),
        }
        reason = one_line(credentials.hide(str(error)), 200)
        failed = tr("{host} did not take the mail ({reason}).", host=email.host, reason=reason)
        raise BuddyError(f"{failed} {fixes.get(error.fault) or tr('Check `host`, `port` and `security`.')}") from None


def _compose(email: Email, address: str, announcement: Announcement) -> bytes:
    from email.headerregistry import Address

    from buddy.common.mail_messages import new_message

    sender, recipient = Address("Buddy", addr_spec=email.from_address), Address(addr_spec=address)
    message = new_message(sender, {"To": [recipient]}, heading(announcement), as_text(announcement, _TEXT_BYTES))
    message["Auto-Submitted"] = "auto-generated"  # so that no out-of-office reply comes back
    return bytes(message)
