import threading
import time
from contextlib import closing

import pytest

from ptcm_scale.runtime.pool import Pool


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_each_item_is_done_once_in_order_on_no_more_threads_than_asked(threads):
    done = []

    def work(item):
        time.sleep(item * 7 % 3 / 1000)
        done.append((item, threading.get_ident()))
        return -item

    with closing(Pool(threads)) as pool:
        assert list(pool.map(work, range(200))) == [-item for item in range(200)]
    items, used = zip(*done, strict=True)
    assert sorted(items) == list(range(200))
    assert len({*used, threading.get_ident()}) <= threads


def test_the_caller_works_while_the_pool_is_busy():
    release = threading.Event()
    with closing(Pool(2)) as pool:
        busy = pool.submit(release.wait, 10)
        assert set(pool.map(lambda _: threading.get_ident(), range(20))) == {threading.get_ident()}
        release.set()
        assert busy.result()


def test_the_first_item_to_fail_is_reported_though_a_later_one_fails_sooner():
    started, failed = threading.Event(), threading.Event()

    def items():
        yield "first"
        started.wait(10)
        yield "second"

    def work(item):
        if item == "first":
            started.set()
            failed.wait(10)
        failed.set()
        raise ValueError(item)

    with closing(Pool(2)) as pool, pytest.raises(ValueError, match="first"):
        list(pool.map(work, items()))


def test_few_items_are_taken_ahead():
    items = iter(range(100))
    with closing(Pool(2)) as pool:
        next(pool.map(abs, items))
    assert next(items) <= 5


def test_begun_work_goes_on_before_it_is_asked_for():
    finished = threading.Event()
    with Pool(2) as pool:
        results = pool.begin(lambda n: finished.set() if n == 49 else n, range(50))
        assert finished.wait(30)
        assert list(results) == [*range(49), None]
