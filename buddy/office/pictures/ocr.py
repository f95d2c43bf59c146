"""The text in a picture, read on this computer by the `ocr` extra."""

import functools
from importlib.util import find_spec
from typing import Any, NamedTuple

from PIL import Image

from buddy.office.pictures import images

CAUTION = "[Read by OCR, which can mistake characters and figures.]"
ADVICE = (
    "Reading it needs a model that sees images, or Buddy's ocr extra: ask the user to switch with /model, "
    "or to install buddy-work-agent[ocr]."
)


class _Phrase(NamedTuple):
    left: float
    middle: float
    height: float
    text: str


def installed() -> bool:
    return all(map(find_spec, ("rapidocr", "onnxruntime")))


def text_in(image: Image.Image) -> str:
    return "\n".join(line for strip in images.strips(image) for line in _lines(_phrases(strip)))


@functools.cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR()


def _phrases(image: Image.Image) -> list[_Phrase]:
    found = _engine()(image)
    if not found.txts:
        return []
    # A page is seldom scanned straight, and over its width a small tilt adds up to a whole line.
    edges = [box[1] - box[0] for box in found.boxes]
    tilt = sum(edge[1] for edge in edges) / max(sum(edge[0] for edge in edges), 1)
    return [
        _Phrase(box[0][0], box[:, 1].mean() - tilt * box[:, 0].mean(), box[3][1] - box[0][1], text)
        for box, text in zip(found.boxes, found.txts, strict=True)
    ]


def _lines(phrases: list[_Phrase]) -> list[str]:
    """Return the lines. Phrases that share one have a bar between them so that figures never join."""
    lines: list[list[_Phrase]] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.middle):
        if lines and phrase.middle - lines[-1][0].middle < min(phrase.height, lines[-1][0].height) / 2:
            lines[-1].append(phrase)
        else:
            lines.append([phrase])
    return [" | ".join(phrase.text for phrase in sorted(line)) for line in lines]
