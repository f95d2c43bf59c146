"""Hands a mail to an SMTP server, for all of its recipients or for none. Import it on first use."""

import asyncio
import contextlib
import ssl
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import aiosmtplib

from buddy.common.errors import explain

Security = Literal["tls", "starttls", "none"]
Fault = Literal["connection", "login", "refused", "unknown"]

_REPLY_SECONDS, _UPLOAD_SECONDS = 30, 600
_OWN_NAME = "[127.0.0.1]"  # the computer's own name may be in Chinese, which the greeting cannot carry


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    security: Security
    user: str
    password: str = field(repr=False)


class SmtpError(Exception):
    """The mail was not sent, unless the fault is "unknown": then the server had all of it, and did not answer."""

    def __init__(self, fault: Fault, reason: str) -> None:
        super().__init__(reason)
        self.fault = fault


async def send(server: Server, sender: str, recipients: Sequence[str], message: bytes) -> None:
    async with logged_in(server) as client:
        try:
            await client.mail(sender)
            for address in recipients:
                await client.rcpt(address)
            try:
                await client.data(message, timeout=_UPLOAD_SECONDS)
            except OSError as error:
                raise SmtpError("unknown", explain(error)) from None
        except aiosmtplib.SMTPResponseException as error:
            about = f"{error.recipient}: " if isinstance(error, aiosmtplib.SMTPRecipientRefused) else ""
            # The library gives a negative code to a reply that it could not read.
            raise SmtpError("refused" if error.code > 0 else "unknown", f"{about}{error.message}") from None


@contextlib.asynccontextmanager
async def logged_in(server: Server) -> AsyncIterator[aiosmtplib.SMTP]:
    if not server.password.isascii():
        raise SmtpError("login", "not ASCII")
    client = aiosmtplib.SMTP(
        hostname=server.host,
        port=server.port,
        local_hostname=_OWN_NAME,
        timeout=_REPLY_SECONDS,
        use_tls=server.security == "tls",
        start_tls=server.security == "starttls",
        tls_context=await asyncio.to_thread(ssl.create_default_context),
    )
    try:
        await client.connect()
        if server.password:
            await client.login(server.user, server.password)
        yield client
    except aiosmtplib.SMTPAuthenticationError as error:
        raise SmtpError("login", error.message) from None
    except (OSError, ValueError, aiosmtplib.SMTPException) as error:
        raise SmtpError("connection", explain(error)) from None
    else:
        with contextlib.suppress(OSError, aiosmtplib.SMTPException):  # the work is done, however it says goodbye
            await client.quit(timeout=5)
    finally:
        client.close()
