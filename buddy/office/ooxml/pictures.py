"""A picture in a form that Office shows."""

import io

from PIL import ExifTags, Image, ImageOps

from buddy.office.errors import DocumentError


def usable(data: bytes) -> io.BytesIO:
    """Return the picture as an upright PNG or JPEG. Office ignores a phone's note of how it was held."""
    try:
        picture = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP"))
        picture.load()
    except (OSError, Image.DecompressionBombError):
        raise DocumentError("The picture cannot be read. Give a PNG, JPEG, GIF, BMP, TIFF or WebP file.") from None
    is_plain = picture.format == "PNG" or (picture.format == "JPEG" and "jfif" in picture.info)
    if is_plain and picture.getexif().get(ExifTags.Base.Orientation, 1) == 1:
        return io.BytesIO(data)
    upright, saved = ImageOps.exif_transpose(picture), io.BytesIO()
    if picture.format in ("JPEG", "MPO"):
        upright.convert("RGB").save(saved, "JPEG", quality=92)
    else:
        upright.convert("RGBA").save(saved, "PNG")
    return io.BytesIO(saved.getvalue())
