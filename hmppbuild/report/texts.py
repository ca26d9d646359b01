"""The text of a source file, as the report shows it."""

from pathlib import Path

from hmppbuild.decoding import decode_document


def read_text(file: str) -> str | None:
    """Its lines end where a compiler's do. None if it is no regular file, or cannot be read."""
    path = Path(file)
    try:
        if not path.is_file():
            return None
        data = path.read_bytes()
    except OSError:
        return None
    return decode_document(data).replace("\r\n", "\n").replace("\r", "\n")
