"""The text of the units that no front end reads: CUDA, HIP and C++."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from hmppbuild.frontend.directives.scanning import scan
from hmppbuild.language import Language
from hmppbuild.profile.gpu.names import Outlined, signature
from hmppbuild.profile.mangling import demangled
from hmppbuild.report.gpu.origin import KernelSource
from hmppbuild.report.texts import read_text
from hmppbuild.store.compiles import Compile

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*([<"])([^>"\n\0]+)', re.MULTILINE)


def texts_of(compiles: Iterable[Compile]) -> Iterator[tuple[str, str]]:
    """Each source, and each header that it finds beside itself or through `-I`, once."""
    seen = set()
    for compile in compiles:
        folders = [*_include_folders(compile), *compile.search]
        waiting = [compile.source]
        while waiting:
            path = waiting.pop()
            real = os.path.realpath(path)
            if real in seen or (text := read_text(str(path))) is None:
                continue
            seen.add(real)
            yield os.path.normpath(path), text
            for quote, name in _INCLUDE.findall(text):
                places = [path.parent, *folders] if quote == '"' else folders
                headers = [place / name for place in places if os.access(place / name, os.R_OK)]
                waiting += headers[:1]


def _include_folders(compile: Compile) -> Iterator[Path]:
    for flag, following in zip(compile.flags, (*compile.flags[1:], ""), strict=False):
        if match := re.fullmatch(r"(?:-I|-iquote|--include-path)=?(.*)", flag):
            yield compile.directory / (match[1] or following)


def find_directive(region: Outlined, texts: Mapping[str, str]) -> KernelSource | None:
    """The one file that has a directive on the region's line, below its function's name."""
    if region.line is None or not texts:
        return None
    if (host := signature(demangled([region.host])[region.host])) is None:
        return None
    named = re.compile(rf"\b{host.name}\s*\(")
    files = [
        file
        for file, text in texts.items()
        if (first := named.search(text))
        and text.count("\n", 0, first.start()) < region.line
        and _has_directive_on(region.line, text)
    ]
    return KernelSource(files[0], region.line, host.name) if len(files) == 1 else None


def _has_directive_on(line: int, text: str) -> bool:
    spans = (directive.span for directive in scan(text.split("\n"), "", Language.C))
    return any(span.line <= line <= span.end_line for span in spans)
