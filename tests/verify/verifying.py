"""Runs `hmppbuild verify` on a copy of a small project."""

import difflib
import re
import shutil
from pathlib import Path

from tests.workspace import Workspace

PROJECTS = Path(__file__).parent / "projects"
CC = "cc -O2 main.c relax.c weight.c -o app"
FC = "gfortran -O2 sweep.f90 -o app"
TARGET = "#pragma omp target teams distribute parallel for"
MAPS = "map(to: old[0:n]) map(from: new[0:n])"


class Project(Workspace):
    def __init__(self, tmp_path, name, folder="project"):
        super().__init__(shutil.copytree(PROJECTS / name, tmp_path / folder))
        self.patch, self.scratch = tmp_path / "p.patch", tmp_path / "tmp"
        self.scratch.mkdir()

    def plant(self, file, above, swap=("", ""), prefix=""):
        """Write a patch that puts text above lines, and return the patched text."""
        old = (self / file).read_text().splitlines(keepends=True)
        new = "".join(f"{above[n]}\n{t}" if n in above else t for n, t in enumerate(old, 1))
        new = new.replace(*swap)
        name = file.removeprefix(prefix)
        diff = difflib.unified_diff(old, new.splitlines(keepends=True), f"a/{name}", f"b/{name}")
        self.patch.write_text("".join(diff))
        return new

    def verify(
        self, build, *options, program=("./app",), status=0, input="", has_patch=True, **env
    ):
        """Each check's state and text. Nothing of the user's may change, and no copy may stay."""
        before = self.stamps()
        words = (
            "hmppbuild",
            "verify",
            *[self.patch] * has_patch,
            "--build",
            build,
            *options,
            "--",
            *program,
        )
        self.result = self.run(
            *words, status=status, input=input, env=env | {"TMPDIR": self.scratch}
        )
        assert self.stamps() == before
        assert not list(self.scratch.iterdir())
        row = r"^  (\w[\w ]*?) +(passed|FAILED|SLOWER|ERROR|not checked) +(.*(?:\n {20}.*)*)"
        return {n: f"{s}: {t}" for n, s, t in re.findall(row, self.result.stdout, re.MULTILINE)}

    def stamps(self):
        files = (path for path in self.path.parent.rglob("*") if path.is_file())
        return {path: path.stat().st_mtime_ns for path in files if "__hmpp" not in str(path)}


def passed(checks):
    return {name for name, text in checks.items() if text.startswith("passed")}
