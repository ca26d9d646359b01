import subprocess
from pathlib import Path

import pytest

from hmppbuild import ir
from hmppbuild.frontend.c import COptions, translate
from hmppbuild.ir.codec import Codec
from tests.frontend.c.validator import validate


@pytest.fixture
def lower(tmp_path):
    """Preprocess a file, or some text, with a real compiler, and return its validated unit."""

    def run(source, *flags, compiler="gcc", **options):
        if not isinstance(source, Path):
            data = source if isinstance(source, bytes) else source.encode()
            source = Path("main.c")
            (tmp_path / source).write_bytes(data)
        command = [compiler, *flags, "-E", "-dD", source]
        output = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
        text = output.decode("utf-8", "surrogateescape")
        unit = translate(text, source, tmp_path, COptions(**options))
        validate(unit)
        codec = Codec(ir)
        assert codec.decode(codec.encode(unit), ir.Unit) == unit
        return unit

    return run
