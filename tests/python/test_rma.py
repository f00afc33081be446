import array
import asyncio
import ctypes
import gc
import mmap
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import gantry_gpu
import numpy
import pytest
from gantry_gpu import InvalidArgumentError, Signal
from support import PATIENCE, FakeGpuArray, MemoryStore, OnlyDlpack, run_ranks, start_python

PAGE = 64


@pytest.mark.parametrize("staged", [False, True])
def test_put_get_and_signal_in_a_ring(staged):
    def body(team):
        data = numpy.zeros((2, 1000), numpy.int32)
        data[0] = numpy.arange(1000) + team.rank
        after, before = (team.rank + 1) % 3, (team.rank - 1) % 3
        with (
            team.register(data, staged=staged) as window,
            team.allocate(8) as flag,
            team.context() as context,
        ):
            context.put(after, window, data[0], target_offset=4000, signal=Signal(flag, add=5))
            assert flag.wait(5, peer=before, timeout=PATIENCE) == 5
            fetched = bytearray(8)
            context.get(after, fetched, window, source_offset=4)
            context.flush(after).wait(PATIENCE)
            assert array.array("i", fetched).tolist() == [after + 1, after + 2]
            assert (data[1] == numpy.arange(1000) + before).all()
            assert window.size(after) == 8000 and team.peer(after).link == "shm"
            assert flag.staging_reason(after) is None and flag.peer_address(after)
            assert not staged or (window.staging_reason(after) and not window.peer_address(after))
            return team.allgather(bytes([team.rank, 0]))

    assert run_ranks(body, 3) == [[b"\0\0", b"\1\0", b"\2\0"]] * 3


@pytest.mark.parametrize("form", [list, numpy.array, lambda rows: numpy.array(rows, numpy.uint64)])
def test_a_list_put_scatters_pages(form):
    order = numpy.random.default_rng(1).permutation(100)
    pages = numpy.random.default_rng(2).integers(0, 256, (100, PAGE), numpy.uint8)

    def body(team):
        cache = pages.copy() if team.rank == 0 else numpy.zeros_like(pages)
        with (
            team.register(OnlyDlpack(cache)) as window,
            team.allocate(8) as flag,
            team.context() as context,
        ):
            if team.rank == 0:
                pieces = [(int(to) * PAGE, at * PAGE, PAGE) for at, to in enumerate(order)]
                context.put_list(1, window, window, form(pieces), signal=Signal(flag))
                context.wait(PATIENCE)
            else:
                flag.wait(1, timeout=PATIENCE)
                assert (cache[order] == pages).all()
            team.barrier()

    run_ranks(body)


def test_a_bad_operation_posts_nothing(alone):
    window, context, ones = alone.allocate(256), alone.context(), numpy.ones(256, numpy.uint8)
    signal, good = Signal(window, 248), (0, 0, 8)
    for call, words in [
        (lambda: context.put(0, window, ones[::2], signal=signal), "not contiguous"),
        (lambda: context.put(0, window, OnlyDlpack(ones[::2])), "not contiguous"),
        (lambda: context.put(0, window, ones.reshape(16, 16).T), "not contiguous"),
        (lambda: context.put(0, window, ones, target_offset=1), "exceeds"),
        (lambda: context.put(0, window, ones[:8], 9), "exceed the local 8 bytes"),
        (lambda: context.put(0, window, ones, source_offset=257), "outside"),
        (lambda: context.put(0, window, ones, 8, target_offset=-8), "out of range"),
        (lambda: context.put(0, window, ones, -1), "out of range"),
        (lambda: context.put(1, window, ones), "no rank 1"),
        (lambda: context.put(0, window, ones, signal=Signal(window, 4)), "aligned"),
        (lambda: context.get(0, b"constant", window), "read-only"),
        (lambda: context.put_list(0, window, ones, [good, (250, 0, 8)], signal=signal), "piece 1"),
        (lambda: context.put_list(0, window, ones[:16], [good, (8, 9, 8)]), "piece 1"),
        (lambda: context.put_list(0, window, ones, [good, (-8, 0, 8)]), "none negative"),
        (lambda: context.put_list(0, window, ones, numpy.array([good, (-8, 0, 8)])), "piece 1"),
        (lambda: context.put_list(0, window, ones, [good, (8, 8)]), "three integers"),
        (lambda: context.put_list(0, window, ones, [good, (8, 8, 8, 8)]), "three integers"),
        (lambda: context.put_list(0, window, ones, numpy.array([good], numpy.int32)), "int64"),
        (lambda: context.put_list(0, window, ones, numpy.array([good], ">i8")), "int64"),
        (lambda: alone.register(numpy.array([None])), "Python objects"),
        (lambda: alone.allocate(8, "tpu"), "tpu"),
        (lambda: alone.allocate(8, "cuda:4294967296"), "cuda:N"),
        (lambda: window.wait(1, timeout=float("nan")), "timeout"),
        (lambda: window.wait(-1), "out of range"),
        (lambda: window.wait(2**64), "out of range"),
        (lambda: window.size(-1), "out of range"),
        (lambda: alone.peer(-1), "out of range"),
        (lambda: gantry_gpu.Team([0, -1]), "-1 is no rank"),
    ]:
        with pytest.raises(InvalidArgumentError, match=words):
            call()
    with pytest.raises(TypeError, match="DLPack or buffer"):
        alone.register([1, 2])
    with pytest.raises(TypeError, match="named by a Window"):
        context.put(0, ones, window)
    with pytest.raises(TypeError, match="expected a Signal"):
        context.put(0, window, ones, signal=window)
    with pytest.raises(TypeError, match="a name is a str"):
        gantry_gpu.Team(name=None)
    context.put_list(0, window, ones, [])
    context.wait(PATIENCE)
    assert not any(window.view())


@pytest.mark.parametrize("number", [numpy.int8, numpy.int32, numpy.uint64, numpy.array])
def test_numbers_may_be_an_arrays_integers(alone, number):
    window, context, fetched = alone.allocate(number(16)), alone.context(), bytearray(4)
    zero, two, eight = number(0), number(2), number(8)
    signal = Signal(window, eight, two)
    context.put(zero, window, b"abcd", two, target_offset=two, source_offset=two, signal=signal)
    assert window.wait(two, eight, peer=zero, timeout=number(PATIENCE)) == 2
    context.get(zero, fetched, window, target_offset=two, source_offset=two)
    context.wait(PATIENCE)
    assert fetched == b"\0\0cd"
    assert alone.allocate(8, zero).nbytes == 8
    with gantry_gpu.Team([zero], store=MemoryStore(), rank=zero, world_size=number(1)) as team:
        assert team.size == 1


@pytest.mark.parametrize("real", [0.0, numpy.float32(0), numpy.array(0.5)])
def test_a_real_number_is_no_offset_size_or_rank(alone, real):
    window, context = alone.allocate(8), alone.context()
    for call in [
        lambda: context.put(real, window, b"x"),
        lambda: context.put(0, window, b"x", real),
        lambda: context.put(0, window, b"x", source_offset=real),
        lambda: context.put(0, window, b"x", target_offset=real),
        lambda: context.put_list(real, window, b"x", [(0, 0, 1)]),
        lambda: context.get(real, bytearray(1), window),
        lambda: context.get(0, bytearray(1), window, target_offset=real),
        lambda: context.signal(real, Signal(window)),
        lambda: context.signal(0, Signal(window, real)),
        lambda: context.signal(0, Signal(window, add=real)),
        lambda: context.flush(real),
        lambda: window.wait(real),
        lambda: window.wait(0, real),
        lambda: window.wait(0, peer=real),
        lambda: window.size(real),
        lambda: alone.allocate(real),
        lambda: alone.peer(real),
        lambda: gantry_gpu.Team([real]),
    ]:
        with pytest.raises(TypeError, match="integer"):
            call()
    assert not any(window.view())


@pytest.mark.parametrize(
    "make", [bytearray, lambda n: mmap.mmap(-1, n), lambda n: array.array("d", bytes(n))]
)
def test_any_buffer_is_a_window(alone, make):
    data = make(16)
    with alone.register(data) as window, alone.context() as context:
        context.put(0, window, b"sixteen bytes...")
    assert bytes(data) == b"sixteen bytes..."


def test_an_immutable_object_is_only_a_source(alone):
    window, context, fetched = alone.register(b"constant"), alone.context(), bytearray(8)
    with pytest.raises(InvalidArgumentError, match="read-only"):
        context.put(0, window, b"variable")
    context.get(0, fetched, window)
    context.wait(PATIENCE)
    assert fetched == b"constant" and window.view().readonly


@pytest.mark.parametrize("wrap", [lambda data: data, OnlyDlpack])
def test_a_window_keeps_its_object_alive_until_it_is_closed(alone, wrap):
    data = numpy.arange(8)
    alive, window = weakref.ref(data), alone.register(wrap(data))
    del data
    gc.collect()
    assert (
        numpy.from_dlpack(window).view(numpy.int64).tolist() == list(range(8))
        and alive() is not None
    )
    window.close()
    assert alive() is None


def test_a_closed_team_can_be_collected_as_a_cycle():
    code = """
        import gc
        with gantry_gpu.Team() as team:
            cycle = [team.register(bytearray(8)), team.context()]
            cycle.append((cycle, cycle[0]._memory))
            cycle[1].put(0, cycle[0], memoryview(b"12345678"))
        del team, cycle
        gc.collect()
    """
    process = start_python(code)
    assert process.communicate(timeout=PATIENCE)[0] == "" and process.returncode == 0


def test_a_source_lives_until_it_is_flushed(alone):
    window, context, data = alone.allocate(8), alone.context(), numpy.ones(1)
    alive = weakref.ref(data)
    context.put(0, window, data)
    del data
    assert alive() is not None
    request = context.flush()
    request.wait(PATIENCE)
    assert request.done() and alive() is None


def is_mapped(address):
    with open("/proc/self/maps") as maps:
        return any(line.startswith(f"{address:x}-") and "memfd" in line for line in maps)


def test_allocated_memory_outlives_the_team_while_it_is_viewed(alone):
    window = alone.allocate(4096)
    view, address = numpy.from_dlpack(window), window.peer_address(0)
    window.view()[7] = 42
    alone.close()
    assert view[7] == 42 and is_mapped(address)
    with pytest.raises(gantry_gpu.Error, match="the window is closed"):
        window.view()
    del view
    assert not is_mapped(address)


def test_a_wait_lets_other_threads_run_and_ends_at_a_close(alone):
    window, context = alone.allocate(8), alone.context()
    threading.Timer(0.01, context.signal, (0, Signal(window))).start()
    assert window.wait(1, timeout=PATIENCE) == 1
    with pytest.raises(TimeoutError, match="did not reach 2"):
        window.wait(2, timeout=0.03)
    threading.Timer(0.01, alone.close).start()
    with pytest.raises(gantry_gpu.Error, match="closed"):
        window.wait(2, timeout=PATIENCE)


def test_threads_share_a_context_and_its_requests():
    def body(team):
        window, flag, context = team.register(bytearray(4096)), team.allocate(8), team.context()

        def post(_):
            context.put(1 - team.rank, window, bytes(4096), signal=Signal(flag))
            context.flush().wait(PATIENCE)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(post, range(200)))
        team.barrier()
        return flag.wait(0)

    assert run_ranks(body) == [200, 200]


def test_a_rank_that_left_or_never_came_is_named():
    def body(team):
        flag = team.allocate(8)
        if team.rank == 0:
            with pytest.raises(gantry_gpu.PeerLostError, match="rank 1"):
                flag.wait(1, peer=1, timeout=PATIENCE)

    run_ranks(body)
    with pytest.raises(gantry_gpu.TimeoutError, match="rank 1"):
        gantry_gpu.Team(store=MemoryStore(), rank=0, world_size=2, timeout=0.05)


@pytest.mark.parametrize(
    "failure", [ZeroDivisionError(), SystemExit(1), SystemExit("wrong"), asyncio.CancelledError()]
)
def test_a_rank_that_raises_is_a_fault_to_its_peers(failure):
    def body(team):
        with team.allocate(8) as flag:
            if team.rank == 1:
                raise failure
            with pytest.raises(gantry_gpu.PeerLostError, match="rank 1"):
                flag.wait(1, timeout=PATIENCE)
            with pytest.raises(gantry_gpu.PeerLostError, match="rank 1"):
                team.context().signal(1, Signal(flag))

    with pytest.raises(type(failure)):
        run_ranks(body)


@pytest.mark.parametrize("make", [lambda team: team.allocate(8), gantry_gpu.Team.context])
def test_only_a_failure_in_a_block_aborts_the_team(alone, make):
    context, flag = alone.context(), alone.allocate(8)
    with pytest.raises(SystemExit), make(alone):
        raise SystemExit(0)
    context.signal(0, Signal(flag))
    with pytest.raises(ZeroDivisionError), make(alone):
        raise ZeroDivisionError
    with pytest.raises(gantry_gpu.Error, match="aborted"):
        context.signal(0, Signal(flag))


def test_a_stores_exception_is_in_the_message():
    class Broken(MemoryStore):
        def check(self, *_):
            raise ConnectionResetError("100%s gone")

        set = check

    with pytest.raises(gantry_gpu.Error, match="100%s gone") as raised:
        gantry_gpu.Team(store=Broken(), rank=1, world_size=2)
    assert str(raised.value).count("the store failed") == 1


def test_gpu_memory_and_slices_of_it():
    def body(team):
        memory = FakeGpuArray(32)
        memory.write(bytes(range(32)) if team.rank == 0 else bytes(32))
        with (
            team.register(memory) as window,
            team.allocate(8, "cuda:0") as flag,
            team.context() as context,
        ):
            if team.rank == 0:
                with pytest.raises(InvalidArgumentError, match="register it first"):
                    context.put(1, window, FakeGpuArray(8))
                context.put(
                    1, window, FakeGpuArray(4, memory.address, offset=20), signal=Signal(flag)
                )
            else:
                flag.wait(1, timeout=PATIENCE)
                assert memory.read() == bytes([20, 21, 22, 23]) + bytes(28)
            team.barrier()

    run_ranks(body)


def test_a_put_waits_for_the_stream_without_blocking(alone):
    gpu, stream = FakeGpuArray(8), ctypes.c_void_p()
    window, context = alone.allocate(16), alone.context()
    assert gpu.driver.cuStreamCreate(ctypes.byref(stream), 1) == 0
    gpu.driver.fake_cuda_hold_streams(True)
    try:
        assert gpu.driver.cuStreamWriteValue64_v2(stream, gpu.address, ctypes.c_uint64(1), 0) == 0
        context.put(0, window, b"late", target_offset=8, signal=Signal(window), stream=stream.value)
        time.sleep(0.02)
        assert not any(window.view()) and not context.flush().done()
    finally:
        gpu.driver.fake_cuda_hold_streams(False)
    window.wait(1, timeout=PATIENCE)
    assert window.view()[8:12] == b"late"
