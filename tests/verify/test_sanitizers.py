from hypothesis import given, settings
from hypothesis import strategies as st

from hmppbuild.verify.sanitizers import RACE, Alarm, SanitizerEvent, read_alarms

LOG = """WARNING: ThreadSanitizer: data race (pid=1)
  Write of size 8 at 0x10 by thread T2:
#0|19|/my project/a.c
#1|0|<null>

  Previous atomic read of size 8 at 0x10 by main thread:
#0|20|/my project/a.c

  Location is heap block of size 80 at 0x10 allocated by main thread:
#0|3|/my project/a.c
SUMMARY: ThreadSanitizer: data race
"""


def test_a_race_has_its_two_accesses_alone():
    write = SanitizerEvent("write", (("/my project/a.c", 19), ("<null>", 0)))
    assert list(read_alarms(LOG)) == [
        Alarm(RACE, (write, SanitizerEvent("read", (("/my project/a.c", 20),))))
    ]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.integers(LOG.index("\n"), len(LOG)), st.text(max_size=5))
def test_a_cut_log_still_raises_the_alarm(at, noise):
    assert [alarm.kind for alarm in read_alarms(LOG[:at] + noise)] == [RACE]
