import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from compsieve.store.threads import _MOST_THREADS, map_blocks


@pytest.mark.parametrize("count", [0, 1, 20])
def test_results_keep_their_order_when_early_blocks_are_slow(count):
    def square(number):
        time.sleep(0.02 / (1 + number))
        return number**2

    assert map_blocks(square, range(count)) == [number**2 for number in range(count)]


def test_a_failure_leaves_the_remaining_blocks_undone(monkeypatch):
    begun = []
    closing = threading.Event()

    class Pool(ThreadPoolExecutor):
        def __exit__(self, *error):
            closing.set()
            return super().__exit__(*error)

    def fail(number):
        begun.append(number)
        if number > 0:
            closing.wait()
        raise MemoryError

    monkeypatch.setattr("compsieve.store.threads.ThreadPoolExecutor", Pool)
    with pytest.raises(MemoryError):
        map_blocks(fail, range(1000))
    assert len(begun) <= 1 + _MOST_THREADS
