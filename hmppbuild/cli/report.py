"""`hmppbuild report`: run the program if one is given, and report on what was built."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from contextlib import nullcontext

from hmppbuild.cli import options, reporting
from hmppbuild.driver.compile_db.built import built_project
from hmppbuild.driver.compile_db.declared import declared_project
from hmppbuild.driver.compile_db.meson import HOW_TO_PROFILE, calling_build, is_instrumented
from hmppbuild.driver.recording.measure import measure, run_unmeasured
from hmppbuild.errors import UserError
from hmppbuild.paths import absolute
from hmppbuild.profile.child import output_to_stderr
from hmppbuild.profile.cpu.model import CpuRun
from hmppbuild.profile.gpu.model import GpuRun
from hmppbuild.profile.heap.model import HeapRun
from hmppbuild.store.failed_run import kept_failure
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.runs import LATEST, load_runs
from hmppbuild.store.tools import Tool


def add_arguments(parser: ArgumentParser) -> None:
    options.add_report_dir(parser)
    options.add_tools(parser)
    options.add_gpu_options(parser)
    reporting.add_arguments(parser)
    parser.add_argument(
        "--build-dir",
        metavar="DIR",
        type=absolute,
        help="CMake's or Meson's build folder (default: the one that holds the report folder)",
    )
    parser.add_argument(
        "--target",
        metavar="NAME",
        action="append",
        default=[],
        help="report on this CMake or Meson target's units only; may be repeated",
    )
    parser.add_argument("--commands", type=absolute, help=SUPPRESS)
    options.add_program(parser, required=False)


def run(arguments: Namespace) -> int:
    tools, gpu_options = options.tools(arguments), options.gpu_options(arguments)
    meson = calling_build()
    build_dir = arguments.build_dir or meson
    folder = options.report_folder(arguments, build_dir)
    output = reporting.Reporting(arguments, folder)
    if arguments.commands:
        project = declared_project(folder, arguments.commands, tools)
    else:
        project = built_project(folder, build_dir, arguments.target)
    notices: list[str] = []
    if not project.compiles:
        nothing = (
            f"No compile is recorded in {folder.path}; clean and build with hmpp-launcher in front "
            "of the compiler, name the right folder with -o, or use `hmppbuild analyze`."
        )
        # GPU runs alone make a whole report, which says how to tie their kernels to a source.
        if arguments.program or _has_run(folder):
            notices.append(nothing)
        elif not load_runs(folder, GpuRun).runs:
            raise UserError(project.notices[0] if project.notices else nothing)

    failed = False
    if arguments.program:
        with output_to_stderr() if output.owns_output else nullcontext():
            if tools == {Tool.WIZARD}:
                outcome = run_unmeasured(arguments.program)
                failed = outcome.status != 0
            else:
                outcome = measure(folder, arguments.program, LATEST, tools, gpu_options)
                failed = outcome.status != 0 or not outcome.answers(tools)
        unasked = not tools and meson and not is_instrumented(meson)
        if outcome.notices and outcome.status == 0 and unasked:
            # Nobody asked for a profile, so the want of one does not fail the user's build.
            failed = False
            notices += [*outcome.notices, HOW_TO_PROFILE]
        else:
            notices += outcome.notices
        notices += [*outcome.heap_notices, *outcome.gpu_notices]
    else:
        notices += kept_failure(folder)
    return 1 if output.write(project, notices) or failed else 0


def _has_run(folder: ReportFolder) -> bool:
    return bool(
        kept_failure(folder) or load_runs(folder, CpuRun).runs or load_runs(folder, HeapRun).runs
    )
