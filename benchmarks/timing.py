"""Best-of-several timing, with the other libraries' threads at rest."""

import time
from timeit import Timer


def settle():
    """Waits for idle thread pools to stop spinning: they would take a core from the next call."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.01)
        if time.process_time() - before < 0.001:
            return


def once(call):
    """The time and the answer."""
    settle()
    start = time.perf_counter()
    answer = call()
    return time.perf_counter() - start, answer


def best(call, budget):
    """The least time for a call, in about `budget` seconds of them, and in two runs at least."""
    settle()
    timer = Timer(call)
    deadline = time.perf_counter() + budget
    times = [timer.timeit(1)]
    while len(times) < 2 or time.perf_counter() < deadline:
        # Calls of a few microseconds are timed a millisecond's worth at a time.
        count = max(1, int(0.001 / min(times)))
        times.append(timer.timeit(count) / count)
    return min(times)


def in_turns(calls, budget, rounds=4):
    """The least time for each call. Taking turns spreads a shared machine's slow spells evenly."""
    turns = [
        {name: best(call, budget / rounds) for name, call in calls.items()} for _ in range(rounds)
    ]
    return {name: min(turn[name] for turn in turns) for name in calls}
