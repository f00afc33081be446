"""PyTorch's tensors and store; and, marked gpu, its allocators and streams."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from gantry_gpu import InvalidArgumentError, Signal
from support import PATIENCE, ROOT, run_ranks

pytestmark = pytest.mark.torch


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_tensors_are_windows_and_windows_are_tensors(torch, device):
    def body(team):
        weights = torch.nn.Parameter(
            torch.full((4, 64), team.rank + 1.0, dtype=torch.bfloat16, device=device)
        )
        with (
            team.register(weights) as source,
            team.allocate(128, device) as target,
            team.allocate(8) as flag,
            team.context() as context,
        ):
            with pytest.raises(ValueError, match="not contiguous"):
                context.put(0, target, weights[:, 0])
            context.put_list(
                1 - team.rank, target, weights[2], torch.tensor([[0, 0, 128]]), signal=Signal(flag)
            )
            flag.wait(1, timeout=PATIENCE)
            assert source.tensor().data_ptr() == weights.data_ptr()
            assert torch.from_dlpack(target).data_ptr() == target.peer_address(team.rank)
            team.barrier()
            return target.tensor(torch.bfloat16)

    first, second = run_ranks(body)
    assert (
        first.device.type == device and first.tolist() == [2] * 64 and second.tolist() == [1] * 64
    )


def test_an_offset_may_come_from_an_int32_block_table(torch, alone, device):
    pages = torch.arange(4, dtype=torch.uint8, device=device).repeat_interleave(64)
    table = torch.tensor([3], dtype=torch.int32)
    alone.register(pages)
    target, context = alone.allocate(64, device), alone.context()
    context.put(0, target, pages, source_offset=table[0] * 64)
    context.wait(PATIENCE)
    assert target.tensor().tolist() == [3] * 64
    with pytest.raises(TypeError, match="integer"):
        context.put(0, target, pages, source_offset=table[0] * 128 / 2)


def test_a_tensor_needs_whole_elements(torch, alone):
    with pytest.raises(InvalidArgumentError, match="20 bytes"):
        alone.allocate(20).tensor(torch.int64)


@pytest.mark.gpu
@pytest.mark.parametrize("on_side_stream", [False, True])
def test_a_put_follows_the_current_stream_by_default(torch, alone, on_side_stream):
    data = torch.zeros(1 << 20, dtype=torch.uint8, device="cuda")
    source, target, context = (
        alone.register(data),
        alone.allocate(len(data), "cuda"),
        alone.context(),
    )
    with torch.cuda.stream(torch.cuda.Stream() if on_side_stream else None):
        for value in (1, 2):
            torch.cuda._sleep(400_000_000)
            data.fill_(value)
            context.put(0, target, source)
            is_busy = not torch.cuda.current_stream().query()
            context.wait(PATIENCE)
            assert target.tensor().eq(value).all()
    assert is_busy


@pytest.mark.gpu
def test_a_thread_that_never_used_cuda_can_post(torch, alone):
    source = alone.register(torch.ones(8, dtype=torch.uint8, device="cuda"))
    target, context = alone.allocate(8), alone.context()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(context.put, 0, target, source).result()
    context.wait(PATIENCE)
    assert all(target.view())


@pytest.mark.gpu
def test_cupy_arrays_are_windows(alone):
    cupy = pytest.importorskip("cupy")
    data = cupy.arange(100, dtype="u1")
    source, target, context = alone.register(data), alone.allocate(100, "cuda"), alone.context()
    context.put(0, target, source)
    context.wait(PATIENCE)
    assert cupy.from_dlpack(target).tolist() == list(range(100))


def torchrun(*arguments, **environment):
    port = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    done = subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", *port, *map(str, arguments)],
        env={**os.environ, "GLOO_SOCKET_IFNAME": "lo", **environment},
        capture_output=True,
        text=True,
        timeout=4 * PATIENCE,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_ranks_meet_through_the_store_of_torch_distributed(torch, tmp_path):
    (tmp_path / "meet.py").write_text("""
import gantry_gpu, torch.distributed as dist
dist.init_process_group("gloo")
assert gantry_gpu.enable_gin()
group = dist.new_group([0, 2])
for _ in range(2):
    with gantry_gpu.Team() as team:
        assert team.allgather(bytes([dist.get_rank()])) == [b"\\0", b"\\1", b"\\2"]
if dist.get_rank() != 1:
    with gantry_gpu.Team(group) as team:
        assert team.allgather(bytes([dist.get_rank()])) == [b"\\0", b"\\2"]
dist.barrier()
""")
    # Gantry's own store could not be used.
    torchrun("--nproc-per-node=3", tmp_path / "meet.py", GANTRY_STORE_DIR="/dev/null/absent")


@pytest.mark.parametrize(
    ("where", "expandable"),
    [("cpu", False), *(pytest.param("cuda", on, marks=pytest.mark.gpu) for on in (False, True))],
)
def test_the_kv_cache_example_checks_every_byte(torch, where, expandable):
    example = ROOT / "examples/python/kv_cache.py"
    printed = torchrun(
        "--nproc-per-node=2",
        example,
        "--device",
        where,
        PYTORCH_CUDA_ALLOC_CONF=f"expandable_segments:{expandable}",
    )
    assert "every byte is right" in printed and (where == "cpu" or "one copy" in printed)
