import importlib
import importlib.util
import sys
import weakref
from operator import index
from typing import Any

from ._connection import Connection, Resource
from ._library import ffi, invalid, lib, text
from ._memory import Memory, address_of
from ._waiting import wait_in_slices

ANY_RANK = 2**32 - 1


class _GpuBytes:
    """What torch.as_tensor() and cupy.asarray() view without a copy, and keep alive."""

    def __init__(self, base: Any, nbytes: int) -> None:
        self._base = base
        self.__cuda_array_interface__ = {
            "version": 2,
            "shape": (nbytes,),
            "typestr": "|u1",
            "data": (address_of(base), False),
        }


def _close_window(connection: Connection, window: Any) -> None:
    try:
        connection.blocking(lambda: lib.gantry_window_close(window))
    finally:
        connection.release()


class Window(Resource):
    """Memory that the team's ranks put to and get from. Each rank has a part.

    Memory that the window allocated stays until the last tensor or view of it is gone, and until
    then peers still see the window, and the team, as open.
    """

    def __init__(self, connection: Connection, window: Any, memory: Memory) -> None:
        base = lib.gantry_window_base(window)
        self.nbytes: int = memory.nbytes
        self._memory = memory._replace(address=address_of(base))
        # Every view refers to this object, and it to the memory's owner.
        self._base = ffi.gc(base, lambda _, owner=memory.owner: None)
        connection.retain()
        super().__init__(connection, window)

    def size(self, rank: int) -> int:
        """The bytes in that rank's part; 0 if there is no such rank."""
        with self._connection.calls:
            return int(lib.gantry_window_size(self._c, index(rank)))

    def staging_reason(self, rank: int) -> str | None:
        """Why data to that rank is staged; None if its part is mapped, and takes one copy."""
        with self._connection.calls:
            reason = lib.gantry_window_staging_reason(self._c, index(rank))
            return text(reason) if reason else None

    def peer_address(self, rank: int) -> int | None:
        """Where that rank's part is in this process, for kernels; None if it is not mapped."""
        with self._connection.calls:
            return address_of(lib.gantry_window_peer_base(self._c, index(rank))) or None

    def wait(
        self, value: int, offset: int = 0, *, peer: int | None = None, timeout: float | None = None
    ) -> int:
        """Waits until this rank's 64-bit signal word at `offset` is at least `value`. Returns it.

        It raises PeerLostError if `peer` dies or leaves first; with no `peer`, if any rank dies.
        """
        seen, origin = ffi.new("uint64_t *"), ANY_RANK if peer is None else index(peer)
        value, offset = index(value), index(offset)

        def once(deadline: Any) -> Any:
            with self._connection.calls:
                return lib.gantry_signal_wait((self._c, offset), value, origin, deadline, seen)

        wait_in_slices(once, timeout)
        return int(seen[0])

    def view(self) -> memoryview:
        """This rank's part as bytes, if it is host memory."""
        if self._memory.kind != lib.GANTRY_MEMORY_HOST:
            raise invalid("the window is in GPU memory: use tensor()")
        view = memoryview(ffi.buffer(self._exported_base(), self.nbytes))
        return view.toreadonly() if self._memory.read_only else view

    def tensor(self, dtype: Any = None) -> Any:
        """This rank's part as a flat PyTorch tensor, of bytes by default. It is no copy."""
        torch = importlib.import_module("torch")
        on_host = self._memory.kind == lib.GANTRY_MEMORY_HOST
        device = "cpu" if on_host else f"cuda:{self._memory.device}"
        if dtype is not None and self.nbytes % torch.empty(0, dtype=dtype).element_size():
            raise invalid(f"the window's {self.nbytes} bytes are no whole number of {dtype}")
        if not self.nbytes:
            return torch.empty(0, dtype=dtype or torch.uint8, device=device)
        if on_host:
            flat = torch.frombuffer(self.view(), dtype=torch.uint8)
        else:
            flat = torch.as_tensor(_GpuBytes(self._exported_base(), self.nbytes), device=device)
        return flat if dtype is None else flat.view(dtype)

    def __dlpack__(self, **options: Any) -> Any:
        return self._array().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        kind, ordinal = self._array().__dlpack_device__()
        return kind, ordinal

    def _array(self) -> Any:
        """The bytes in an array library, whose DLPack export also works at interpreter exit."""
        if self._memory.kind != lib.GANTRY_MEMORY_HOST:
            if "cupy" in sys.modules and "torch" not in sys.modules:
                return sys.modules["cupy"].asarray(_GpuBytes(self._exported_base(), self.nbytes))
        elif importlib.util.find_spec("numpy"):
            return importlib.import_module("numpy").asarray(self.view())
        return self.tensor()

    def _exported_base(self) -> Any:
        with self._connection.calls:
            _ = self._c
            return self._base

    def _close(self, pointer: Any) -> None:
        views = weakref.ref(self._base)
        del self._base
        if self._memory.owner is None and (base := views()) is not None:
            weakref.finalize(base, _close_window, self._connection, pointer).atexit = False
            return
        try:
            _close_window(self._connection, pointer)
        finally:
            self._memory = self._memory._replace(owner=None)
