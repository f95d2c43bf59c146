"""Takes the files out of a zip or a mail."""

from buddy.office.errors import DocumentError, explaining_damage
from buddy.office.kinds import kind_of
from buddy.office.readers import archive, mail, msg
from buddy.office.readers.members import Allowance, has_secret_name

MOST_FILES = 5000


def files_in(name: str, data: bytes) -> tuple[list[tuple[str, bytes]], list[str]]:
    """Return the files, each under the name that it was given, and the names of the secret ones, which are left out."""
    with explaining_damage():
        match kind_of(name, data):
            case "zip":
                files = archive.unpack(data, Allowance(), MOST_FILES)
            case "eml":
                files = mail.unpack(data).attachments
            case "msg":
                files = mail.letter_of(msg.message(data)).attachments
            case _:
                raise DocumentError("Only a zip, an .eml or an .msg file can be unpacked.", "bad_arguments")
    if len(files) > MOST_FILES:
        raise DocumentError(f"It holds over {MOST_FILES} files, which is the limit.")
    return [file for file in files if not has_secret_name(file[0])], [one for one, _ in files if has_secret_name(one)]
