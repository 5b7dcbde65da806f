import time

import pytest

from compsieve.store.threads import map_blocks


@pytest.mark.parametrize("count", [0, 1, 20])
def test_results_keep_their_order_when_early_blocks_are_slow(count):
    def square(number):
        time.sleep(0.02 / (1 + number))
        return number**2

    assert map_blocks(square, range(count)) == [number**2 for number in range(count)]


def test_a_failure_leaves_the_remaining_blocks_undone():
    begun = []

    def fail(number):
        begun.append(number)
        time.sleep(0.01)
        raise MemoryError

    with pytest.raises(MemoryError):
        map_blocks(fail, range(1000))
    assert len(begun) < 500
