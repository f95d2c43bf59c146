"""The library's error, and telling a damaged file from a fault of our own."""

import contextlib
from collections.abc import Iterator
from typing import Literal


class DocumentError(Exception):
    """A file or a request cannot be handled. The message names the cause and the next step, for the model."""

    def __init__(
        self, message: str, kind: Literal["bad_arguments", "not_found", "timeout", "failed"] = "failed"
    ) -> None:
        super().__init__(message)
        self.kind = kind


class EncryptedFile(DocumentError):
    def __init__(self) -> None:
        super().__init__("The file is encrypted. Ask the user for a copy without a password.")


class DamagedFile(DocumentError):
    """A parser failed on the file. Its exception is kept as the cause, for the log."""


@contextlib.contextmanager
def explaining_damage() -> Iterator[None]:
    """Report any failure in parsing a file as damage, since parsers raise whatever the damage happens to cause."""
    try:
        yield
    except DocumentError:
        raise
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"[:160]
        raise DamagedFile(f"The file is damaged, or is not what its name says ({reason}).") from error
