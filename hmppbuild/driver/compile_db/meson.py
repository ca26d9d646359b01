"""Meson's target is one line of the user's, so it cannot instrument the build as others do."""

import os
import re
from pathlib import Path

from hmppbuild.errors import UserError
from hmppbuild.paths import absolute
from hmppbuild.store.folder import build_root

HOW_TO_PROFILE = (
    "For a profile with no sampler, the build needs `-pg`; set up a build folder "
    'with `meson setup DIR --native-file "$(hmppbuild path meson)/hmpp-gprof.ini"`.'
)
_INSTRUMENTS = re.compile(rb"\s-pg\b|--tools\W+[\w,]*(gprof|sampler)")


def calling_build() -> Path | None:
    """The build folder whose `run_target` started us."""
    if not (name := os.environ.get("MESON_BUILD_ROOT")):
        return None
    if not (folder := absolute(name)).is_dir():
        raise UserError(
            f"Meson's build folder {folder} is gone; "
            "if it has moved, run `meson setup --reconfigure` on it."
        )
    return build_root(folder)


def is_instrumented(build: Path) -> bool:
    try:
        return bool(_INSTRUMENTS.search((build / "compile_commands.json").read_bytes()))
    except OSError:
        return False
