"""Ranks that are processes: launching, Ctrl-C, and exit."""

import contextlib
import os
import signal
import sys
import textwrap

import pytest
from support import PATIENCE, ROOT, command, start_python

# No timeout of Gantry's own ends a wait before the test's patience does.
ENDLESS = {
    "GANTRY_TIMEOUT_MS": "600000",
    "GANTRY_CONNECT_TIMEOUT_MS": "600000",
    "GANTRY_WORLD_SIZE": "2",
}


def test_the_documented_program_runs_as_printed():
    program = (
        (ROOT / "docs/python.md")
        .read_text()
        .partition("```python\n# ring.py\n")[2]
        .partition("```")[0]
    )
    done = command("run", "-n", 2, "--", sys.executable, "-c", program)
    assert done.returncode == 0, done.stderr
    assert "hello from rank 0" in done.stdout and "hello from rank 1" in done.stdout


@contextlib.contextmanager
def two_ranks(tmp_path, code):
    job = {"GANTRY_STORE_DIR": str(tmp_path), "GANTRY_JOB_ID": "test", **ENDLESS}
    ranks = [start_python(code, GANTRY_RANK=str(rank), **job) for rank in (0, 1)]
    try:
        yield ranks
    finally:
        for rank in ranks:
            rank.kill()
            rank.communicate()


def run_beside_a_stopped_peer(tmp_path, statements, team_options=""):
    """Returns what rank 0 printed, and its exit status."""
    code = f"""
        import os, signal, sys, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with (
            gantry_gpu.Team({team_options}) as team,
            team.register(bytearray(8), staged=True) as window,
            team.context() as context,
        ):
            team.barrier()
            print("ready", flush=True)
            sys.stdin.readline()
    """
    code = textwrap.dedent(code) + f"    {statements}"
    with two_ranks(tmp_path, code) as ranks:
        assert [rank.stdout.readline() for rank in ranks] == ["ready\n"] * 2
        ranks[1].send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, ranks[1].pid, os.WSTOPPED)
        return ranks[0].communicate("\n", PATIENCE)[0], ranks[0].returncode


@pytest.mark.parametrize(
    "wait",
    [
        "window.wait(1)",
        "context.put(1, window, bytes(8)); context.wait()",
        "context.put(1, window, bytes(8)); context.flush().wait()",
        "team.barrier()",
        "team.allocate(8)",
        "window.close()",
        "team.close()",
        "gantry_gpu.Team(name='another')",
    ],
)
def test_ctrl_c_ends_a_wait_for_a_stopped_peer(tmp_path, wait):
    ctrl_c = "threading.Timer(0.03, os.kill, (os.getpid(), signal.SIGINT)).start()"
    printed, status = run_beside_a_stopped_peer(tmp_path, f"{ctrl_c}; {wait}; print('no wait')")
    assert printed.endswith("KeyboardInterrupt\n") and "no wait\n" not in printed.splitlines(True)
    assert status == -signal.SIGINT


def test_the_limit_on_silence_is_set_apart_from_the_timeout(tmp_path):
    wait = "context.put(1, window, bytes(8)); context.wait()"
    printed, status = run_beside_a_stopped_peer(tmp_path, wait, "timeout=3600, silence_timeout=2")
    assert "PeerLostError" in printed.splitlines()[-1] and status == 1


@pytest.mark.parametrize(
    ("failure", "words"), [("context.wait(0.01)", "TimeoutError"), ("sys.exit('wrong')", "wrong")]
)
def test_a_failure_leaves_its_blocks_without_waiting_for_a_stopped_peer(tmp_path, failure, words):
    put = "context.put(1, window, bytes(8))"
    printed, status = run_beside_a_stopped_peer(tmp_path, f"{put}; {failure}")
    assert status == 1 and words in printed.splitlines()[-1]


@pytest.mark.parametrize(("status", "words"), [(0, "has left"), (3, "is lost")])
def test_the_exit_status_decides_what_peers_hear_of_an_open_team(tmp_path, status, words):
    code = f"""
        team = gantry_gpu.Team()
        window = team.register(bytearray(8))
        if team.rank == 0:
            raise SystemExit({status})
        window.wait(1, peer=0)
    """
    with two_ranks(tmp_path, code) as ranks:
        assert ranks[0].wait(PATIENCE) == status
        assert words in ranks[1].communicate(timeout=PATIENCE)[0].splitlines()[-1]


def test_a_program_may_fork_and_exit_with_everything_open():
    code = """
        import os, sys
        team = gantry_gpu.Team()
        window, context = team.allocate(1 << 20), team.context()
        view = window.view()
        if os.fork() == 0:
            try:
                context.put(0, window, b"x")
            except gantry_gpu.Error as error:
                print(error)
            team.close()
            sys.exit()
        assert os.wait()[1] == 0
        context.put(0, window, bytes(1 << 20))
    """
    process = start_python(code, PYTHONWARNINGS="ignore")
    printed = process.communicate(timeout=PATIENCE)[0]
    assert process.returncode == 0 and "fork" in printed and printed.count("\n") == 1
