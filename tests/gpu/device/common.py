"""What the tests of real GPUs share."""

import json
import os
import shutil
import subprocess
import sys
from typing import Any, NoReturn

GANTRY = os.path.join(os.environ["GANTRY_TEST_BUILD"], "bin/gantry")
failures: list[str] = []


def skip(reason: str) -> NoReturn:
    print(f"skipped: {reason}")
    sys.exit(77)


def run(*words: str) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, timeout=60).stdout


def need_gpu() -> None:
    if not shutil.which("nvidia-smi") or subprocess.call(["nvidia-smi", "-L"], timeout=60):
        skip("no GPU")


def snapshot(*words: str) -> Any:
    return json.loads(run(GANTRY, "list", "--json", *words))


def expect(holds: bool, what: str) -> None:
    print(f"{'pass' if holds else 'FAIL'}  {what}")
    if not holds:
        failures.append(what)


def finish() -> NoReturn:
    sys.exit(1 if failures else 0)
