import re
import threading
from collections.abc import Callable, Iterable
from operator import index
from typing import Any, NamedTuple, SupportsIndex, TypeVar

from . import _memory, _rendezvous
from ._connection import Connection, Resource
from ._context import Context
from ._library import check, ffi, invalid, lib, output, sized, text
from ._memory import Memory
from ._waiting import milliseconds
from ._window import Window

T = TypeVar("T")

MAX_TIMEOUT_MS = 2**32 - 1


class Peer(NamedTuple):
    host: str
    link: str
    transport: str
    reason: str  # why that link was chosen
    is_connected: bool


def _timeout_ms(seconds: float) -> int:
    return max(min(milliseconds(seconds), MAX_TIMEOUT_MS), 1)


def _parse_device(device: Any) -> tuple[int, int]:
    """The kind of memory and the ordinal of "cpu", "cuda", "cuda:1", 1, or a torch.device."""
    words = f"cuda:{index(device)}" if isinstance(device, SupportsIndex) else str(device)
    name, _, ordinal = words.partition(":")
    if name == "cpu":
        return lib.GANTRY_MEMORY_HOST, 0
    if name not in ("cuda", "hip") or not re.fullmatch("[0-9]{0,9}", ordinal):
        raise invalid(f'the device is {device!r}: expected "cpu", "cuda", "cuda:N" or "hip:N"')
    torch = _memory.torch_on_gpu()
    kind = lib.GANTRY_MEMORY_HIP if name == "hip" else _memory.gpu_kind()
    return kind, int(ordinal) if ordinal else torch.cuda.current_device() if torch else 0


class Team(Resource):
    """Connected ranks. Creating one is collective over them.

    `ranks` are ranks of the job, or a torch process group; by default all. They are numbered in
    ascending order. Teams that are created at the same time need different names.

    Ranks meet through torch.distributed's store if that is initialised, and otherwise as the
    launcher allows. `store`, `rank` and `world_size` replace those.

    `timeout` is the seconds to wait for the others. A peer that owes an answer is lost after
    `silence_timeout` seconds of silence, by default `timeout`. Gantry's settings give the rest.
    """

    def __init__(
        self,
        ranks: Iterable[int] | Any = None,
        *,
        name: str = "",
        timeout: float | None = None,
        silence_timeout: float | None = None,
        store: Any = None,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        timeout_ms = 0 if timeout is None else _timeout_ms(timeout)
        silence_ms = 0 if silence_timeout is None else _timeout_ms(silence_timeout)
        team = _rendezvous.connect(ranks, name, timeout_ms, store, rank, world_size)
        super().__init__(Connection(team), team)
        self.rank: int = lib.gantry_team_rank(team)
        self.size: int = lib.gantry_team_size(team)
        self._in_collective = threading.Lock()
        if silence_ms:
            check(lib.gantry_team_set_timeout(team, silence_ms))

    def register(self, data: Any, *, staged: bool = False) -> Window:
        """Makes a contiguous DLPack or buffer object this rank's part of a window. Collective.

        The window keeps the object alive. For GPU memory it first waits for the current stream.
        `staged` stops peers from mapping the memory.
        """
        memory = _memory.describe(data)
        if memory.kind != lib.GANTRY_MEMORY_HOST and (stream := _memory.current_stream(memory)):
            stream.synchronize()  # a late fill, as torch.zeros() queues, would erase peers' puts
        flags = staged * lib.GANTRY_WINDOW_STAGED | memory.read_only * lib.GANTRY_WINDOW_READ_ONLY
        opts = sized("gantry_window_opts", memory=memory.kind, flags=flags)
        base = ffi.cast("void *", memory.address)
        return self._open_window(memory, lib.gantry_window_register, base, memory.nbytes, opts)

    def allocate(self, nbytes: int, device: Any = "cpu") -> Window:
        """Makes a window on zeroed memory of its own, which peers on this host map. Collective."""
        nbytes = index(nbytes)
        if not 0 <= nbytes < 2**63:
            raise invalid(f"cannot allocate {nbytes} bytes")
        kind, ordinal = _parse_device(device)
        opts = sized("gantry_window_opts", memory=kind, device=ordinal)
        memory = Memory(0, nbytes, kind, ordinal)
        return self._open_window(memory, lib.gantry_window_allocate, nbytes, opts)

    def context(self) -> Context:
        """Opens a context, on which operations are posted and ordered."""
        with self._connection.calls:
            return Context(
                self._connection, output("gantry_context *", lib.gantry_context_open, self._c)
            )

    def barrier(self, timeout: float | None = None) -> None:
        """Waits for all ranks. It does not wait for posted operations."""
        self.allgather(b"", timeout)

    def allgather(self, mine: bytes, timeout: float | None = None) -> list[bytes]:
        """Every rank's bytes, which are equally many and at most 4096. For set-up: it is slow."""
        deadline = lib.gantry_deadline_after_ms(milliseconds(timeout))
        sent = memoryview(mine).tobytes()
        size, gathered = len(sent), ffi.new("char[]", len(sent) * self.size)
        self._collective(
            lambda team: check(lib.gantry_team_allgather(team, sent, size, deadline, gathered))
        )
        return [ffi.unpack(gathered + rank * size, size) for rank in range(self.size)]

    def peer(self, rank: int) -> Peer:
        """Where that rank is, and how it is reached."""
        info = sized("gantry_peer_info")
        with self._connection.calls:
            check(lib.gantry_team_describe_peer(self._c, index(rank), info))
            return Peer(
                text(info.host),
                text(info.link),
                text(info.transport),
                text(info.reason),
                not info.status,
            )

    def check(self) -> None:
        """Raises the team's first fault, such as a rank that died. Does not block."""
        with self._connection.calls:
            check(lib.gantry_team_status(self._c))

    def abort(self) -> None:
        """Cuts every peer off, from any thread. Operations fail, and closing waits for no one."""
        self._connection.abort()

    def _collective(self, call: Callable[[Any], T]) -> T:
        with self._in_collective:
            team = self._c
            return self._connection.blocking(lambda: call(team))

    def _open_window(self, memory: Memory, make: Any, *arguments: object) -> Window:
        def call(team: Any) -> Window:
            return Window(
                self._connection, output("gantry_window *", make, team, *arguments), memory
            )

        return self._collective(call)

    def _close(self, pointer: Any) -> None:
        if self._in_collective.locked():
            self.abort()
        try:
            with self._in_collective:
                pass
            # Contexts first: they wait for their operations, which use the windows.
            others = self._connection.resources[1:]
            for resource in sorted(others, key=lambda other: isinstance(other, Window)):
                resource.close()
        except BaseException:
            self.abort()
            for resource in self._connection.resources[1:]:
                resource.close()
            raise
        finally:
            self._connection.release()
