"""The viewer's own files, and the headers that they must be served with."""

from pathlib import Path

_HERE = Path(__file__).parent
_FOLDERS = ("static", "library")
"""Ours, and `@silurus/ooxml`, which setup.py fetches."""
# Not from `mimetypes`: on Windows that reads the registry, where a script is often text/plain.
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css",
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".wasm": "application/wasm",
}

HEADERS = {
    # The library parses with WebAssembly, in a worker that it makes from a blob.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src blob:; connect-src 'self' blob: data:; "
        "style-src 'self' 'unsafe-inline'; img-src blob: data:; font-src blob: data:; "
        "frame-ancestors 'self'; base-uri 'none'; form-action 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def library_version() -> str | None:
    """Return the name and version of the drawing library, or None if the build could not fetch it."""
    stamp = _HERE / "library" / "VERSION"
    return stamp.read_text(encoding="utf-8") if stamp.is_file() else None


def find(path: str) -> tuple[Path, str] | None:
    """Return the file at a path such as "static/viewer.html", and its media type. Any other path gives None."""
    folder, _, name = path.partition("/")
    files = (_HERE / folder).glob("*") if folder in _FOLDERS else ()
    return next(((file, _TYPES[file.suffix]) for file in files if file.name == name and file.suffix in _TYPES), None)
