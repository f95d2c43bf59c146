"""Mailing an announcement, as plain text. Buddy reads no mail, so a reply can decide nothing."""

import asyncio
import contextlib
from typing import TYPE_CHECKING

from buddy.common.errors import BuddyError, explain
from buddy.common.network import is_this_computer
from buddy.queue.announcements import Announcement
from buddy.queue.notify.credentials import Credentials
from buddy.queue.notify.message import as_text, cleaned, heading
from buddy.queue.notify.settings import Email
from buddy.text.i18n import tr
from buddy.text.plain import one_line

if TYPE_CHECKING:
    from email.message import EmailMessage

_TIMEOUT_SECONDS = 20
_TEXT_BYTES = 200_000
_TLS_PORTS = (465, 994)


async def send(
    email: Email, credentials: Credentials, one_login: asyncio.Lock, address: str, announcement: Announcement
) -> None:
    async with one_login:
        await asyncio.to_thread(_send, email, credentials, address, cleaned(announcement, credentials, for_chat=False))


def _send(email: Email, credentials: Credentials, address: str, announcement: Announcement) -> None:
    import smtplib

    try:
        _submit(email, credentials.resolve(email.password), _compose(email, address, announcement))
    except (OSError, UnicodeError) as error:
        # A UnicodeError would quote the character of the password that SMTP cannot carry.
        reason = "not ASCII" if isinstance(error, UnicodeError) else one_line(credentials.hide(explain(error)), 200)
        if isinstance(error, smtplib.SMTPAuthenticationError | UnicodeError):
            fix = tr("Check the user and password. Many services want an app password or an authorization code.")
        elif isinstance(error, smtplib.SMTPRecipientsRefused | smtplib.SMTPSenderRefused | smtplib.SMTPDataError):
            fix = tr("Check the addresses in `to` and `sender`.")
        else:
            fix = tr("Check `host`, `port` and `security`.")
        failed = tr("{host} did not take the mail ({reason}).", host=email.host, reason=reason)
        raise BuddyError(f"{failed} {fix}") from None


def _compose(email: Email, address: str, announcement: Announcement) -> "EmailMessage":
    from email.message import EmailMessage
    from email.policy import SMTP
    from email.utils import formatdate, make_msgid

    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    message["From"], message["To"] = f"Buddy <{email.from_address}>", address
    message["Subject"] = heading(announcement).replace("=?", "= ?")  # or it is decoded, into any character at all
    message["Date"] = formatdate(localtime=True)
    message["Message-ID"] = make_msgid(domain=email.from_address.partition("@")[2])
    message["Auto-Submitted"] = "auto-generated"  # so that no out-of-office reply comes back
    message.set_content(as_text(announcement, _TEXT_BYTES))
    return message


def _submit(email: Email, password: str, message: "EmailMessage") -> None:
    import smtplib
    import ssl

    usual = "tls" if email.port in _TLS_PORTS else "none" if is_this_computer(email.host) else "starttls"
    security = email.security or usual
    name = "[127.0.0.1]"  # the computer's own name may be in Chinese, which the greeting cannot carry
    server: smtplib.SMTP
    if security == "tls":
        context = ssl.create_default_context()
        server = smtplib.SMTP_SSL(email.host, email.port, name, timeout=_TIMEOUT_SECONDS, context=context)
    else:
        server = smtplib.SMTP(email.host, email.port, name, timeout=_TIMEOUT_SECONDS)
    with contextlib.closing(server):
        if security == "starttls":
            server.starttls(context=ssl.create_default_context())
        if password:
            server.login(email.user, password)
        server.send_message(message)
        with contextlib.suppress(OSError):  # the mail is sent, however the server says goodbye
            server.quit()
