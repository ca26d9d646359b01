"""The page's style sheet and script, each joined from its plain files."""

import json
from pathlib import Path

ASSETS = Path(__file__).resolve().parents[1] / "assets"
_STYLES = ("colours", "frame", "marks", "blocks", "controls", "tables", "code", "charts", "views")
_PRISM = ("core", "clike", "c", "cpp", "fortran")


def style() -> bytes:
    return b"\n".join((ASSETS / f"styles/{name}.css").read_bytes() for name in _STYLES)


def script() -> bytes:
    """The page's modules and its French texts, and the loader that starts them."""
    folder = ASSETS / "scripts"
    modules = {
        path.relative_to(folder).as_posix(): path.read_text("utf-8")
        for path in sorted(folder.rglob("*.js"))
    }
    pieces = [
        b"const MODULES = %b;" % json.dumps(modules).encode(),
        b"const FRENCH = %b;" % (ASSETS / "french.json").read_bytes(),
        (ASSETS / "loader.js").read_bytes(),
    ]
    return b"\n".join(pieces)


def highlighter() -> bytes:
    """Prism, under its licence, and told to leave the page alone."""
    folder = ASSETS / "vendor/prism"
    pieces = [
        b"/* Prism\n\n%b*/" % (folder / "LICENSE").read_bytes(),
        b"window.Prism = {manual: true};",
        *((folder / f"prism-{name}.min.js").read_bytes() for name in _PRISM),
    ]
    return b"\n".join(pieces)
