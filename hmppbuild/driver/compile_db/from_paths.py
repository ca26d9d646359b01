"""The units of files, folders and compile databases that the user names, with no build."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from hmppbuild.driver.compile_db.database import named_files, read_database
from hmppbuild.driver.compile_db.generated import moves_of, source_folder
from hmppbuild.driver.compile_db.project import Project, common_folder, in_order
from hmppbuild.driver.compile_db.shell import simple_commands
from hmppbuild.driver.compile_db.steps import read_steps
from hmppbuild.errors import UserError
from hmppbuild.language import Language
from hmppbuild.launcher.compilers import find_compiler, find_program, language_of
from hmppbuild.launcher.invocation import is_probe, steering
from hmppbuild.launcher.trees import files_below
from hmppbuild.store.compiles import Compile
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.fragments import FragmentStore

_COMPILERS = {
    Language.C: ("CC", ("cc", "gcc", "clang")),
    Language.FORTRAN: ("FC", ("gfortran", "flang", "flang-new", "ifx", "nvfortran")),
}


def loose_project(folder: ReportFolder, paths: Sequence[Path], flags: Sequence[str]) -> Project:
    """`paths` are absolute, as are those in `flags`. The project is recorded for later reports."""
    trees = tuple(path for path in paths if path.is_dir())
    found = [compile for path in paths for compile in _compiles(path, trees)]
    compiles = in_order(c._replace(flags=(*c.flags, *flags)) for c in found if c.source.exists())
    if not any(compile.language in _COMPILERS for compile in compiles):
        raise UserError(
            f"there is no C or Fortran source in {', '.join(map(str, paths))}; "
            "name a source file, a folder of them or a compile_commands.json."
        )
    store = FragmentStore(folder.loose_fragments)
    store.drop_records()
    store.record(compiles)
    homes = {source_folder(path.parent) if _is_database(path) else None for path in paths}
    home = homes.pop() if len(homes) == 1 else None
    notices = tuple(
        notice for path in paths if _is_database(path) for notice in _left_out(path, compiles)
    )
    return Project(store, compiles, home or common_folder(compiles), notices=notices)


def _left_out(database: Path, compiles: Sequence[Compile]) -> Iterator[str]:
    moves = moves_of(database.parent)
    named = {
        moves.path(file).resolve()
        for file in named_files(database.read_bytes(), database)
        if language_of(file.name) in _COMPILERS and not is_probe(file.name, file.parent)
        if not file.stem.endswith("-pp")
    }
    if missed := sorted(named - {compile.source.resolve() for compile in compiles}):
        more = f" and {len(missed) - 1} more" if len(missed) > 1 else ""
        yield (
            f"The report leaves out {missed[0]}{more} of {database.name}: the source or a response "
            "file is gone, or the command compiles no object. Have the build write the database "
            "again, or name the files themselves."
        )


def compiler_for(language: Language) -> tuple[str, tuple[str, ...]]:
    """The path of this machine's compiler, or an empty one; and the flags that CC or FC adds."""
    if language not in _COMPILERS:
        return "", ()
    variable, names = _COMPILERS[language]
    for words in simple_commands(os.environ.get(variable, "")):
        program, *flags = words[find_compiler(words) or 0 :]
        return find_program(program, Path.cwd()) or program, tuple(flags)
    return next(filter(None, (find_program(name, Path.cwd()) for name in names)), ""), ()


def _is_database(path: Path) -> bool:
    return path.suffix.lower() == ".json" and not path.is_dir()


def _compiles(path: Path, trees: tuple[Path, ...]) -> Iterator[Compile]:
    if not path.exists():
        raise UserError(f"there is no {path}; check the path.")
    if _is_database(path):
        commands = tuple(read_database(path.read_bytes(), path))
        yield from read_steps(moves_of(path.parent).within(commands)).compiles
        return
    compiler_of = cache(compiler_for)
    for source in files_below(path) if path.is_dir() else [path]:
        language = language_of(source.name)
        if language and (source == path or source.suffix not in (".i", ".ii")):
            compiler, flags = compiler_of(language)
            output = source.with_name(f"{source.name}.o")
            environment = steering(os.environ)
            compile = Compile(source, output, language, source.parent, compiler, flags, environment)
            yield compile._replace(search=trees, guessed=True)
        elif source == path:
            raise UserError(
                f"{path} is no C or Fortran source, by its suffix; name the sources that use it."
            )
