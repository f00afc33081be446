"""Connects a team through a torch.distributed store, or else through the launcher's."""

import contextlib
import sys
import threading
from collections.abc import Iterable, Iterator
from operator import index
from typing import Any

from ._library import encoded, ffi, invalid, lib, output, sized
from ._waiting import interruptibly

ALL_RANKS = int(ffi.cast("size_t", -1))


def initialized_distributed() -> Any:
    """torch.distributed, if the program has initialised it; otherwise None."""
    module = sys.modules.get("torch.distributed")
    return module if module and module.is_available() and module.is_initialized() else None


class StoreCallbacks:
    """A gantry_store on an object with torch.distributed.Store's set(), check() and get()."""

    def __init__(self, store: Any, cancelled: threading.Event) -> None:
        self._store, self._cancelled = store, cancelled
        self.table = sized("gantry_store")
        self._callbacks = [
            ffi.callback(ffi.typeof(member), call, onerror=self._fail)
            for member, call in ((self.table.put, self._put), (self.table.get, self._get))
        ]
        self.table.put, self.table.get = self._callbacks

    def _key(self, key: Any) -> str:
        if self._cancelled.is_set():
            raise InterruptedError
        return "gantry/" + str(ffi.string(key).decode())

    def _put(self, _user: Any, _to: int, key: Any, value: Any, size: int) -> int:
        self._store.set(self._key(key), ffi.buffer(value, size)[:])
        return int(lib.GANTRY_OK)

    def _get(self, _user: Any, _from: int, key: Any, value: Any, capacity: int, size: Any) -> int:
        name = self._key(key)
        if not self._store.check([name]):
            return int(lib.GANTRY_ERR_NOT_READY)
        found = self._store.get(name)
        size[0] = len(found)
        ffi.memmove(value, found, min(len(found), capacity))
        return int(lib.GANTRY_OK)

    @staticmethod
    def _fail(_kind: object, failure: BaseException, _traceback: object) -> int:
        message = ffi.new("char[]", repr(failure).encode(errors="replace"))
        return int(lib.gantry_fail(lib.GANTRY_ERR_SYSTEM, b"%s", message))


@contextlib.contextmanager
def _open_job(
    store: Any, rank: int | None, world_size: int | None, cancelled: threading.Event
) -> Iterator[Any]:
    if store is None and rank is None:
        yield ffi.NULL
        return
    opts = sized("gantry_job_opts", rank=rank or 0, world_size=world_size or 0)
    if store is not None:
        callbacks, job_id = StoreCallbacks(store, cancelled), ffi.new("char[]", b"python")
        opts.store, opts.id = callbacks.table, job_id
    job = output("gantry_job *", lib.gantry_job_open, opts)
    try:
        yield job
    finally:
        lib.gantry_job_close(job)


def _rank_or_size(number: int) -> int:
    number = index(number)
    if not 0 <= number < 2**32:
        raise invalid(f"{number} is no rank or world size")
    return number


def connect(
    ranks: Any, name: str, timeout_ms: int, store: Any, rank: int | None, world_size: int | None
) -> Any:
    """Returns a gantry_team. After Ctrl-C, a team that still connects is aborted and closed."""
    if (rank is None) != (world_size is None):
        raise invalid("give both rank and world_size, or neither")
    if rank is None and (distributed := initialized_distributed()):
        rank, world_size = distributed.get_rank(), distributed.get_world_size()
        if store is None:
            store = distributed.distributed_c10d._get_default_store()
        if isinstance(ranks, distributed.ProcessGroup):
            ranks = distributed.get_process_group_ranks(ranks)
    if ranks is not None and not isinstance(ranks, Iterable):
        raise TypeError(f"expected ranks or a process group, not {ranks!r}")
    if rank is not None and world_size is not None:
        rank, world_size = _rank_or_size(rank), _rank_or_size(world_size)
    members = ffi.NULL if ranks is None else ffi.new("uint32_t[]", list(map(_rank_or_size, ranks)))
    count = ALL_RANKS if ranks is None else len(members)
    opts = sized("gantry_team_opts", timeout_ms=timeout_ms)
    cancelled = threading.Event()

    def call() -> Any:
        with _open_job(store, rank, world_size, cancelled) as job:
            return output(
                "gantry_team *",
                lib.gantry_job_connect_team,
                job,
                members,
                count,
                encoded(name),
                opts,
            )

    def discard(result: Any) -> None:
        if not result.exception():
            lib.gantry_team_abort(result.result())
            lib.gantry_team_close(result.result())

    def cancel(result: Any) -> None:
        cancelled.set()
        result.add_done_callback(discard)

    return interruptibly(call, cancel)
