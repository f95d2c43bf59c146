"""Applying edits in the test's own process, and looking into what comes out."""

import io
import zipfile

from PIL import Image

from buddy import office
from tests.support.validator import assert_valid


def edited(kind, data, *edits, validate=True, **files):
    """Apply the edits, which must add no schema error."""
    result = office.edit(kind, data, edits, files)
    if validate:
        assert_valid(result.data, like=data)
    return result


def op(name, /, **fields):
    return {"op": name, **fields}


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def picture(width=60, height=30, kind="PNG", **options):
    Image.new("RGB", (width, height), "teal").save(file := io.BytesIO(), kind, **options)
    return file.getvalue()
