"""The check that a port's copies and launches alone do not outlast the original."""

from collections import defaultdict
from dataclasses import replace

from hmppbuild.plan.roofline import overhead_seconds
from hmppbuild.report.verified import describe_transfer
from hmppbuild.report.wording import count, duration, size
from hmppbuild.verify.compare_runs import Trials
from hmppbuild.verify.device.log import CodeLine, DeviceLog, DeviceTally
from hmppbuild.verify.results import Check, CheckState, Traffic, Transfer
from hmppbuild.verify.toolchain import DeviceBuildError, UnavailableError

TRANSFERS = "transfers"
_MOST_LISTED = 5
_LEAST_LISTED_SHARE = 0.02


def check_transfers(trials: Trials) -> Check:
    """Each process has a device of its own, so the busiest one sets the time."""
    log, gpu = _whole_log(trials), trials.limits.gpu
    busy: dict[int, float] = defaultdict(float)
    for tally in log.tallies:
        busy[tally.process] += _seconds(tally, trials)
    seconds, original = max(busy.values()), trials.original.exit.seconds
    transfers, both = _by_place(log, trials), log.to_device + log.to_host
    totals = (
        f"{count(log.launches, 'launch', 'launches')} and {count(both.copies, 'copy', 'copies')}: "
        f"{size(log.to_device.bytes)} to the device and {size(log.to_host.bytes)} back"
    )
    times = (
        f"these alone take about {duration(seconds * 1e6)} on the {gpu.name}, "
        f"and the original took {duration(original * 1e6)}"
    )
    lines = [totals, times, *_heaviest(transfers, trials)]
    if seconds <= original:
        return Check(TRANSFERS, CheckState.PASSED, "\n".join(lines), transfers=transfers)
    verdict = "with this input the port would be slower than the original"
    return Check(TRANSFERS, CheckState.SLOWER, "\n".join([verdict, *lines]), transfers=transfers)


def _whole_log(trials: Trials) -> DeviceLog:
    """The run with checks may be too slow, and only counting is not."""
    try:
        run, log = trials.on_device(checked=True)
    except DeviceBuildError:
        raise UnavailableError(
            "it needs a program that GCC builds for the emulated device"
        ) from None
    if run.exit.status is None:
        run, log = trials.on_device(checked=False)
    if trials.ending(run) or not log.is_whole:
        raise UnavailableError("it needs a program that runs to its end on the device")
    if not log.tallies:
        raise UnavailableError("nothing ran on the device; use input that gets to a kernel")
    return log


def _seconds(tally: DeviceTally, trials: Trials) -> float:
    both = tally.to_device + tally.to_host
    return overhead_seconds(tally.launches, both.copies, both.bytes, trials.limits.gpu)


def _by_place(log: DeviceLog, trials: Trials) -> tuple[Transfer, ...]:
    """Summed over the processes, the most costly first."""
    found: dict[tuple[CodeLine | None, str], Transfer] = {}
    for tally in (each for each in log.tallies if _seconds(each, trials)):
        place = trials.place(tally.at.file, tally.at.line) if tally.at else None
        known = found.get((tally.at, tally.array), Transfer(place, tally.array))
        found[tally.at, tally.array] = replace(
            known,
            launches=known.launches + tally.launches,
            to_device=known.to_device + tally.to_device,
            to_host=known.to_host + tally.to_host,
            seconds=known.seconds + _seconds(tally, trials),
        )
    return tuple(sorted(found.values(), key=lambda each: (-each.seconds, each.array)))


def _heaviest(transfers: tuple[Transfer, ...], trials: Trials) -> list[str]:
    least = sum(each.seconds for each in transfers) * _LEAST_LISTED_SHARE
    repeated = (t for t in transfers if t.seconds >= least and _is_notable(t.to_device + t.to_host))
    return [
        f"{trials.shown(each.at) if each.at else 'a library'}: {describe_transfer(each)}"
        for each in list(repeated)[:_MOST_LISTED]
    ]


def _is_notable(traffic: Traffic) -> bool:
    """Once there and once back is what any port does, unless nothing reads it."""
    return traffic.copies > 2 or bool(traffic.unread_copies)
