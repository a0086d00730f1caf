import threading
from functools import partial

import pytest

from lncsift._util.parallel import Lane


@pytest.mark.parametrize("threads", [1, 2])
def test_a_lane_keeps_order_and_takes_a_thread_only_if_allowed(threads):
    done = []
    with Lane(threads) as lane:
        for number in range(50):
            lane.do(lambda number=number: done.append((number, threading.get_ident())))
        lane.wait()
    assert [number for number, _ in done] == list(range(50))
    assert {thread == threading.get_ident() for _, thread in done} == {threads == 1}


@pytest.mark.parametrize("later_steps", [0, 50])
def test_the_error_of_a_step_reaches_the_caller(later_steps):
    with pytest.raises(ZeroDivisionError), Lane(2) as lane:
        lane.do(partial(divmod, 1, 0))
        for _ in range(later_steps):
            lane.do(int)
        lane.wait()
