"""The lifetime of a gantry_team, and of the windows and contexts that belong to it."""

import atexit
import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

from ._library import error, lib
from ._waiting import Calls, interruptibly

T = TypeVar("T")
Self = TypeVar("Self", bound="Resource")


class Connection:
    """Owns the gantry_team. It is closed once the Team is, and no window is left in C."""

    def __init__(self, team: Any) -> None:
        self.team = team
        self.calls = Calls()
        self.resources: list[Resource] = []  # the open ones, oldest first
        self._lock = threading.RLock()
        self._references = 1
        _connections.add(self)

    def retain(self) -> None:
        with self._lock:
            self._references += 1

    def release(self) -> None:
        with self._lock:
            self._references -= 1
            if self._references:
                return
            team, self.team = self.team, None
        _connections.discard(self)
        if team:
            # A team that is being closed cannot be aborted, so Ctrl-C only stops waiting for it.
            interruptibly(lambda: lib.gantry_team_close(team), lambda _: None)

    @contextlib.contextmanager
    def retained(self) -> Iterator[None]:
        self.retain()
        try:
            yield
        finally:
            self.release()

    def abort(self) -> None:
        with self._lock:
            if self.team:
                lib.gantry_team_abort(self.team)

    def blocking(self, call: Callable[[], T]) -> T:
        """Makes a C call that waits for peers. Ctrl-C aborts the team, which ends the call."""

        def cancel(result: "Future[T]") -> None:
            self.abort()
            result.exception()

        with self.retained():
            return interruptibly(call, cancel)


def _is_fault(failure: BaseException | None) -> bool:
    if isinstance(failure, SystemExit):
        return failure.code not in (None, 0)
    return not isinstance(failure, GeneratorExit | None)


class Resource:
    """A C object that `with` closes. An exception that leaves the block aborts the team first."""

    def __init__(self, connection: Connection, pointer: Any) -> None:
        self._connection, self._pointer = connection, [pointer]
        connection.resources.append(self)

    def close(self) -> None:
        """Closing twice is fine. A wait on another thread ends with an Error."""
        with self._connection.retained():  # another thread may be closing the team
            try:
                pointer = self._pointer.pop()
            except IndexError:
                return
            try:
                self._connection.calls.drain()
                self._close(pointer)
            finally:
                self._connection.resources.remove(self)

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, _kind: object, failure: BaseException | None, _traceback: object) -> None:
        # Closing would wait for a stuck peer, and look to the others like a rank that has finished.
        if _is_fault(failure):
            self._connection.abort()
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled")

    @property
    def _c(self) -> Any:
        """Read it inside `with self._connection.calls`."""
        try:
            return self._pointer[0]
        except IndexError:
            message = f"the {type(self).__name__.lower()} is closed"
            raise error(lib.GANTRY_ERR_INVALID_STATE, message) from None

    def _close(self, pointer: Any) -> None:
        raise NotImplementedError


# An unclosed team stays here with its windows, because peers may still write to their memory.
_connections: set[Connection] = set()
os.register_at_fork(after_in_child=_connections.clear)


@atexit.register
def _close_all() -> None:
    """Closes the windows before the interpreter frees their memory.

    The gantry_team stays open: only C learns the exit status, which decides what the peers hear.
    """
    for connection in list(_connections):
        if hasattr(sys, "last_value"):  # an exception ended the program
            connection.abort()
        connection.retain()
        for resource in connection.resources[:1]:
            resource.close()
