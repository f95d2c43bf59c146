"""Office files with a password to open. Only this module uses msoffcrypto, and it works in memory alone."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field

from buddy.office.errors import DocumentError
from buddy.office.ooxml.archive import COMPOUND_FILE

_BUILT_IN = ("VelvetSweatshop", "/01Hannes Ruescher/01")
"""Excel and PowerPoint encrypt with these to protect a file from changes, and open it without asking."""
_SMALLEST_STREAM = 4096


@dataclass(frozen=True)
class Decrypted:
    data: bytes = field(repr=False)
    password: str = field(default="", repr=False)
    """What a changed copy is to be encrypted with, if anything."""

    @property
    def is_secret(self) -> bool:
        """Whether Office would ask for a password."""
        return self.password not in ("", *_BUILT_IN)


def may_be_encrypted(data: bytes) -> bool:
    return data.startswith(COMPOUND_FILE)


def decrypt(data: bytes, passwords: Sequence[str] = ()) -> Decrypted | None:
    """Open a file with one of these passwords or a built-in one. Return None if it needs another."""
    if not may_be_encrypted(data):
        return Decrypted(data)
    import msoffcrypto

    try:
        if not (file := msoffcrypto.OfficeFile(io.BytesIO(data))).is_encrypted():
            return Decrypted(data)
    except Exception:  # it is another kind of file, or damaged, which its reader explains
        return Decrypted(data)
    is_current = file.format == "ooxml"
    for password in filter(None, (*passwords, *_BUILT_IN)):
        try:
            file.load_key(password=password, **({"verify_password": True} if is_current else {}))
            file.decrypt(plain := io.BytesIO())
        except (msoffcrypto.exceptions.InvalidKeyError, UnicodeError):
            continue
        except Exception:  # its own message is dropped, since it might quote the password
            advice = "Ask the user for a copy without a password."
            raise DocumentError(f"The file is damaged, or is encrypted in a way that Buddy lacks. {advice}") from None
        return Decrypted(plain.getvalue(), password if is_current or password not in _BUILT_IN else "")
    return None


def without_built_in_password(data: bytes) -> bytes:
    """Return a file as Office opens it without asking. Raise an error if Office would ask."""
    if opened := decrypt(data):
        return opened.data
    raise DocumentError("The file is encrypted. Only read_file, on the file itself, can ask for its password.")


def encrypt(data: bytes, password: str) -> bytes:
    """Encrypt a workbook, Word file or deck as Office does, and prove that the result opens."""
    from msoffcrypto.format.ooxml import OOXMLFile

    if len(data) < _SMALLEST_STREAM:  # the library garbles a package that is any smaller
        with zipfile.ZipFile(padded := io.BytesIO(data), "a") as archive:
            archive.comment = b" " * _SMALLEST_STREAM
        data = padded.getvalue()
    OOXMLFile(io.BytesIO(data)).encrypt(password, encrypted := io.BytesIO())
    if decrypt(encrypted.getvalue(), [password]) != Decrypted(data, password):
        raise RuntimeError("the encrypted file does not open again")
    return encrypted.getvalue()
