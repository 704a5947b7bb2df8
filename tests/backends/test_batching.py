"""Requests from many threads are gathered into batches."""

import time
from concurrent.futures import ThreadPoolExecutor

from tonewright.backends.batching import Batcher


def submit_during_a_batch(requests, batch_size):
    """Each request's future, and the batches that were run. All arrive, in order, while the model is busy."""
    batcher, batches, futures = Batcher(), [], []

    def run(factor, numbers):
        if factor is None:
            for request in requests:
                futures.append(threads.submit(batcher.submit, run, *request, batch_size))
                while len(batcher._waiting) < len(futures):
                    time.sleep(0.001)
            return numbers
        batches.append(numbers)
        return [factor // number for number in numbers]

    with ThreadPoolExecutor(len(requests)) as threads:
        batcher.submit(run, None, 0, batch_size)
    return futures, batches


def test_waiting_requests_with_the_same_options_share_a_batch_and_get_their_own_results():
    futures, batches = submit_during_a_batch([(60, 1), (600, 2), (60, 3), (60, 4), (60, 5), (600, 6)], batch_size=3)
    assert batches == [[1, 3, 4], [2, 6], [5]]
    assert [future.result() for future in futures] == [60, 300, 20, 15, 12, 100]


def test_a_bad_item_fails_alone():
    (first, bad, last), batches = submit_during_a_batch([(60, 1), (60, 0), (60, 2)], batch_size=8)
    assert batches == [[1, 0, 2], [1], [0], [2]]
    assert (first.result(), type(bad.exception()), last.result()) == (60, ZeroDivisionError, 30)
