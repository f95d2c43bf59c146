"""Making a PDF smaller. Its pictures take most of the room, and its text stays as sharp as it was."""

import io
import zlib
from collections.abc import Iterator
from typing import Any, ClassVar, Literal

from PIL import Image
from pypdf.errors import PyPdfError
from pypdf.generic import NameObject, NumberObject, StreamObject

from buddy.office.operation import Example, Operation
from buddy.office.pdf.document import Pdf
from buddy.office.pdf.objects import entry, listed, reachable, set_encoded
from buddy.office.pdf.overlay import shown_size
from buddy.office.pdf.resources import prune_resources

_LEVELS = {"high": (220, 85), "medium": (150, 70), "low": (100, 50)}
"""Dots per inch for a picture that fills its page, and JPEG's quality."""
_SMALL = 20_000
_WORTHWHILE = 0.8
_WEAK_FILTERS = {"/ASCII85Decode", "/ASCIIHexDecode"}


class Compress(Operation):
    """Makes the file smaller, mostly by storing its pictures less finely. Put it last."""

    op = "compress"
    example: ClassVar[Example] = {"quality": "medium"}
    quality: Literal["high", "medium", "low"] = "medium"


def compress(pdf: Pdf, edit: Compress) -> None:
    writer, (resolution, quality) = pdf.writer, _LEVELS[edit.quality]
    prune_resources(list(writer.pages), entry(writer.root_object, "/AcroForm"))
    seen: set[int] = set()
    for page in sorted(writer.pages, key=lambda page: -max(shown_size(page))):
        page.pop("/Thumb", None)
        for picture in _pictures(page, seen):
            _reduce(picture, round(max(shown_size(page)) / 72 * resolution), quality)
    for stream in reachable(writer.root_object):
        if isinstance(stream, StreamObject):
            _deflate(stream)
    writer.compress_identical_objects()


def _pictures(holder: Any, seen: set[int]) -> Iterator[Any]:
    for reference in (entry(entry(holder, "/Resources"), "/XObject") or {}).values():
        if id(thing := reference.get_object()) not in seen:
            seen.add(id(thing))
            yield from [thing] if entry(thing, "/Subtype") == "/Image" else _pictures(thing, seen)


def _reduce(picture: Any, longest_side: int, quality: int) -> None:
    """Store a picture as a smaller JPEG, unless that would gain little or its colours are keys to a mask."""
    is_masked = "/Mask" in picture or "/SMaskInData" in picture or entry(entry(picture, "/SMask"), "/Matte")
    if len(picture._data) < _SMALL or is_masked or "/Decode" in picture or entry(picture, "/BitsPerComponent") != 8:
        return
    space = [part.get_object() for part in listed(picture, "/ColorSpace")] or [None]
    channels = entry(space[1], "/N") if space[0] == "/ICCBased" else {"/DeviceRGB": 3, "/DeviceGray": 1}.get(space[0])
    if channels not in (1, 3):
        return
    mask = dict.pop(picture, "/SMask", None)  # it may have a size of its own, so it stays as it is
    try:
        image = picture.decode_as_image().convert("RGB" if channels == 3 else "L")
    except (PyPdfError, OSError, ValueError, NotImplementedError, Image.DecompressionBombError):
        return
    finally:
        if mask is not None:
            picture[NameObject("/SMask")] = mask
    if channels == 1 and not any(image.histogram()[1:-1]):  # black and white needs one bit a pixel, and no loss
        set_encoded(picture, zlib.compress(image.convert("1").tobytes(), 9), "/FlateDecode")
        picture[NameObject("/BitsPerComponent")] = NumberObject(1)
        return
    image.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
    image.save(jpeg := io.BytesIO(), "JPEG", quality=quality, optimize=True)
    if jpeg.tell() < _WORTHWHILE * len(picture._data):
        set_encoded(picture, jpeg.getvalue(), "/DCTDecode")
        picture[NameObject("/Width")], picture[NameObject("/Height")] = map(NumberObject, image.size)


def _deflate(stream: Any) -> None:
    """Compress a stream that is stored as it is, or as printable text. Archiving rules want metadata left readable."""
    filters = {name.get_object() for name in listed(stream, "/Filter")}
    is_wasteful = filters != {"/FlateDecode"} and filters <= {*_WEAK_FILTERS, "/FlateDecode"}
    if is_wasteful and entry(stream, "/Type") != "/Metadata" and len(stream._data) > 100:
        set_encoded(stream, zlib.compress(stream.get_data()), "/FlateDecode")
