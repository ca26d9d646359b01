"""`hmppbuild`: picks the command, and turns faults into one sentence and an exit status.

A command is a module of this package with `add_arguments(parser)` and `run(arguments) -> int`.
Only the one that is asked for is imported.
"""

import os
import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from importlib import import_module
from keyword import iskeyword

from hmppbuild import __version__
from hmppbuild.errors import UsageError, UserError

COMMANDS = {
    "demo": "copy the bundled example, then build, run and report on it",
    "analyze": "analyse files, folders or a compile_commands.json without building",
    "build": "run any build command with the launcher in front of its compilers",
    "run": "run and measure a program",
    "import": "add profiles that were recorded elsewhere",
    "report": "run a program if one is given, write the report and print its summary",
    "patch": "print a diff that adds OpenMP, OpenACC or HMPP directives",
    "verify": "build and run with and without a patch, and compare",
    "path": "print the folder of an installed build-system integration",
    "doctor": "say which compilers and profilers work here, and how to get the rest",
}


def main(words: Sequence[str] | None = None) -> int:
    arguments = _parse(list(sys.argv[1:] if words is None else words))
    return guarded("hmppbuild", lambda: arguments.handler(arguments))


def guarded(name: str, command: Callable[[], int]) -> int:
    """Run a command. `name` starts the sentence that a fault becomes."""
    try:
        status = command()
        sys.stdout.flush()
    except UserError as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would flush once more at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(
            f"{name}: {place}{error.strerror or error}; "
            "check the path, its permissions and the free space, then try again.",
            file=sys.stderr,
        )
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return status


def _parse(words: list[str]) -> Namespace:
    parser = ArgumentParser(
        prog="hmppbuild",
        description="Tell which loops of a C or Fortran code can move to a GPU.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"hmppbuild {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, job in COMMANDS.items():
        command = commands.add_parser(name, help=job, description=job, allow_abbrev=False)
        if words[:1] == [name]:
            module = import_module(f"hmppbuild.cli.{name}{'_' if iskeyword(name) else ''}")
            module.add_arguments(command)
            command.set_defaults(handler=module.run)
            if command.get_default("program") == []:
                return _with_program(parser, command, words)
    arguments = parser.parse_args(words)
    if "--" in words and hasattr(arguments, "program"):
        # argparse may drop a `--` that belongs to the program.
        program = words[words.index("--") + 1 :]
        if arguments.program[:1] != program[:1]:
            parser.error("the program and all its arguments go after --")
        arguments.program = program
    return arguments


def _with_program(parser: ArgumentParser, command: ArgumentParser, words: list[str]) -> Namespace:
    """For a command with an optional operand, which argparse would take from the program."""
    end = words.index("--") if "--" in words else len(words)
    arguments, rest = parser.parse_known_args(words[:end])
    if unknown := [word for word in rest if word.startswith("-") or words[end:]]:
        command.error(f"unrecognized arguments: {' '.join(unknown)}")
    arguments.program = rest or words[end + 1 :]
    if not arguments.program:
        command.error("name the program to run after --")
    return arguments
