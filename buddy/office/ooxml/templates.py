"""Templates and ordinary documents, which differ only in the content type of their main part."""

import io
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from buddy.office.errors import DocumentError
from buddy.office.kinds import kind_of
from buddy.office.ooxml.package import Package
from buddy.office.ooxml.strict import transitional

if TYPE_CHECKING:
    from buddy.office.markdown.source import Source

_OPEN_XML = "openxmlformats-officedocument"
_MAIN_TYPES = {
    ".docx": f"{_OPEN_XML}.wordprocessingml.document",
    ".dotx": f"{_OPEN_XML}.wordprocessingml.template",
    ".docm": "ms-word.document.macroEnabled",
    ".dotm": "ms-word.template.macroEnabledTemplate",
    ".xlsx": f"{_OPEN_XML}.spreadsheetml.sheet",
    ".xltx": f"{_OPEN_XML}.spreadsheetml.template",
    ".xlsm": "ms-excel.sheet.macroEnabled",
    ".xltm": "ms-excel.template.macroEnabled",
    ".pptx": f"{_OPEN_XML}.presentationml.presentation",
    ".potx": f"{_OPEN_XML}.presentationml.template",
    ".ppsx": f"{_OPEN_XML}.presentationml.slideshow",
    ".pptm": "ms-powerpoint.presentation.macroEnabled",
    ".potm": "ms-powerpoint.template.macroEnabled",
}


def saved_as(data: bytes, suffix: str) -> bytes:
    """Return the file with the content type that the suffix promises, since Office refuses any other."""
    package, wanted = Package(data), f"application/vnd.{_MAIN_TYPES[suffix]}.main+xml"
    main = package.related("", "officeDocument")[0]
    if package.content_type(main) == wanted:
        return data
    if suffix.endswith("x") and package.related(main, "vbaProject", "xlMacrosheet", "xlIntlMacrosheet"):
        advice = f"Give a save_as that ends in {suffix[:-1].replace('pps', 'ppt')}m."
        raise DocumentError(f"The file has macros, which a {suffix} file cannot hold. {advice}", "bad_arguments")
    package.set_content_type(main, wanted)
    return package.zipped()


def opened(source: "Source", library: Callable[[io.BytesIO], Any], suffix: str) -> Any:
    """Return what `library` makes of the Markdown's template as a `suffix` file, or None if it names none."""
    if (data := source.template()) is None:
        return None
    try:
        if f".{kind_of('', data)}" != suffix:
            raise ValueError("it is another kind of file")
        document = Package(saved_as(transitional(data), suffix)).zipped(compressed=False)
        return library(io.BytesIO(document))
    except Exception as error:  # a damaged zip file can raise nearly anything, and so do the libraries
        is_explained = isinstance(error, DocumentError) and error.kind != "bad_arguments"
        reason = error if is_explained else f"It must be a sound {suffix} file or template, without macros."
        raise DocumentError(f"The template {source.template_name} cannot be used. {reason}", "bad_arguments") from None
