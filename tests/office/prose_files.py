"""Small Word, PowerPoint and PDF files, written as markup so that they can hold what no library would make."""

import io
import re
import zipfile

from buddy.office import reading
from buddy.office.types import View

_BASE = "http://schemas.openxmlformats.org"
_LINKS = f"{_BASE}/officeDocument/2006/relationships"
_SPACES = {
    "w": "wordprocessingml/2006/main",
    "m": "officeDocument/2006/math",
    "r": "officeDocument/2006/relationships",
    "a": "drawingml/2006/main",
    "c": "drawingml/2006/chart",
    "d": "drawingml/2006/diagram",
    "p": "presentationml/2006/main",
    "mc": "markup-compatibility/2006",
    "x": "not-yet-invented",
}


def read(data, name="file", **view):
    return reading.read(name, data, View(**view)).text


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def xml(tag, inner):
    spaces = " ".join(f'xmlns:{prefix}="{_BASE}/{path}"' for prefix, path in _SPACES.items())
    return f"<{tag} {spaces}>{inner}</{tag}>"


def _links(**targets):
    """Each link has its kind for an id."""
    links = "".join(f'<Relationship Id="{kind}" Type="{_LINKS}/{kind}" Target="{to}"/>' for kind, to in targets.items())
    return f'<Relationships xmlns="{_BASE}/package/2006/relationships">{links}</Relationships>'


def word_parts(body, **parts):
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    return {
        "[Content_Types].xml": f'<Types xmlns="{_BASE}/package/2006/content-types">'
        f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>',
        "_rels/.rels": _links(officeDocument="word/document.xml"),
        "word/document.xml": xml("w:document", f"<w:body>{body}</w:body>"),
        "word/_rels/document.xml.rels": _links(**{kind: f"{kind}.xml" for kind in parts}),
        **{f"word/{kind}.xml": content for kind, content in parts.items()},
    }


def word(body, **parts):
    return zipped(word_parts(body, **parts))


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def para(*pieces):
    return "<w:p>" + "".join(piece if piece.startswith("<") else run(piece) for piece in pieces) + "</w:p>"


def slide(shapes, **parts):
    return zipped(
        {
            "_rels/.rels": _links(officeDocument="ppt/presentation.xml"),
            "ppt/presentation.xml": xml("p:presentation", '<p:sldIdLst><p:sldId r:id="slide"/></p:sldIdLst>'),
            "ppt/_rels/presentation.xml.rels": _links(slide="one.xml"),
            "ppt/one.xml": xml("p:sld", f"<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>"),
            "ppt/_rels/one.xml.rels": _links(**{kind: f"{kind}.xml" for kind in parts}),
            **{f"ppt/{kind}.xml": content for kind, content in parts.items()},
        }
    )


def shown(text, x, y, size=10):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n"


def pdf(*pages, font="/Subtype/Type1/BaseFont/Helvetica", annotations=""):
    """Each page is its drawing commands."""
    objects = ["<</Type/Catalog/Pages 2 0 R>>", ""]
    for content in pages:
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {len(objects) + 2} 0 R"
            f"/Resources<</Font<</F<</Type/Font{font}>>>>>>/Annots[{annotations}]>>",
            f"<</Length {len(content)}>>stream\n{content}\nendstream",
        ]
    kids = " ".join(f"{number} 0 R" for number in range(3, len(objects), 2))
    objects[1] = f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"
    return pdf_file(dict(enumerate(objects)))


def pdf_file(objects):
    """The first object is the catalogue. In an object, @name refers to the one of that name."""
    references = {f"@{name}": f"{number} 0 R" for number, name in enumerate(objects, 1)}
    file, offsets = "%PDF-1.7\n", []
    for number, markup in enumerate(objects.values(), 1):
        content = re.sub(r"@\w+", lambda name: references.get(name[0], name[0]), markup)
        offsets.append(f"{len(file):010} 00000 n \n")
        file += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    index = f"xref\n0 {size}\n0000000000 65535 f \n{''.join(offsets)}"
    return f"{file}{index}trailer<</Root 1 0 R/Size {size}>>\nstartxref\n{len(file)}\n%%EOF".encode("latin-1")
