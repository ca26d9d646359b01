"""The one place where the bytes of a user's file become text."""

import codecs

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def decode_source(data: bytes) -> str:
    """A source as a compiler reads it: UTF-8, in which any other byte is kept as a surrogate."""
    return data.decode("utf-8-sig", "surrogateescape")


def encode_source(text: str, original: bytes = b"") -> bytes:
    """The inverse of `decode_source`, with a byte-order mark if the `original` had one."""
    mark = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
    return mark + text.encode("utf-8", "surrogateescape")


def decode_document(data: bytes) -> str:
    """A file as a person reads it, in the encoding that chardet finds. It is never written back."""
    # The launcher imports this module at every compile, and needs only `decode_source`.
    import chardet

    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)
    return data.decode(found["encoding"] or "utf-8", "replace")
