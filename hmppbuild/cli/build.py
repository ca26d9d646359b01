"""`hmppbuild build`: run a build command. Its output and exit status are its own."""

from argparse import ArgumentParser, Namespace

from hmppbuild.cli import options
from hmppbuild.driver.building.build import build
from hmppbuild.report.terminal import print_warnings


def add_arguments(parser: ArgumentParser) -> None:
    options.add_report_dir(parser)
    options.add_tools(parser)
    parser.add_argument(
        "program", metavar="COMMAND", nargs="+", help="after --, the command, such as make -j8"
    )


def run(arguments: Namespace) -> int:
    built = build(arguments.program, options.report_folder(arguments), options.tools(arguments))
    print_warnings(built.notices)
    return built.status
