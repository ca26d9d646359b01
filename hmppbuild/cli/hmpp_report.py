"""`hmppReport`: the command line of HMPP Wizard, on the launcher, `run` and `report`.

A Makefile may start it once per compile, so the report step is imported only for `--build`.
"""

import shlex
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hmppbuild import __version__
from hmppbuild.cli import main as hmppbuild
from hmppbuild.cli.hmpp_options import HELP, MORE_HELP, HmppReportRequest, read_request
from hmppbuild.driver.building import compile_line
from hmppbuild.errors import UsageError, UserError
from hmppbuild.launcher.compilers import WRAPPERS, find_compiler, language_of
from hmppbuild.launcher.invocation import Stage, read_invocation
from hmppbuild.launcher.process import become
from hmppbuild.launcher.shims import launcher_command
from hmppbuild.profile.child import run_child
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.gpu_options import keep_options, kept_options, kept_options_file
from hmppbuild.store.tools import Tool, spell_tools

_NAME = "hmppReport"
_PREFIX = "hmpp"


def main(words: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    return hmppbuild.guarded(_NAME, lambda: _serve(read_request(words)))


def _serve(request: HmppReportRequest) -> int:
    switches = request.switches
    if switches & {"help", "help-options"}:
        print(HELP + (MORE_HELP if "help-options" in switches else ""))
        return 0
    if "version" in switches:
        print(f"{_NAME} (hmppbuild) {__version__}", flush=True)
    if "licenses" in switches:
        from hmppbuild.cli.licences import describe_licences

        print(*describe_licences(), sep="\n", flush=True)
    if not request.command and "build" not in switches:
        if switches & {"version", "licenses"}:
            return 0
        raise UsageError(f"give a compile line, -- and a program, or --build; see `{_NAME} -h`.")

    folder = ReportFolder.locate(request.report_dir)
    if "verbosity" in switches:
        _say(f"the report folder is {folder.path}")
    status = _perform(request, folder) if request.command else 0
    if status or "build" not in switches:
        return status
    return _write_report(request, folder)


def _perform(request: HmppReportRequest, folder: ReportFolder) -> int:
    first = request.command[0]
    place = find_compiler(request.command)
    if first.startswith(("-", "@")) or language_of(first):
        compile_line.record_sources(request.command, folder)
        return 0
    # After `--`, a compiler's name among a program's arguments is only an argument.
    is_prefixed = place is not None and Path(first).name in (_PREFIX, *WRAPPERS)
    if request.separated and place != 0 and not is_prefixed:
        return _run(request, folder)
    if place is None and not any(map(_is_compiler_input, request.command[1:])):
        raise UsageError(f"{first} is no compiler that {_NAME} knows; put -- before a program.")
    return _compile(request, folder, place)


def _is_compiler_input(word: str) -> bool:
    return word.startswith(("-", "@")) or word.endswith((".o", ".a")) or bool(language_of(word))


def _compile(request: HmppReportRequest, folder: ReportFolder, place: int | None) -> int:
    words = list(request.command)
    if place and words[0] == _PREFIX and not shutil.which(_PREFIX):
        _say(f"there is no {_PREFIX} on PATH, so {words[place]} runs by itself.")
        del words[:place]
    # A folder that cannot be written must not fail the compile. The launcher warns of it.
    with suppress(OSError):
        keep_options(folder, request.gpu_options)
    launcher = launcher_command(folder.path, request.tools)
    if place is not None:
        words = compile_line.with_lone_objects(words, folder)
    _trace(request, words)
    if source := compile_line.lone_source(words):
        return compile_line.compile_lone_source(launcher, words, source, folder)
    invocation = read_invocation(words, Path.cwd(), {})
    # The answer to a query or a probe must not have a report's summary in it.
    if "build" not in request.switches or not invocation or invocation.stage is Stage.PREPROCESS:
        become([*launcher, *words])
    return run_child([*launcher, *words], {}, watch=False).status


def _run(request: HmppReportRequest, folder: ReportFolder) -> int:
    from hmppbuild.driver.recording.measure import run_unmeasured

    program, *arguments = request.command
    if "/" not in program and not shutil.which(program) and Path(program).is_file():
        program = f"./{program}"
    command = [program, *arguments]
    _trace(request, command)
    if request.tools == {Tool.WIZARD}:
        outcome = run_unmeasured(command)
        _say(" ".join(outcome.notices))
        return outcome.status
    options = ["-o", str(folder.path), f"--tools={spell_tools(request.tools)}"]
    return hmppbuild.main(["run", *options, *_gpu_words(request, folder), "--", *command])


def _gpu_words(request: HmppReportRequest, folder: ReportFolder) -> list[str]:
    """HMPP Wizard takes these options on the compile line, and the program on a later one."""
    if request.tools and Tool.PERFANALYZER not in request.tools:
        return []
    chosen = request.gpu_options.over(kept_options(folder))
    values = {"runs": chosen.passes, "cuda_arch": chosen.architecture}
    words = [f"--perfanalyzer_{name}={value}" for name, value in values.items() if value]
    if chosen != request.gpu_options:
        _say(f"using {' '.join(words)}; delete {kept_options_file(folder)} to have the defaults.")
    return words


def _write_report(request: HmppReportRequest, folder: ReportFolder) -> int:
    # The units are listed under this lock too, so under `make -j` the last report has them all.
    with folder.lock(_NAME):
        if folder.page.exists() and "force" not in request.switches:
            refusal = f"{folder.page} is there already and is kept; add --force to replace it."
            if not request.command:
                raise UserError(refusal)
            _say(refusal)
            return 0
        tools = f"--tools={spell_tools(request.tools)}"
        return hmppbuild.main(["report", "-o", str(folder.path), tools])


def _trace(request: HmppReportRequest, command: Sequence[str]) -> None:
    if "verbosity" in request.switches:
        _say(f"running {shlex.join(command)}")


def _say(message: str) -> None:
    print(f"{_NAME}: {message}", file=sys.stderr, flush=True)
