"""Embeds a font with PostScript (CFF) outlines, such as Noto Sans CJK, which reportlab cannot do by itself.

Converting all of its 65,000 glyphs would take minutes, so only those that a PDF uses are converted, as it is saved."""

import io
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from fontTools import ttLib
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable
from reportlab.pdfbase.ttfonts import TTFont

_NO_EMBEDDING = 0x0002 | 0x0100 | 0x0200
"""The licence's flags that forbid embedding, taking a subset, or embedding outlines."""


def load(name: str, path: Path) -> TTFont | None:
    """Return the font for reportlab, or None if it has no such outlines or may not be embedded."""
    try:
        faces = ttLib.TTCollection(path, lazy=True) if path.suffix.lower() in (".ttc", ".otc") else None
        source = max(faces or [ttLib.TTFont(path, lazy=True)], key=_is_simplified_chinese)
    except ttLib.TTLibError:
        return None
    if "CFF " not in source or source["OS/2"].fsType & _NO_EMBEDDING:
        return None
    names, metrics, scale = source.getBestCmap() or {}, source["hmtx"], 1000 / source["head"].unitsPerEm
    font = TTFont(name, io.BytesIO(_truetype(source, names, [0])), shapable=False)
    face: Any = font.face
    face.charToGlyph = dict.fromkeys(names, 1)
    face.charWidths = {code: metrics[glyph][0] * scale for code, glyph in names.items()}
    face.makeSubset = partial(_truetype, source, names)
    return font


def _is_simplified_chinese(face: Any) -> bool:
    words = set((face["name"].getDebugName(1) or "").split())
    return not words.isdisjoint(("SC", "GB")) and "Mono" not in words


def _truetype(source: Any, names: dict[int, str], characters: Sequence[int]) -> bytes:
    """Return a TrueType font in which each character has its index in the list as its code."""
    outlines, glyphs, metrics = source.getGlyphSet(), {}, {}
    for index, character in enumerate([0, *characters]):
        outline, pen = outlines[names.get(character, ".notdef")], TTGlyphPen(None)
        outline.draw(Cu2QuPen(pen, max_err=1, reverse_direction=True))
        glyphs[name := f"g{index}" if index else ".notdef"] = glyph = pen.glyph()
        glyph.recalcBounds(None)
        metrics[name] = outline.width, glyph.xMin
    builder, header = FontBuilder(source["head"].unitsPerEm, isTTF=True), source["hhea"]
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(metrics)
    builder.setupHorizontalHeader(ascent=header.ascent, descent=header.descent)
    builder.setupNameTable({"familyName": source["name"].getDebugName(1), "psName": source["name"].getDebugName(6)})
    builder.setupOS2(sTypoAscender=header.ascent, sTypoDescender=header.descent, fsType=0)
    builder.setupPost(keepGlyphNames=False)
    if len(characters) > 1:  # a PDF reader looks the codes up in the Macintosh table
        codes = CmapSubtable.newSubtable(6)
        codes.platformID, codes.platEncID, codes.language, codes.cmap = 1, 0, 0, dict(enumerate(list(glyphs)[1:]))
        builder.font["cmap"].tables = [codes]
    builder.save(file := io.BytesIO())
    return file.getvalue()
