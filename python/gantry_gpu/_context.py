import collections
import itertools
import struct
import threading
from collections.abc import Sequence
from operator import add, index
from typing import Any, NamedTuple

from . import _memory
from ._connection import Connection, Resource
from ._library import check, ffi, invalid, lib, output
from ._memory import CURRENT, Memory
from ._request import Request
from ._waiting import wait_in_slices
from ._window import ANY_RANK, Window

PIECE = struct.Struct("3L")  # 64 bits each, like "Q", which takes half as long again to pack


class Signal(NamedTuple):
    """Adds `add` to the peer's 64-bit word at `offset` of the window, a multiple of 8."""

    window: Window
    offset: int = 0
    add: int = 1


def _remote(window: Window, offset: int) -> tuple[Any, int]:
    if not isinstance(window, Window):
        raise TypeError(f"a peer's memory is named by a Window, not a {type(window).__name__}")
    return window._c, index(offset)


def _c_signal(signal: Signal | None) -> Any:
    if signal is None:
        return ffi.NULL
    if not isinstance(signal, Signal):
        raise TypeError(f"expected a Signal, not {type(signal).__name__}")
    word, addend = _remote(signal.window, signal.offset), index(signal.add) % 2**64
    return ffi.new("gantry_signal *", (word, lib.GANTRY_SIGNAL_ADD, addend))


def _check_sources(array: Any, count: int, limit: int) -> None:
    numbers = memoryview(ffi.buffer(array, count * ffi.sizeof("gantry_piece"))).cast("Q")
    if max(map(add, numbers[1::3], numbers[2::3]), default=0) > limit:
        first = next(i for i in range(count) if array[i].source_offset + array[i].bytes > limit)
        raise invalid(f"piece {first} exceeds the source's {limit} bytes")


def _is_64_bit_integer(dtype: object) -> bool:
    """NumPy compares a dtype with a name much faster than it gives the name."""
    names = "int64", "uint64"
    return dtype in names or str(dtype).rpartition(".")[2] in names


def _piece_array(pieces: Any) -> tuple[Any, int, object]:
    """The gantry_piece array, its length, and what keeps it alive."""
    if isinstance(pieces, list | tuple):
        try:
            array = ffi.from_buffer(b"".join(itertools.starmap(PIECE.pack, pieces)))
        except (TypeError, struct.error) as failure:
            raise invalid(f"a piece is three integers, none negative: {failure}") from None
        return ffi.cast("gantry_piece *", array), len(pieces), array
    memory = _memory.describe(pieces)
    shape: Sequence[int] = getattr(pieces, "shape", ())
    if (
        len(shape) != 2
        or shape[1] != 3
        or not _is_64_bit_integer(getattr(pieces, "dtype", None))
        or memory.kind != lib.GANTRY_MEMORY_HOST
    ):
        raise invalid("the pieces must be a list of triples, or an (n, 3) int64 array on the host")
    return ffi.cast("gantry_piece *", memory.address), shape[0], memory


class Context(Resource):
    """A sequence of operations. Posting does not block, and a bad argument posts nothing.

    A peer that sees a signal also sees all that was put to it earlier on this context.

    The local side of an operation is a window, a tensor that lies within a window of the team, or
    any host buffer. Leave it unchanged until wait() or a flush has finished.

    An operation starts after the work that is in `stream`. By default that is PyTorch's current
    stream, or CuPy's for its arrays. None does not wait.
    """

    def __init__(self, connection: Connection, context: Any) -> None:
        super().__init__(connection, context)
        self._buffers: dict[tuple[int, int], Memory] = {}  # in use until the next wait or flush
        self._flushes: collections.deque[Request] = collections.deque()
        self._flushes_lock = threading.Lock()

    def put(
        self,
        peer: int,
        target: Window,
        source: Any,
        nbytes: int | None = None,
        *,
        target_offset: int = 0,
        source_offset: int = 0,
        signal: Signal | None = None,
        stream: Any = CURRENT,
    ) -> None:
        """Copies to the peer's part of `target`: by default all of `source` from its offset."""
        with self._connection.calls:
            place, count, memory = self._local(source, source_offset, nbytes, is_written=False)
            arguments = self._c, index(peer), _remote(target, target_offset), place, count
            _memory.order_after(self._c, stream, memory)
            if signal is None:
                check(lib.gantry_rma_put(*arguments, ffi.NULL))
            else:
                check(lib.gantry_rma_put_signal(*arguments, _c_signal(signal), ffi.NULL))

    def put_list(
        self,
        peer: int,
        target: Window,
        source: Any,
        pieces: Sequence[Sequence[int]] | Any,
        *,
        signal: Signal | None = None,
        stream: Any = CURRENT,
    ) -> None:
        """Puts many pieces as one operation. Each is (target offset, source offset, bytes).

        `pieces` is a list of those, or an (n, 3) int64 array or tensor on the host.
        """
        with self._connection.calls:
            array, count, _owner = _piece_array(pieces)
            place, nbytes, memory = self._local(source, 0, None, is_written=False)
            if not isinstance(source, Window):
                _check_sources(array, count, nbytes)
            _memory.order_after(self._c, stream, memory)
            check(
                lib.gantry_rma_put_list(
                    self._c,
                    index(peer),
                    _remote(target, 0),
                    place,
                    array,
                    count,
                    _c_signal(signal),
                    ffi.NULL,
                )
            )

    def get(
        self,
        peer: int,
        target: Any,
        source: Window,
        nbytes: int | None = None,
        *,
        target_offset: int = 0,
        source_offset: int = 0,
        stream: Any = CURRENT,
    ) -> None:
        """Copies from the peer's part of `source`: by default as much as fills `target`."""
        with self._connection.calls:
            place, count, memory = self._local(target, target_offset, nbytes, is_written=True)
            _memory.order_after(self._c, stream, memory)
            check(
                lib.gantry_rma_get(
                    self._c, index(peer), place, _remote(source, source_offset), count, ffi.NULL
                )
            )

    def signal(self, peer: int, signal: Signal, *, stream: Any = CURRENT) -> None:
        """Sends a signal alone."""
        with self._connection.calls:
            _memory.order_after(self._c, stream, None)
            check(lib.gantry_rma_signal(self._c, index(peer), _c_signal(signal), ffi.NULL))

    def wait(self, timeout: float | None = None) -> None:
        """Waits until all that was posted is at its target. Raises if any of it failed."""
        buffers = self._buffers.copy()

        def once(deadline: Any) -> Any:
            with self._connection.calls:
                return lib.gantry_context_wait(self._c, deadline)

        wait_in_slices(once, timeout)
        self._forget(buffers)

    def flush(self, peer: int | None = None) -> Request:
        """Returns a request that finishes when all that was posted, to `peer` or to any, has."""
        with self._flushes_lock:  # C frees a request only when asked, and its owner may never ask
            while self._flushes and self._flushes[0]._has_ended():
                self._flushes.popleft()
        buffers = self._buffers.copy() if peer is None else {}
        with self._connection.calls:
            flush = output(
                "gantry_request *",
                lib.gantry_rma_flush,
                self._c,
                ANY_RANK if peer is None else index(peer),
            )
        self._flushes.append(request := Request(self, flush, buffers))
        self._forget(buffers)
        return request

    def _forget(self, buffers: dict[tuple[int, int], Memory]) -> None:
        for key, memory in buffers.items():
            if self._buffers.get(key) is memory:  # or else another thread has posted it again
                self._buffers.pop(key, None)

    def _local(
        self, data: Any, offset: int, nbytes: int | None, is_written: bool
    ) -> tuple[tuple[Any, int], int, Memory]:
        """The local gantry_place and size. C checks a window's range, but knows no other's."""
        memory = data._memory if isinstance(data, Window) else _memory.describe(data)
        offset = index(offset)  # a tensor's scalar would add to an address in its own dtype
        nbytes = memory.nbytes - offset if nbytes is None else index(nbytes)
        if not 0 <= offset <= memory.nbytes:
            raise invalid(f"the offset {offset} is outside the local {memory.nbytes} bytes")
        if isinstance(data, Window):
            return (data._c, offset), nbytes, memory
        if nbytes > memory.nbytes - offset:
            raise invalid(
                f"{nbytes} bytes at offset {offset} exceed the local {memory.nbytes} bytes"
            )
        if is_written and memory.read_only:
            raise invalid("the target is read-only")
        if memory.kind == lib.GANTRY_MEMORY_HOST or not memory.nbytes:
            self._buffers[memory.address, memory.nbytes] = memory
            return (ffi.NULL, memory.address + offset), nbytes, memory
        for window in self._connection.resources:
            if isinstance(window, Window):
                start = memory.address - window._memory.address
                if 0 <= start <= window.nbytes - memory.nbytes:
                    return (window._c, start + offset), nbytes, memory
        raise invalid("the GPU tensor is in no window of this team: register it first")

    def _close(self, pointer: Any) -> None:
        self._connection.blocking(lambda: lib.gantry_context_close(pointer))
        self._buffers.clear()
        with self._flushes_lock:
            self._flushes.clear()
