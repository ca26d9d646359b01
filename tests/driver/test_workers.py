import os
import subprocess
import sys

import pytest

from hmppbuild.driver.workers import Pool, map_in_pool


def halve(number):
    if number in (3, 4, 39):
        os._exit(1)
    return number / 2


def test_results_come_in_order_and_a_crash_costs_only_its_item():
    results = map_in_pool(halve, range(40), on_crash=str, weight=lambda number: number % 7)
    assert results == [str(n) if n in (3, 4, 39) else n / 2 for n in range(40)]


def test_an_exception_reaches_the_caller():
    with pytest.raises(TypeError):
        map_in_pool(halve, [1, "two"], on_crash=str)


def test_no_worker_outlives_a_killed_parent():
    script = (
        "import time; from hmppbuild.driver.workers import map_in_pool\n"
        "map_in_pool(lambda _: (print('busy', flush=True), time.sleep(600)), [1], str)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"busy\n"
        parent.kill()
        # The pipe ends only once the worker, which shares it, is gone too.
        assert parent.communicate(timeout=120)[0] == b""


def test_a_worker_keeps_its_memory_and_its_topics():
    with Pool(lambda _: os.getpid()) as pool:
        first = dict(pool.run(["a", "b"], topic=str))
        again = dict(pool.run(["b", "a"], topic=str))
    assert again == {0: first[1], 1: first[0]}
