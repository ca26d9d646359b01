"""The one table of compiler flags.

A flag that is not listed is one word, and is kept for our own run of the preprocessor. So the table
holds the flags that take a value, that choose what the compiler makes, or that we must not repeat.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple


class FlagRole(Enum):
    """What a compiler argument does, and so whether our own preprocessing keeps it."""

    INPUT = auto()
    """No flag: a source, an object or a library."""
    KEEP = auto()
    """It may change what the source means."""
    DROP = auto()
    """It writes a file, changes the form of `-E` output, or is about messages or debugging."""
    LINK = auto()
    OUTPUT = auto()
    DIALECT = auto()
    COMPILE = auto()
    ASSEMBLY = auto()
    PREPROCESS = auto()
    QUERY = auto()
    """No object is made."""


class FlagForm(Enum):
    """How a compiler flag is matched on the command line, and where its value stands."""

    ALONE = auto()
    PREFIX = auto()
    """Any word that begins so."""
    VALUE = auto()
    """The value is the next word, or follows `=`."""
    JOINED = auto()
    """The value is the next word, or the rest of this one."""


TABLE = (
    (FlagRole.COMPILE, FlagForm.ALONE, "-c --compile -dc -dw"),
    (FlagRole.ASSEMBLY, FlagForm.ALONE, "-S --assemble"),
    (FlagRole.PREPROCESS, FlagForm.ALONE, "-E --preprocess -EP"),
    (
        FlagRole.QUERY,
        FlagForm.ALONE,
        "-M -MM --dependencies --user-dependencies -fsyntax-only -### -#",
    ),
    (
        FlagRole.QUERY,
        FlagForm.ALONE,
        "--version -version -help --target-help --analyze --precompile",
    ),
    (
        FlagRole.QUERY,
        FlagForm.ALONE,
        "-dumpversion -dumpfullversion -dumpmachine -dumpspecs -show -cc1",
    ),
    (FlagRole.QUERY, FlagForm.ALONE, "-dryrun --dryrun -syntax-only -emit-ast -ptx -cubin -fatbin"),
    (FlagRole.QUERY, FlagForm.ALONE, "-drystdinc --flagcheck"),
    (FlagRole.QUERY, FlagForm.PREFIX, "-print- --print- --help -showme --showme"),
    (FlagRole.OUTPUT, FlagForm.JOINED, "-o"),
    (FlagRole.OUTPUT, FlagForm.VALUE, "--output --output-file"),
    (FlagRole.DIALECT, FlagForm.JOINED, "-x"),
    (FlagRole.DIALECT, FlagForm.VALUE, "--language"),
    (
        FlagRole.KEEP,
        FlagForm.JOINED,
        "-D -U -I -J -B -include -imacros -isystem -iquote -idirafter",
    ),
    (
        FlagRole.KEEP,
        FlagForm.JOINED,
        "-isysroot -iprefix -iwithprefix -iwithprefixbefore -imultilib",
    ),
    (FlagRole.KEEP, FlagForm.JOINED, "-module-dir"),
    (
        FlagRole.KEEP,
        FlagForm.VALUE,
        "--sysroot -target --target -arch --param -specs --specs --config",
    ),
    (
        FlagRole.KEEP,
        FlagForm.VALUE,
        "--include --include-directory --define-macro --undefine-macro -A",
    ),
    (
        FlagRole.KEEP,
        FlagForm.VALUE,
        "-Xclang -Xflang -Xpreprocessor -Xcompiler -mllvm -include-pch",
    ),
    (
        FlagRole.KEEP,
        FlagForm.VALUE,
        "-module -fintrinsic-modules-path -ccbin -gencode -tp -mmlir -rc",
    ),
    (FlagRole.KEEP, FlagForm.VALUE, "-gcc-toolchain -resource-dir -fp-model -assume"),
    (FlagRole.KEEP, FlagForm.VALUE, "-integer-size -real-size -double-size"),
    (FlagRole.KEEP, FlagForm.PREFIX, "-Wp, -openmp -xhost -gcc-name"),
    (FlagRole.DROP, FlagForm.JOINED, "-MF -MT -MQ -MJ"),
    (
        FlagRole.DROP,
        FlagForm.ALONE,
        "-MD -MMD -MP -MG --write-dependencies --write-user-dependencies",
    ),
    (
        FlagRole.DROP,
        FlagForm.ALONE,
        "-P -C -CC -H -v -w -Q -p -pg -pipe -dM -dD -dN -dI -dU --verbose",
    ),
    (
        FlagRole.DROP,
        FlagForm.ALONE,
        "--no-line-commands --comments --comments-in-macros --trace-includes",
    ),
    (
        FlagRole.DROP,
        FlagForm.ALONE,
        "-fdirectives-only -fpch-preprocess -fdebug-cpp -fworking-directory",
    ),
    (
        FlagRole.DROP,
        FlagForm.ALONE,
        "-frewrite-includes -fuse-line-directives -fminimize-whitespace",
    ),
    (
        FlagRole.DROP,
        FlagForm.ALONE,
        "--coverage -coverage -ftest-coverage -fstack-usage -emit-llvm",
    ),
    (
        FlagRole.DROP,
        FlagForm.ALONE,
        "-fomit-frame-pointer -fno-omit-frame-pointer -fcolor-diagnostics",
    ),
    (
        FlagRole.DROP,
        FlagForm.VALUE,
        "-aux-info -dumpbase -dumpbase-ext -dumpdir -wrapper -Xassembler",
    ),
    (
        FlagRole.DROP,
        FlagForm.VALUE,
        "--serialize-diagnostics -serialize-diagnostics -dependency-file",
    ),
    (FlagRole.DROP, FlagForm.PREFIX, "-W -g -pedantic -save-temps --save-temps -save-stats -time"),
    (
        FlagRole.DROP,
        FlagForm.PREFIX,
        "-fdump- -fopt-info -fdiagnostics- -fplugin -fcallgraph-info -flto",
    ),
    (
        FlagRole.DROP,
        FlagForm.PREFIX,
        "-ftime- -fsave-optimization-record -fproc-stat-report -fdeps-",
    ),
    (FlagRole.DROP, FlagForm.PREFIX, "-qopt-report -R -V"),
    (FlagRole.LINK, FlagForm.JOINED, "-l -L -T"),
    (FlagRole.LINK, FlagForm.VALUE, "-Xlinker -u -e -z -rpath --entry -soname"),
    (
        FlagRole.LINK,
        FlagForm.ALONE,
        "-s -r -rdynamic -pie -no-pie -nostdlib -nostartfiles --shared",
    ),
    (FlagRole.LINK, FlagForm.PREFIX, "-Wl, -shared -static -fuse-ld"),
)

_EXACT = {name: (role, form) for role, form, names in TABLE for name in names.split()}
_LONGEST_FIRST = sorted(
    (name for name, (_, form) in _EXACT.items() if form in (FlagForm.PREFIX, FlagForm.JOINED)),
    key=len,
    reverse=True,
)
_SYMBOL = re.compile(r"[\w$]+")
# Intel's `-xHost`, `-xSKYLAKE` and so on. The languages of `-x` are in lower case.
_PROCESSOR = re.compile(r"-x[A-Z]")


class CommandArgument(NamedTuple):
    """One flag with its value, or one input file, of a compiler's command line."""

    role: FlagRole
    name: str
    """As the table spells it, else the whole word."""
    value: str
    words: tuple[str, ...]


def read_arguments(words: Sequence[str]) -> Iterator[CommandArgument]:
    remaining = iter(enumerate(words, start=1))
    for following, word in remaining:
        if word == "-" or not word.startswith("-"):
            yield CommandArgument(FlagRole.INPUT, "", word, (word,))
        elif word not in _EXACT:
            yield _read_joined(word)
        elif _EXACT[word][1] in (FlagForm.ALONE, FlagForm.PREFIX):
            yield CommandArgument(_EXACT[word][0], word, "", (word,))
        elif word == "-u" and not _SYMBOL.fullmatch("".join(words[following : following + 1])):
            # To Intel's and NVIDIA's Fortran it means `implicit none`, and takes no value.
            yield CommandArgument(FlagRole.DROP, word, "", (word,))
        elif next(remaining, None) is None:
            # The compiler will refuse the command.
            yield CommandArgument(FlagRole.QUERY, word, "", (word,))
        else:
            yield CommandArgument(_EXACT[word][0], word, words[following], (word, words[following]))


def _read_joined(word: str) -> CommandArgument:
    if _PROCESSOR.match(word):
        return CommandArgument(FlagRole.KEEP, word, "", (word,))
    name, _, value = word.partition("=")
    if name in _EXACT and _EXACT[name][1] is FlagForm.VALUE:
        return CommandArgument(_EXACT[name][0], name, value, (word,))
    for name in _LONGEST_FIRST:
        if word.startswith(name):
            return CommandArgument(_EXACT[name][0], name, word.removeprefix(name), (word,))
    return CommandArgument(FlagRole.KEEP, word, "", (word,))


def preprocessor_words(passed: Sequence[str]) -> list[str]:
    """What we may repeat of the words that `-Wp,` and `-Xpreprocessor` pass on."""
    # The preprocessor's own -MD and -MMD name the file, as the driver's -MF does.
    respelt = ["-MF" if word in ("-MD", "-MMD") else word for word in passed]
    kept = [item for item in read_arguments(respelt) if item.role is FlagRole.KEEP]
    return [word for item in kept for word in item.words]


def switch(
    flags: Sequence[str], on: Sequence[str], off: Sequence[str], default: bool = False
) -> bool:
    """The last flag that is in either list decides."""
    return next((flag in on for flag in reversed(flags) if flag in on or flag in off), default)
