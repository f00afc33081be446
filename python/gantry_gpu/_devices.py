"""Snapshots of the host and its GPUs. Attributes come from the library's table of fields."""

import enum
import functools
import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ._library import check, encoded, ffi, lib, output, sized, text


class Level(enum.IntEnum):
    """How serious a verdict is, in rising order."""

    UNKNOWN = lib.GANTRY_HEALTH_UNKNOWN
    OK = lib.GANTRY_HEALTH_OK
    WARNING = lib.GANTRY_HEALTH_WARNING
    FAILURE = lib.GANTRY_HEALTH_FAILURE


class Verdict(NamedTuple):
    topic: str
    level: Level
    detail: str
    advice: str


def _until_null(get: Any) -> Iterator[Any]:
    return itertools.takewhile(bool, map(get, itertools.count()))


@functools.cache
def _fields_of(kind: int) -> dict[str, int]:
    infos = enumerate(_until_null(lib.gantry_field_describe))
    return {text(info.name): field for field, info in infos if info.items >> kind & 1}


class Item:
    """A part of a snapshot: the host, a GPU, a process, a link. It never changes.

    Each field of its kind is an attribute, and dir() lists them. An unknown value is None.
    """

    __slots__ = ("_item", "_kind", "_snapshot")

    def __init__(self, snapshot: Any, item: Any, kind: int) -> None:
        self._snapshot, self._item, self._kind = snapshot, item, kind

    def why_unknown(self, name: str) -> str | None:
        """Why that field is None, such as "not supported" or "GPU lost"; None if it is known."""
        status = lib.gantry_item_status(self._item, self._field(name))
        if status == lib.GANTRY_ERR_INVALID_STATE:
            return "not read"
        return text(lib.gantry_status_string(status)) if status else None

    def as_dict(self) -> dict[str, Any]:
        """All fields as plain values, with lists of dicts for the lists."""
        values = {name: getattr(self, name) for name in _fields_of(self._kind)}
        return {
            name: [item.as_dict() for item in value] if isinstance(value, list) else value
            for name, value in values.items()
        }

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        field = self._field(name)
        if lib.gantry_item_status(self._item, field):
            return None
        info = lib.gantry_field_describe(field)
        if info.type == lib.GANTRY_VALUE_LIST:
            make = Gpu if info.element == lib.GANTRY_ITEM_GPU else Item
            items = _until_null(functools.partial(lib.gantry_item_at, self._item, field))
            return [make(self._snapshot, item, info.element) for item in items]
        if info.type in (lib.GANTRY_VALUE_TEXT, lib.GANTRY_VALUE_CHOICE):
            return text(output("char *", lib.gantry_item_text, self._item, field))
        if info.type == lib.GANTRY_VALUE_REAL:
            return output("double", lib.gantry_item_real, self._item, field)
        number = output("int64_t", lib.gantry_item_int, self._item, field)
        if info.type == lib.GANTRY_VALUE_FLAGS:
            names = enumerate(_until_null(info.names.__getitem__))
            return tuple(text(flag) for bit, flag in names if number >> bit & 1)
        return bool(number) if info.type == lib.GANTRY_VALUE_BOOL else number

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *_fields_of(self._kind)]

    def __repr__(self) -> str:
        first = itertools.islice(_fields_of(self._kind), 3)
        values = ", ".join(f"{name}={getattr(self, name)!r}" for name in first)
        return f"{type(self).__name__}({values}, ...)"

    def _field(self, name: str) -> int:
        field = ffi.new("gantry_field *")
        if lib.gantry_field_find(self._kind, encoded(name), field):
            raise AttributeError(text(lib.gantry_last_error()))
        return int(field[0])


class Gpu(Item):
    __slots__ = ()

    def health(self) -> list[Verdict]:
        """A verdict on each topic, such as "ecc", from this snapshot alone."""
        return _verdicts(lib.gantry_health_judge, self._snapshot, self._item)


class Host(Item):
    __slots__ = ()

    def health(self) -> list[Verdict]:
        """Verdicts on what concerns no listed GPU, such as one that fell off the bus."""
        return _verdicts(lib.gantry_health_judge_host, self._snapshot)


def _verdicts(judge: Any, *subject: object) -> list[Verdict]:
    verdicts = []
    for topic, name in enumerate(_until_null(lib.gantry_health_topic_name)):
        found = sized("gantry_health_verdict")
        check(judge(*subject, topic, found))
        verdicts.append(
            Verdict(text(name), Level(found.level), text(found.detail), text(found.advice))
        )
    return verdicts


def _find_field(name: str) -> int:
    """A GPU's field of that name, or else one of another kind of item, such as a process."""
    if name not in _fields_of(lib.GANTRY_ITEM_GPU):
        for field, info in enumerate(_until_null(lib.gantry_field_describe)):
            if text(info.name) == name:
                return field
    return int(output("gantry_field", lib.gantry_field_find, lib.GANTRY_ITEM_GPU, encoded(name)))


@functools.cache
def _open_host() -> Any:
    """Stays open, so that later snapshots are quick and have rates and Xid counts."""
    return output("gantry_host *", lib.gantry_host_open, ffi.NULL)


def host(
    fields: Iterable[str] | None = None,
    *,
    topology: bool = False,
    recording: str | os.PathLike[str] | None = None,
) -> Host:
    """Takes a snapshot, or loads a recording, and returns its host. The arguments are gpus()'s."""
    if recording is not None:
        snapshot = output("gantry_snapshot *", lib.gantry_snapshot_load, os.fsencode(recording))
    else:
        opts = sized("gantry_snapshot_opts", topology=topology)
        if fields is not None:
            names = ["uuid", fields] if isinstance(fields, str) else ["uuid", *fields]
            opts.fields = wanted = ffi.new("gantry_field[]", list(map(_find_field, names)))
            opts.field_count = len(wanted)
        snapshot = output("gantry_snapshot *", lib.gantry_snapshot_take, _open_host(), opts)
    snapshot = ffi.gc(snapshot, lib.gantry_snapshot_free)
    return Host(snapshot, lib.gantry_snapshot_host(snapshot), lib.GANTRY_ITEM_HOST)


def gpus(
    fields: Iterable[str] | None = None,
    *,
    topology: bool = False,
    recording: str | os.PathLike[str] | None = None,
) -> list[Gpu]:
    """Reads the host's GPUs, in NVML's order. Raises NoLibraryError if there is no driver.

    `fields` names the only fields to read, which is quicker. `topology` adds `peers` and
    `nic_paths`. `recording` is a file that `gantry list --save` wrote, to read in the host's place.
    """
    return list(host(fields, topology=topology, recording=recording).gpus or ())
