"""`hmppbuild analyze`: a report with no build."""

from argparse import ArgumentParser, Namespace

from hmppbuild.cli import options, reporting
from hmppbuild.driver.compile_db.from_paths import loose_project
from hmppbuild.language import Language
from hmppbuild.launcher.compilers import find_program
from hmppbuild.paths import absolute


def add_arguments(parser: ArgumentParser) -> None:
    options.add_report_dir(parser)
    reporting.add_arguments(parser)
    for flag, metavar, spell, job in (
        ("-D", "NAME[=VALUE]", "-D{}".format, "define a macro"),
        ("-U", "NAME", "-U{}".format, "undefine a macro"),
        ("-I", "DIR", _include, "look for headers and included files there"),
    ):
        # One list, because the order of -D and -U matters.
        parser.add_argument(
            flag, dest="flags", action="append", default=[], type=spell, metavar=metavar, help=job
        )
    parser.add_argument(
        "paths", metavar="PATH", nargs="+", help="a source, a folder or a compile_commands.json"
    )


def run(arguments: Namespace) -> int:
    folder = options.report_folder(arguments)
    output = reporting.Reporting(arguments, folder)
    project = loose_project(folder, list(map(absolute, arguments.paths)), arguments.flags)
    compilers = {(c.compiler, c.directory) for c in project.compiles if c.language is Language.C}
    missing = {name or "cc" for name, directory in compilers if not find_program(name, directory)}
    notices = [
        f"C files need a compiler's preprocessor, and there is no {name}; "
        "install it, or name another in CC."
        for name in sorted(missing)
    ]
    return 1 if output.write(project, notices) or missing else 0


def _include(folder: str) -> str:
    return f"-I{absolute(folder)}"
