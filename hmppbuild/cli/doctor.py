"""`hmppbuild doctor`: what works on this machine."""

from argparse import ArgumentParser, Namespace

from hmppbuild.driver.doctor import check_machine
from hmppbuild.driver.recording.cpu_profile import default_profiler


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--profiler",
        action="store_true",
        help="print only the tool that the hooks take here by default: sampler or gprof",
    )


def run(arguments: Namespace) -> int:
    if arguments.profiler:
        print(default_profiler().value)
        return 0
    checks = check_machine()
    width = max(len(check.name) for check in checks)
    for check in checks:
        print(f"{'ok' if check.works else 'missing':<8}{check.name:<{width}}  {check.detail}")
    return 0 if all(check.works for check in checks if check.essential) else 1
