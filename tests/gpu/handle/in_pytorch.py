"""Shared handles inside a PyTorch process: its copy of cuBLAS, its streams, memory and graphs."""

import ctypes
import importlib
import os
import sys
from pathlib import Path
from typing import Any

SKIPPED = 77
CUBLAS = 3
SIZE = 256

ALLOCATE = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p)
RELEASE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)


class HandlesOpts(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_uint32),
        ("reserved", ctypes.c_uint32),
        ("workspace_bytes", ctypes.c_uint64),
        ("allocate", ALLOCATE),
        ("release", RELEASE),
        ("user", ctypes.c_void_p),
    )


class Gantry:
    def __init__(self) -> None:
        self.library = ctypes.CDLL(f"{os.environ['GANTRY_TEST_BUILD']}/lib/libgantry.so")
        self.library.gantry_last_error.restype = ctypes.c_char_p

    def call(self, name: str, *arguments: object) -> None:
        if getattr(self.library, f"gantry_{name}")(*arguments) != 0:
            raise RuntimeError(self.library.gantry_last_error().decode())

    def pointer(self, name: str, *arguments: object) -> ctypes.c_void_p:
        """Makes a call whose last argument is a pointer that it gives."""
        result = ctypes.c_void_p()
        self.call(name, *arguments, ctypes.byref(result))
        return result


def mapped_files(name: str) -> set[str]:
    lines = Path("/proc/self/maps").read_text().splitlines()
    return {line.split()[-1] for line in lines if f"/{name}.so" in line}


def multiply(torch: Any, gantry: Gantry, a: Any, b: Any, out: Any) -> None:
    """out = a @ b on PyTorch's current stream. cuBLAS is column-major, hence the order."""
    stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
    handle = gantry.pointer("cublas_get", None, stream)
    path = ctypes.string_at(gantry.pointer("library_path", CUBLAS)).decode()
    sgemm = ctypes.CDLL(path).cublasSgemm_v2
    one, zero = ctypes.byref(ctypes.c_float(1)), ctypes.byref(ctypes.c_float(0))
    left, right, result = (ctypes.c_void_p(t.data_ptr()) for t in (b, a, out))
    shape = (0, 0, SIZE, SIZE, SIZE)
    assert sgemm(handle, *shape, one, left, SIZE, right, SIZE, zero, result, SIZE) == 0


def check_products(torch: Any, gantry: Gantry) -> None:
    a, b = (torch.randint(-3, 4, (SIZE, SIZE), device="cuda").float() for _ in range(2))
    expected = a.cpu() @ b.cpu()
    out = torch.zeros_like(a)
    multiply(torch, gantry, a, b, out)
    assert torch.equal(out.cpu(), expected)
    assert torch.equal((a @ b).cpu(), expected)

    # PyTorch captures on a stream of its own, which no get has seen.
    gantry.call("handles_warm", None)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        multiply(torch, gantry, a, b, out)
        out += 1
    a *= 2
    graph.replay()
    assert torch.equal(out.cpu(), 2 * expected + 1)


def main() -> int:
    try:
        torch = importlib.import_module("torch")
    except ImportError:
        print("skipped: no PyTorch")
        return SKIPPED
    if not torch.cuda.is_available():
        print("skipped: no GPU")
        return SKIPPED
    torch.cuda.init()
    torch.backends.cudnn.version()
    theirs = {name: mapped_files(name) for name in ("libcublas", "libcublasLt", "libcudnn")}
    assert all(len(files) == 1 for files in theirs.values()), theirs

    gantry = Gantry()
    blocks: set[int] = set()

    def allocate(_user: int, size: int, stream: int | None) -> int:
        block = int(torch.cuda.caching_allocator_alloc(size, stream=stream or 0))
        blocks.add(block)
        return block

    def release(_user: int, block: int, _size: int) -> None:
        torch.cuda.caching_allocator_delete(block)
        blocks.remove(block)

    opts = HandlesOpts(ctypes.sizeof(HandlesOpts), 0, 0, ALLOCATE(allocate), RELEASE(release))
    gantry.call("handles_configure", ctypes.byref(opts))
    check_products(torch, gantry)
    handle = ctypes.c_void_p()
    gantry.call("cublaslt_get", None, None, ctypes.byref(handle), None)
    gantry.call("cudnn_get", None, None, ctypes.byref(handle), None)
    assert {name: mapped_files(name) for name in theirs} == theirs
    assert len(blocks) == 2
    gantry.call("handles_shutdown")
    assert not blocks

    # The process exits with live handles.
    gantry.call("handles_configure", None)
    check_products(torch, gantry)
    print(f"PyTorch {torch.__version__}, with {', '.join(sorted(set().union(*theirs.values())))}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
