"""Where a Python object's bytes are, by the buffer protocol or DLPack; and GPU streams."""

import ctypes
import sys
from typing import Any, NamedTuple

from ._library import check, error, ffi, invalid, lib

# By DLPack's device type. The CPU can read pinned memory, which is 3 and 11.
KINDS = {
    1: lib.GANTRY_MEMORY_HOST,
    2: lib.GANTRY_MEMORY_CUDA,
    3: lib.GANTRY_MEMORY_HOST,
    10: lib.GANTRY_MEMORY_HIP,
    11: lib.GANTRY_MEMORY_HOST,
    13: lib.GANTRY_MEMORY_CUDA,
}
CURRENT = "current"
DLPACK_READ_ONLY = 1
DLPACK_IS_COPIED = 2
NOT_CONTIGUOUS = "the tensor or buffer is not contiguous in row-major order"

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Memory(NamedTuple):
    address: int
    nbytes: int
    kind: int = lib.GANTRY_MEMORY_HOST
    device: int = 0
    read_only: bool = False
    owner: object = None  # keeps the bytes alive, and in place


def address_of(pointer: Any) -> int:
    return int(ffi.cast("uintptr_t", pointer))


def _from_buffer(view: memoryview) -> Memory:
    if not view.c_contiguous:
        raise invalid(NOT_CONTIGUOUS)
    if view.format == "O":
        raise invalid("the array holds Python objects, not data")
    # Released at once: CPython crashes when it collects a cycle that has an exported memoryview.
    with ffi.from_buffer(view) as start:
        return Memory(address_of(start), view.nbytes, read_only=view.readonly, owner=view)


def _count_elements(tensor: Any) -> int:
    count, is_contiguous = 1, True
    for axis in reversed(range(tensor.ndim)):
        extent = tensor.shape[axis]
        is_contiguous &= not tensor.strides or extent == 1 or tensor.strides[axis] == count
        count *= extent
    if count and not is_contiguous:
        raise invalid(NOT_CONTIGUOUS)
    return count


def _export(data: Any) -> object:
    try:
        return data.__dlpack__(max_version=(1, 0), copy=False)
    except TypeError:  # a producer from before DLPack 1.0
        return data.__dlpack__()


def _from_torch(tensor: Any) -> Memory:
    """Unlike __dlpack__(), this takes any current device and any current stream, and is quick."""
    if tensor.is_cpu:
        kind, device = lib.GANTRY_MEMORY_HOST, 0
    elif tensor.is_cuda:
        kind, device = gpu_kind(), tensor.get_device()
    else:
        raise error(lib.GANTRY_ERR_NOT_SUPPORTED, f"the tensor is on the device {tensor.device}")
    if tensor.is_conj() or tensor.is_neg():
        raise invalid("the tensor is a lazy view: call resolve_conj() or resolve_neg()")
    if not tensor.is_contiguous():
        raise invalid(NOT_CONTIGUOUS)
    return Memory(tensor.data_ptr(), tensor.nbytes, kind, device, False, tensor.untyped_storage())


def _from_dlpack(data: Any) -> Memory:
    """The capsule is never marked as used, so its own destructor releases the tensor."""
    capsule = _export(data)
    name = _capsule_name(capsule)
    pointer, flags = _capsule_pointer(capsule, name), 0
    if name == b"dltensor_versioned":
        versioned = ffi.cast("dl_versioned_tensor *", pointer)
        if versioned.major != 1 or versioned.flags & DLPACK_IS_COPIED:
            raise invalid("the object gives no DLPack 1 view of its own memory")
        tensor, flags = versioned.tensor, versioned.flags
    else:
        tensor = ffi.cast("dl_tensor *", pointer)
    if tensor.device_type not in KINDS:
        message = f"DLPack's device type {tensor.device_type} is not host, CUDA or ROCm memory"
        raise error(lib.GANTRY_ERR_NOT_SUPPORTED, message)
    return Memory(
        address_of(tensor.data) + tensor.byte_offset,
        (_count_elements(tensor) * tensor.bits * tensor.lanes + 7) // 8,
        KINDS[tensor.device_type],
        tensor.device_id,
        bool(flags & DLPACK_READ_ONLY),
        (capsule, data),
    )


def describe(data: Any) -> Memory:
    if (torch := sys.modules.get("torch")) and isinstance(data, torch.Tensor):
        return _from_torch(data)
    try:
        view = memoryview(data)
    except (TypeError, ValueError, BufferError):
        if not hasattr(data, "__dlpack__"):
            raise TypeError(
                f"expected a DLPack or buffer object, not {type(data).__name__}"
            ) from None
        return _from_dlpack(data)
    return _from_buffer(view)


def torch_on_gpu() -> Any:
    """PyTorch, if the program has imported it and used a GPU with it; otherwise None."""
    torch = sys.modules.get("torch")
    return torch if torch and torch.cuda.is_initialized() else None


def gpu_kind() -> int:
    torch = sys.modules.get("torch")
    return int(lib.GANTRY_MEMORY_HIP if torch and torch.version.hip else lib.GANTRY_MEMORY_CUDA)


def _device_of(local: Memory | None) -> int | None:
    return local.device if local and local.kind != lib.GANTRY_MEMORY_HOST else None


def _is_cupy_array(local: Memory | None) -> bool:
    if not local or not isinstance(local.owner, tuple) or _device_of(local) is None:
        return False
    cupy = sys.modules.get("cupy")
    return cupy is not None and isinstance(local.owner[1], cupy.ndarray)


def current_stream(local: Memory | None) -> Any:
    """The stream whose work an operation on that memory should follow, or None."""
    device = _device_of(local)
    if _is_cupy_array(local):
        return sys.modules["cupy"].cuda.get_current_stream(device)
    if torch := torch_on_gpu():
        return torch.cuda.current_stream(device)
    return None if device is None else 0


def _stream_address(stream: Any) -> int:
    if isinstance(stream, int):
        return stream
    for name in ("cuda_stream", "ptr"):
        if hasattr(stream, name):
            return int(getattr(stream, name))
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    raise TypeError(f"expected a stream or its address, not {type(stream).__name__}")


def order_after(context: Any, stream: Any, local: Memory | None) -> None:
    """Makes what is posted from now on wait for the stream, which may be CURRENT or None."""
    torch, device = torch_on_gpu(), _device_of(local)
    kind = gpu_kind() if not local or device is None else local.kind
    is_current = isinstance(stream, str) and stream == CURRENT
    if is_current and torch and not _is_cupy_array(local):
        device = torch.cuda.current_device() if device is None else device
        # As Triton asks: making a torch.cuda.Stream takes about as long as the post itself.
        address = torch._C._cuda_getCurrentRawStream(device)
    elif (stream := current_stream(local) if is_current else stream) is None:
        return
    else:
        address = _stream_address(stream)
        device = stream.device_index if torch and isinstance(stream, torch.cuda.Stream) else None
    # Every GPU's default stream has the address 0, which stands for the thread's current GPU's.
    is_torch_default = not address and device is not None
    if is_torch_default and device != torch.cuda.current_device():
        with torch.cuda.device(device):
            return order_after(context, torch.cuda.default_stream(device), local)
    arguments = context, kind, ffi.cast("void *", address)
    status = lib.gantry_context_after_stream(*arguments)
    if status and is_torch_default:
        torch.cuda.is_current_stream_capturing()  # a new thread gets its context at its first call
        status = lib.gantry_context_after_stream(*arguments)
    check(status)
