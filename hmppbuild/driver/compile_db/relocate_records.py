"""Follows the launcher's records into a tree that was moved or copied with its report folder."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from hmppbuild.driver.compile_db.path_map import Moves
from hmppbuild.store.compiles import Compile
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.links import LinkStore


def find_moves(folder: ReportFolder, records: Sequence[Compile]) -> Moves:
    """A record does not say where its report folder was, so the outputs have to tell."""
    here = folder.path.resolve()
    places: dict[Path, Path] = {}
    for compile in records:
        known = any(compile.directory.is_relative_to(old) for old in places)
        if not known and (move := _move_of(compile, here)):
            places[move[0]] = move[1]
    return Moves(places)


def _move_of(compile: Compile, here: Path) -> tuple[Path, Path] | None:
    """The widest move that brings the output beside the report folder."""
    gone = not (compile.directory.is_dir() and (compile.source.exists() or compile.output.exists()))
    for new in reversed(here.parents):
        if compile.directory.is_relative_to(new):
            continue
        for old in reversed(compile.output.parents):
            # A tree that is still there is another build, unless our folder was copied from it.
            left = gone or ReportFolder(old / here.relative_to(new)).fragments.is_dir()
            if left and old not in here.parents and _came_along(compile, old, new):
                return old, new
    return None


def _came_along(compile: Compile, old: Path, new: Path) -> bool:
    return compile.directory.is_relative_to(old) and all(
        (new / path.relative_to(old)).exists() for path in (compile.directory, compile.output)
    )


def moved_records(records: Sequence[Compile], moves: Moves) -> tuple[list[Compile], list[Path]]:
    """The records as they would be made today, and the outputs whose records disagree."""
    current: list[Compile] = []
    earlier: dict[tuple[Path, Path], set[Compile]] = defaultdict(set)
    for compile in records:
        moved = moves.within(compile)
        if moved.directory == compile.directory:
            current.append(compile)
        else:
            earlier[moved.output, moved.source].add(moved)
    rebuilt = {compile.output for compile in current}
    doubtful = []
    for (output, _), versions in earlier.items():
        if output in rebuilt:
            continue
        # Each place that the tree has been in left a record, and none tells which is the last.
        if len(versions) > 1:
            doubtful.append(output)
        else:
            current += versions
    return current, doubtful


def carry_links_over(folder: ReportFolder, moves: Moves) -> None:
    """Record each link again at its new place. Its digest still tells whether it is current."""
    store = LinkStore(folder.fragments)
    records = (store.recorded() or []) if moves.places else []
    outputs = {record.output for record in records} - {None}
    for record in records:
        moved = moves.within(record)
        if moved.directory != record.directory and moved.output not in outputs:
            store.record(moved)
