"""The run-time routines of OpenMP 5.2 and OpenACC 3.3.

Those that map or copy device data are left out, since their effect on the host depends on what is
present. They count as calls whose source was not seen.
"""

from hmppbuild.analysis.ipa.library.model import Behaviour, LibraryFunction
from hmppbuild.analysis.ipa.library.notation import TableRow

_RUNTIME = LibraryFunction(Behaviour.RUNTIME)

RUNTIMES = (
    TableRow("omp_get_(max_threads|num_procs|wtick)", ""),
    TableRow("omp_get_wtime", "", LibraryFunction(Behaviour.STATEFUL)),
    TableRow(
        """omp_get_(thread_num|num_threads|thread_limit|team_size|team_num|num_teams|max_teams)
        omp_get_(level|active_level|ancestor_thread_num|proc_bind|num_places|place_num)
        omp_get_(num_devices|device_num|initial_device) omp_in_(parallel|final)
        omp_[gs]et_(dynamic|nested|max_active_levels|default_device)
        omp_set_(num_threads|num_teams|schedule) omp_is_initial_device
        acc_get_(num_devices|property) acc_[gs]et_device_(type|num)
        acc_(init|shutdown|on_device)""",
        "",
        _RUNTIME,
    ),
    TableRow("omp_get_schedule", "W1 W1", _RUNTIME),
    # Another thread's writes become visible at a lock, so setting one is left out too.
    TableRow("omp_(init|destroy)_(nest_)?lock", "m1", _RUNTIME),
)
