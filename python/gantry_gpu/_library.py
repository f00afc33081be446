"""The C library, and its statuses as exceptions. cffi releases the GIL around every call."""

import builtins
from pathlib import Path
from typing import Any

from ._ffi import ffi as ffi

FOLDER = Path(__file__).absolute().parent
lib: Any = ffi.dlopen(str(FOLDER / "lib" / "libgantry.so.0"))


class Error(Exception):
    """A call failed. `status` is the status in words, such as "not supported"."""

    def __init__(self, message: str, status: str = "invalid state") -> None:
        super().__init__(message)
        self.status = status


class InvalidArgumentError(Error, ValueError):
    """An argument or a setting is wrong. Nothing was posted or changed."""


class TimeoutError(Error, builtins.TimeoutError):
    """A wait reached its timeout."""


class PeerLostError(Error):
    """A rank died, fell silent, or left the team."""


class NoLibraryError(Error):
    """A vendor's library, or its driver, is absent."""


CLASSES: dict[int, type[Error]] = {
    lib.GANTRY_ERR_INVALID_ARGUMENT: InvalidArgumentError,
    lib.GANTRY_ERR_TIMEOUT: TimeoutError,
    lib.GANTRY_ERR_PEER_LOST: PeerLostError,
    lib.GANTRY_ERR_NO_LIBRARY: NoLibraryError,
}


def text(characters: Any) -> str:
    return str(ffi.string(characters).decode(errors="replace"))


def encoded(name: str) -> bytes:
    if not isinstance(name, str):
        raise TypeError(f"a name is a str, not {type(name).__name__}")
    return name.encode()


def error(status: int, message: str) -> Error:
    return CLASSES.get(status, Error)(message, text(lib.gantry_status_string(status)))


def invalid(message: str) -> Error:
    return error(lib.GANTRY_ERR_INVALID_ARGUMENT, message)


def check(status: int) -> None:
    """Call it on the thread that got the status: the message is that thread's."""
    if status:
        raise error(status, text(lib.gantry_last_error()))


def sized(struct: str, **members: object) -> Any:
    return ffi.new(struct + " *", {"size": ffi.sizeof(struct), **members})


def output(c_type: str, call: Any, *arguments: object) -> Any:
    """Makes a call whose last argument is its output, and returns that."""
    out = ffi.new(c_type + " *")
    check(call(*arguments, out))
    return out[0]
