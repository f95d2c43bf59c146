"""Images as endpoints take them: of a usual type, upright, and not too large."""

import base64
import io
import math

from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from buddy.office.errors import DocumentError

LONGEST_SIDE = 2000
_MOST_BYTES = 1_500_000  # each request carries every image of the conversation again
_TYPES = ("PNG", "JPEG", "WEBP", "GIF")
_SLENDER = 3
_MOST_STRIPS = 8


def opened(data: bytes) -> Image.Image:
    try:
        return Image.open(io.BytesIO(data))
    except Image.DecompressionBombError:
        raise DocumentError("The image has too many pixels to open. Ask the user for a smaller copy.") from None
    except UnidentifiedImageError:
        advice = "Ask the user to save it as JPEG or PNG."
        raise DocumentError(
            f"The image is damaged, or of a type that cannot be opened, such as HEIC. {advice}"
        ) from None


def page_count(image: Image.Image) -> int:
    """A scanner saves many pages in one TIFF. The frames of other types are an animation."""
    return getattr(image, "n_frames", 1) if image.format == "TIFF" else 1


def as_it_is(image: Image.Image, data: bytes) -> str | None:
    """The image's `data:` URL, if it needs no change."""
    usual = image.format in _TYPES and image.mode in ("RGB", "L", "P") and not image.has_transparency_data
    still = not getattr(image, "is_animated", False) and image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    if not (usual and still and max(image.size) <= LONGEST_SIDE and len(data) <= _MOST_BYTES):
        return None
    image.load()  # a file that was cut short fails here, and not at the endpoint
    return _url(str(image.format), data)


def on_white(image: Image.Image) -> Image.Image:
    """Return the image upright, in RGB, and with white where it is transparent."""
    upright = ImageOps.exif_transpose(image)
    if upright.mode.startswith("I"):  # converting 16 bits to 8 would clip them
        upright = upright.point(lambda level: level / 256)
    coloured = upright.convert("RGBA")
    flat = Image.new("RGB", coloured.size, "white")
    flat.paste(coloured, mask=coloured)
    return flat


def strips(image: Image.Image) -> list[Image.Image]:
    """Return the image on white. A long screenshot is cut up, since shrinking it whole would leave nothing legible."""
    flat = on_white(image)
    width, height = flat.size
    if height <= max(LONGEST_SIDE, _SLENDER * width):
        return [flat]
    step = math.ceil(height / min(math.ceil(height / max(LONGEST_SIDE, 2 * width)), _MOST_STRIPS))
    overlap = step // 40  # so that a line of text at a cut is whole in one strip
    return [flat.crop((0, top, width, min(top + step + overlap, height))) for top in range(0, height, step)]


def encoded(image: Image.Image) -> str:
    """A `data:` URL: PNG, which keeps text sharp, unless it is far larger than JPEG, as for a scan or a photo."""
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    png, jpeg = _saved(image, "PNG"), _saved(image, "JPEG", quality=85)
    if len(png) <= min(_MOST_BYTES, 2 * len(jpeg)):
        return _url("PNG", png)
    return _url("JPEG", jpeg if len(jpeg) <= _MOST_BYTES else _saved(image, "JPEG", quality=50))


def _saved(image: Image.Image, kind: str, **options: int) -> bytes:
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def _url(kind: str, data: bytes) -> str:
    return f"data:image/{kind.lower()};base64,{base64.b64encode(data).decode()}"
