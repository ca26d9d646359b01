"""The C front end: the compiler's preprocessed output (`-E -dD`) in, IR out.

`preprocessed` reads the line markers, and `externals` cuts the text into declarations and keeps
those that matter. Each is scrubbed and parsed alone, so a failure costs that one. `unit` then
declares everything at file scope, and only after that lowers the functions' bodies.
"""

from hmppbuild.frontend.c.options import COptions
from hmppbuild.frontend.c.unit import translate

__all__ = ["COptions", "translate"]
