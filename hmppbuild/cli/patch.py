"""`hmppbuild patch`: print a diff that adds directives. It changes no source itself."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from hmppbuild.cli import options
from hmppbuild.driver.patch import patch
from hmppbuild.report.wording import count
from hmppbuild.transform.model import PortModel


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
        help="patch this loop, and not the plan's kernels; may be repeated",
    )
    parser.add_argument(
        "--assume",
        action="store_true",
        help="take `conditional` loops too, each with its assumptions in a comment",
    )
    parser.add_argument(
        "--report-dir",
        metavar="DIR",
        help="the report folder (default: $HMPP_REPORT_DIR, else __hmpp_report in the build root "
        "or here)",
    )


def run(arguments: Namespace) -> int:
    folder = options.report_folder(arguments)
    made, root = patch(folder, PortModel(arguments.model), arguments.loop, arguments.assume)
    sys.stdout.buffer.write(made.diff)
    sys.stdout.flush()
    lines = [f"{n.file}:{n.line}: {n.text}" for n in sorted((*made.refusals, *made.remarks))]
    if made.diff:
        nests = count(made.patched, "loop nest")
        lines.append(f"The patch covers {nests}. Apply it with `patch -p1` in {root}.")
    else:
        lines.append("The patch is empty." if lines else "The patch is empty: there is no kernel.")
    for line in lines:
        print("".join(c if c.isprintable() else "?" for c in line), file=sys.stderr)
    return 1 if arguments.loop and made.refusals else 0


def _place(text: str) -> tuple[str, int]:
    file, _, line = text.rpartition(":")
    if not (file and line.isascii() and line.isdecimal() and len(line) < 10):
        raise ArgumentTypeError(f"{text!r} is no place; write one as in src/solve.c:42")
    return file, int(line)
