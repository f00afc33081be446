"""Blocking C calls that Ctrl-C can end, and that another thread's close cannot pull memory from."""

import math
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from ._library import check, invalid, lib

T = TypeVar("T")

SLICE_MS = 20
FOREVER_MS = 2**64 - 1


def milliseconds(seconds: float | None) -> int:
    if seconds is None:
        return FOREVER_MS
    if not seconds >= 0:
        raise invalid(f"a timeout cannot be {seconds} seconds")
    return min(math.ceil(min(float(seconds) * 1000, FOREVER_MS)), FOREVER_MS)


def wait_in_slices(wait: Callable[[Any], int], timeout: float | None) -> None:
    """Repeats a wait with short deadlines. Python runs its signal handlers in between."""
    deadline = lib.gantry_deadline_after_ms(milliseconds(timeout))
    while True:
        left = lib.gantry_deadline_left_ms(deadline)
        status = wait(lib.gantry_deadline_after_ms(min(left, SLICE_MS)))
        if status != lib.GANTRY_ERR_TIMEOUT or left <= SLICE_MS:
            return check(status)


def interruptibly(call: Callable[[], T], cancel: Callable[["Future[T]"], None]) -> T:
    """For calls that cannot be repeated. If a signal handler raises, `cancel` must end the call."""
    # Before Python 3.12, starting a thread while the interpreter finalizes waits for ever.
    if threading.current_thread() is not threading.main_thread() or sys.is_finalizing():
        return call()
    result: Future[T] = Future()

    def run() -> None:
        try:
            if result.set_running_or_notify_cancel():
                result.set_result(call())
        except BaseException as failure:
            result.set_exception(failure)

    try:
        try:
            threading.Thread(target=run, name="gantry-call", daemon=True).start()
        except RuntimeError:  # the interpreter is exiting
            run()
        result.exception()
    except BaseException:
        if not result.cancel():
            cancel(result)
        raise
    return result.result()


class Calls:
    """The threads that are in a short C call on a team's objects.

    A call enters first and then reads its pointers. A close clears the pointer first, and then
    waits for the calls that may have read it.
    """

    def __init__(self) -> None:
        self._running: dict[int, object] = {}

    def __enter__(self) -> None:
        self._running[threading.get_ident()] = object()

    def __exit__(self, _kind: object, failure: BaseException | None, _traceback: object) -> None:
        self._running.pop(threading.get_ident(), None)
        if isinstance(failure, OverflowError):  # cffi refuses a negative or huge number
            raise invalid(f"a rank, offset, size or value is out of range: {failure}") from None

    def drain(self) -> None:
        for thread, call in self._running.copy().items():
            while thread != threading.get_ident() and self._running.get(thread) is call:
                time.sleep(0.001)
