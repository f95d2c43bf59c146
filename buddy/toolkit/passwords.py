"""Opening an encrypted Office file for a call. Only a tool that the user can see waiting does this, never a search."""

from typing import Protocol

from buddy.kernel.context import Context
from buddy.kernel.keys import Service
from buddy.office.encryption import Decrypted, may_be_encrypted
from buddy.toolkit.tool import Call


class Passwords(Protocol):
    async def decrypt(self, call: Call, name: str, data: bytes) -> Decrypted:
        """Open a file, asking the user if no password of this session does. Raise ToolError if none is given."""

    async def encrypt(self, data: bytes, password: str) -> bytes: ...


PASSWORDS = Service[Passwords]("passwords")


async def decrypted(ctx: Context, call: Call, name: str, data: bytes) -> Decrypted:
    """Return a file's content without its encryption, if it has any."""
    if may_be_encrypted(data) and (passwords := ctx.find(PASSWORDS)):
        return await passwords.decrypt(call, name, data)
    return Decrypted(data)
