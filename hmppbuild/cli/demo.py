"""`hmppbuild demo`: copy the bundled example, then build, run and report on it."""

from argparse import ArgumentParser, Namespace

from hmppbuild.driver.demo import run_demo
from hmppbuild.paths import absolute


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "directory",
        metavar="DIR",
        nargs="?",
        default="hmpp-demo",
        help="a new or empty folder, or an earlier demo (default: %(default)s)",
    )


def run(arguments: Namespace) -> int:
    run_demo(absolute(arguments.directory))
    return 0
