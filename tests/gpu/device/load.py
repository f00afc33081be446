"""GPM follows what the GPU does, and the process that does it is listed. PyTorch is the load."""

import importlib
import os
import threading
from collections.abc import Callable
from typing import Any

from common import GANTRY, expect, finish, need_gpu, run, skip, snapshot

need_gpu()
try:
    torch = importlib.import_module("torch")
except ImportError:
    skip("no PyTorch")


def measure(label: str, work: Callable[[], Any]) -> dict[str, Any]:
    """Reads the GPU while `work` repeats."""
    results = []
    work()
    torch.cuda.synchronize()
    # The driver's counters lag by about a tenth of a second, so the work has a head start.
    reader = threading.Timer(0.5, lambda: results.append(snapshot("--sample=400ms", "-i", uuid)))
    reader.start()
    while reader.is_alive():
        for _ in range(20):
            work()
        torch.cuda.synchronize()
    gpu = results[0]["gpus"][0]
    keys = [key for key in gpu if key.endswith(("_active_percent", "occupancy_percent", "second"))]
    print(label, *(f"{key}={gpu[key]}" for key in keys))
    return gpu


def check_process() -> None:
    for words in (
        ["--query-compute-apps=pid,process_name,used_memory,gpu_uuid", "--format=csv"],
        ["--query-gpu=memory.total,memory.reserved,memory.used,memory.free", "--format=csv"],
    ):
        ours, theirs = run(GANTRY, "query", *words), run("nvidia-smi", *words)
        expect(ours == theirs and len(ours.splitlines()) > 1, f"{ours!r} is {theirs!r}")
    processes = snapshot("-i", uuid)["gpus"][0]["processes"]
    largest = max(process["memory_bytes"] for process in processes)
    expect(largest > 2 << 30, f"process {os.getpid()} holds its tensors: {processes}")


uuid = f"GPU-{torch.cuda.get_device_properties(0).uuid}"
expect(snapshot("-i", "cuda:0")["gpus"][0]["uuid"] == uuid, "cuda:0 is PyTorch's device 0")
if not snapshot("-i", uuid)["gpus"][0]["gpm_supported"]:
    skip("this GPU has no GPM")

matrix = torch.randn(8192, 8192, device="cuda", dtype=torch.float16)
source = torch.ones(1 << 30, device="cuda", dtype=torch.uint8)
target = torch.empty_like(source)
pinned = torch.empty(1 << 26, dtype=torch.uint8, pin_memory=True)

idle = measure("idle:", lambda: None)
product = measure("product:", lambda: matrix @ matrix)
copy = measure("copy:", lambda: target.copy_(source))
upload = measure("upload:", lambda: target[: len(pinned)].copy_(pinned, non_blocking=True))

expect(idle["tensor_active_percent"] < 2 and idle["dram_active_percent"] < 2, "idle is idle")
expect(product["tensor_active_percent"] > 40, "a matrix product keeps the tensor cores busy")
expect(product["sm_active_percent"] > 60, "a matrix product keeps the SMs busy")
expect(copy["dram_active_percent"] > 50, "a copy keeps DRAM busy")
expect(copy["tensor_active_percent"] < 2, "a copy leaves the tensor cores idle")
expect(copy["dram_active_percent"] > product["dram_active_percent"], "a copy uses more DRAM")
expect(
    upload["pcie_rx_bytes_per_second"] > max(1e9, 2 * upload["pcie_tx_bytes_per_second"]),
    "an upload is received over PCIe",
)
check_process()
finish()
