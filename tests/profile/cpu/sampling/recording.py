"""Records a run, and reads times off its stacks."""

from hmppbuild.driver.recording.measure import measure
from tests.profile.building import PROGRAMS, marked_line


def record(folder, *command, name=""):
    measurement = measure(folder, list(map(str, command)), name)
    assert measurement.run, measurement.notices
    return measurement.run


def in_loop(samples, source, mark):
    """The loop is its marked line and the next."""
    first = marked_line(source, mark)
    lines = {(str(PROGRAMS / source), line) for line in (first, first + 1)}
    return sum(s.seconds for s in samples if any((f.file, f.line) in lines for f in s.stack))


def under(samples, name):
    return sum(s.seconds for s in samples if name in names(s.stack))


def names(stack):
    return [frame.function.name for frame in stack]
