"""The options of `hmppReport`.

They end where the user's command begins, and that may be at a flag such as `-DX`. `argparse` cannot
stop there, nor take one dash for two.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from hmppbuild.errors import UsageError
from hmppbuild.store.gpu_options import LEGACY_ARCHITECTURES, GpuOptions
from hmppbuild.store.tools import Tool, chosen_tools

HELP = """\
usage: hmppReport [OPTION...] COMPILER ARG...        compile, and analyse the sources
       hmppReport [OPTION...] [-D -U -I ...] SOURCE  analyse without compiling
       hmppReport [OPTION...] -- PROGRAM ARG...      run and measure the program
       hmppReport [OPTION...] --build                write the report

  --tools=LIST        any of wizard (always on), gprof, sampler, heap, perfanalyzer
                      (default: $HMPP_TOOLS)
  -o DIR              the report folder (default: $HMPP_REPORT_DIR, else __hmpp_report)
  -b, --build         write the report, after the command if there is one
  -f, --force         let --build replace a report that is there
  -d, --verbosity     say what is run, and where it is recorded
  -v, --version       print the version
  --licenses          print the licences of hmppbuild and of what it depends on
  -h, --help          print this
  -H, --help-options  print this and the rarer options"""

MORE_HELP = """
  --perfanalyzer_runs=N       GPU counter passes, from 1 to 7 (default: 3); also --gpu-passes
  --perfanalyzer_cuda_arch=N  13 or 20: use the CUDA command-line profiler of such a GPU
                              (default: Nsight Compute)
                              On a compile line, both are kept for the program's run.
  --v, --V                    the same as --version and --verbosity

Long options may have one dash, and perfanalyzer may be spelt perfanalyser."""

_SWITCHES = {
    "help": ("-h",),
    "help-options": ("-H",),
    "version": ("-v", "--v"),
    "build": ("-b",),
    "force": ("-f",),
    "verbosity": ("-d", "--V"),
    "licenses": (),
}
_SPELLINGS = {
    spelling: name
    for name, short in _SWITCHES.items()
    for spelling in (f"--{name}", f"-{name}", *short)
}
_CHOICES = {"perfanalyzer_runs": range(1, 8), "perfanalyzer_cuda_arch": LEGACY_ARCHITECTURES}
_SYNONYMS = {"report-dir": "o", "gpu-passes": "perfanalyzer_runs"}
_VALUED = re.compile(r"--?(o|report-dir|tools|gpu-passes|perfanaly[sz]er_\w+)(?:=(.*))?", re.DOTALL)
# A line that is copied from a typeset page has en dashes.
_DASHES = re.compile(r"^[-\u2013]+")


@dataclass(frozen=True, slots=True)
class HmppReportRequest:
    """A parsed `hmppReport` command line: its own options, and the user's command."""

    switches: frozenset[str]
    """By their long names."""
    report_dir: str | None
    tools: frozenset[Tool]
    gpu_options: GpuOptions
    command: tuple[str, ...]
    separated: bool
    """There was a `--` before the command."""


def read_request(words: Sequence[str]) -> HmppReportRequest:
    rest = list(words)
    switches: set[str] = set()
    values: dict[str, str] = {}
    separated = False
    while rest and not separated:
        word = _DASHES.sub(lambda dashes: "-" * len(dashes[0]), rest[0])
        if match := _VALUED.fullmatch(word):
            name, value = match[1].replace("analyser", "analyzer"), match[2]
            if value is None and len(rest) > 1:
                value = rest.pop(1)
            if value is None or (not value and name != "tools"):
                raise UsageError(f"{word} needs a value; see `hmppReport --help-options`.")
            name = _SYNONYMS.get(name, name)
            values[name] = _checked(name, value)
        elif word in _SPELLINGS:
            switches.add(_SPELLINGS[word])
        elif word == "--":
            separated = True
        else:
            break
        del rest[0]
    tools = chosen_tools(values.get("tools"))
    passes, architecture = (int(values[name]) if name in values else None for name in _CHOICES)
    gpu_options = GpuOptions(passes, architecture)
    return HmppReportRequest(
        frozenset(switches), values.get("o"), tools, gpu_options, tuple(rest), separated
    )


def _checked(name: str, value: str) -> str:
    if name.startswith("perfanalyzer"):
        if name not in _CHOICES:
            raise UsageError(f"there is no option --{name}; see `hmppReport --help-options`.")
        if value not in (choices := list(map(str, _CHOICES[name]))):
            raise UsageError(f"--{name} cannot be {value!r}; choose from {', '.join(choices)}.")
    return value
