"""`hmppbuild patch`: print a diff that adds directives. It changes no source itself."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from hmppbuild.cli import options
from hmppbuild.driver.patch import patch
from hmppbuild.errors import UsageError
from hmppbuild.report.terminal.patch import patch_lines
from hmppbuild.transform.model import MemoryModel, PortModel


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        required=True,
        choices=[model.value for model in PortModel],
        help="the directives to write",
    )
    parser.add_argument(
        "--loop",
        metavar="FILE:LINE",
        type=_place,
        action="append",
        default=[],
        help="patch this loop, and not the whole program; may be repeated",
    )
    parser.add_argument(
        "--assume",
        action="store_true",
        help="take `conditional` loops too, each with its assumptions in a comment",
    )
    options.add_memory(parser, "`unified` writes no data clauses, for a GPU that shares the host's")
    parser.add_argument(
        "--report-dir",
        metavar="DIR",
        help="the report folder (default: $HMPP_REPORT_DIR, else __hmpp_report in the build root "
        "or here)",
    )


def run(arguments: Namespace) -> int:
    folder = options.report_folder(arguments)
    model, memory = PortModel(arguments.model), MemoryModel(arguments.memory)
    if memory is MemoryModel.UNIFIED and model not in (PortModel.TARGET, PortModel.OPENACC):
        raise UsageError("--memory=unified needs --model=openmp-target or --model=openacc.")
    result = patch(folder, model, arguments.loop, arguments.assume, memory)
    sys.stdout.buffer.write(result.patch.diff)
    sys.stdout.flush()
    for line in patch_lines(*result):
        print("".join(c if c.isprintable() else "?" for c in line), file=sys.stderr)
    return 1 if arguments.loop and result.patch.refusals else 0


def _place(text: str) -> tuple[str, int]:
    file, _, line = text.rpartition(":")
    if not (file and line.isascii() and line.isdecimal() and len(line) < 10):
        raise ArgumentTypeError(f"{text!r} is no place; write one as in src/solve.c:42")
    return file, int(line)
