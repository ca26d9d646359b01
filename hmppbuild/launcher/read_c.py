"""A C compile, read into the IR."""

import re
from collections.abc import Sequence
from pathlib import Path

from hmppbuild import ir
from hmppbuild.decoding import decode_source
from hmppbuild.frontend import c
from hmppbuild.ir.codec import Codec
from hmppbuild.launcher.flags import switch
from hmppbuild.launcher.preprocess import marked_files, preprocess
from hmppbuild.launcher.reading import Reading, describe_gaps
from hmppbuild.store.compiles import Compile
from hmppbuild.store.fragments import Summary

_PROBE = Path(__file__).with_name("target.h")
_ANSWER = re.compile(r"^__hmpp_target (\w+) (\w+) (\w+) (\w+)$", re.MULTILINE)
_YEARS = {"199901L": "99", "201112L": "11", "201710L": "17", "199409L": "89"}


def read_c(compile: Compile) -> Reading:
    if compile.source.suffix == ".i" or compile.flags[-2:] == ("-x", "cpp-output"):
        text = decode_source(compile.source.read_bytes())
    else:
        text = preprocess(compile, ["-dD", "-include", str(_PROBE)])
    options = c_options(compile.flags, text)
    unit = c.translate(_ANSWER.sub("", text, count=1), compile.source, compile.directory, options)
    marked = marked_files(text, compile.directory)
    files = [path for path, included in marked.items() if included and path.suffix == ".c"]
    if not (files and {"CMakeFiles", "Unity"} <= set(compile.source.parts)):
        files.insert(0, compile.source)
    summary = Summary(files=tuple(map(str, files)), gaps=describe_gaps(unit))
    return Reading(summary, tuple(marked), Codec(ir).encode(unit))


def c_options(flags: Sequence[str], text: str) -> c.COptions:
    """`text` is the preprocessor's output. A macro that it lacks is left there as its name."""
    answer = _ANSWER.search(text)
    version, strict, unsigned, pointer = answer.groups() if answer else ("201710L", "", "", "")
    year = _YEARS.get(version, "23" if version[0].isdigit() else "89")
    return c.COptions(
        standard=("c" if strict == "1" else "gnu") + year,
        strict_aliasing=switch(flags, ("-fstrict-aliasing",), ("-fno-strict-aliasing",), True),
        unsigned_char=unsigned == "1",
        pointer_size=int(pointer) if pointer.isdigit() else 8,
        wraps=switch(
            flags, ("-fwrapv", "-fno-strict-overflow"), ("-fno-wrapv", "-fstrict-overflow")
        ),
        short_enums=switch(flags, ("-fshort-enums",), ("-fno-short-enums",)),
    )
