"""Builds a mail in which no text can become a header. Import it on first use."""

from collections.abc import Mapping, Sequence
from email.charset import Charset
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, make_msgid

_POLICY = SMTP.clone(cte_type="7bit", refold_source="none")
_LONGEST_WORD = 60


def new_message(sender: Address, recipients: Mapping[str, Sequence[Address]], subject: str, text: str) -> EmailMessage:
    """Return a plain-text mail. `recipients` has those of each header, such as "To".

    Its headers are set raw, since `email` would decode a subject such as `=?utf-8?q?=0ABcc:…?=` into a new header."""
    message = EmailMessage(_POLICY)
    for header, people in {"From": [sender], **recipients}.items():
        if people:
            message.set_raw(header, ",\r\n ".join(map(_mailbox, people)))
    message.set_raw("Subject", _encoded(subject, plain=len(subject) < _LONGEST_WORD))
    message["Date"] = formatdate(localtime=True)
    message.set_raw("Message-ID", make_msgid(domain=sender.domain))
    message.set_content(text)
    return message


def _mailbox(person: Address) -> str:
    name = _encoded(person.display_name, plain=person.display_name.replace(" ", "").isalnum())
    return f"{name} <{person.addr_spec}>" if name else person.addr_spec


def _encoded(text: str, *, plain: bool) -> str:
    text = " ".join(text.split())
    if not text or (plain and text.isascii() and text.isprintable() and "=?" not in text):
        return text
    words = Charset("utf-8").header_encode_lines(text, iter(lambda: _LONGEST_WORD, None))
    return "\r\n ".join(filter(None, words))
