import time
from concurrent.futures import ThreadPoolExecutor

from mimic_ros.util.threads import shared_cache


def test_threads_that_ask_for_one_result_at_once_share_its_work():
    calls = []

    def square(number):
        calls.append(number)
        time.sleep(0.05)
        return number**2

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(shared_cache(square, 2), [3, 3, 4, 3]))
    assert (results, sorted(calls)) == ([9, 9, 16, 9], [3, 4])
