"""The passwords that the user has typed. They are held in memory until their session closes, and nowhere else."""

import asyncio
from dataclasses import dataclass, field

from buddy.office import encryption
from buddy.office.encryption import Decrypted
from buddy.text.i18n import tr
from buddy.toolkit.tool import Call, Caller, ToolError

from . import worker

_NEVER_IN_CHAT = "Never ask for the password in the conversation, and do not try to open the file another way."


@dataclass
class _Known:
    passwords: list[str] = field(default_factory=list, repr=False)
    """The one that was used last comes first, since each try takes a tenth of a second."""
    asking: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Reads run side by side, and one answer may well open the next file too."""


class SessionPasswords:
    def __init__(self) -> None:
        self._sessions: dict[str, _Known] = {}

    async def decrypt(self, call: Call, name: str, data: bytes) -> Decrypted:
        known = self._sessions.setdefault(call.session.root.id, _Known())
        with call.untimed():
            async with known.asking:
                opened = await worker.run(encryption.decrypt, data, known.passwords)
                opened = opened or await _ask(call, name, data)
                if opened.is_secret:
                    known.passwords = list(dict.fromkeys([opened.password, *known.passwords]))
        return opened

    async def encrypt(self, data: bytes, password: str) -> bytes:
        return await worker.run(encryption.encrypt, data, password)

    async def forget(self, session: Caller) -> None:
        self._sessions.pop(session.id, None)


async def _ask(call: Call, name: str, data: bytes) -> Decrypted:
    if not call.session.can_ask_password:
        raise ToolError(
            f"{name} is encrypted, and nobody can be asked for its password here. Tell the user to ask again in "
            f"Buddy's own window, or to save a copy without a password. {_NEVER_IN_CHAT}"
        )
    prompt = tr("{path} is protected by a password.", path=name)
    while (password := await call.session.ask_password(call.id, prompt)) is not None:
        if opened := await worker.run(encryption.decrypt, data, [password]):
            return opened
        prompt = tr("That password does not open {path}. Try again.", path=name)
    raise ToolError(f"{name} is encrypted, and the user did not give its password. {_NEVER_IN_CHAT}", "denied")
