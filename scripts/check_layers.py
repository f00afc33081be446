#!/usr/bin/env python3
"""Checks that src/ keeps the order of its layers, and that no files call each other in a circle.

usage: check_layers.py BUILD [ROOT]

Includes are read from the sources, and calls from the symbols of the object files in BUILD.
"""

import json
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

# The folders of src/, lowest first. A folder uses only itself and the folders of earlier rows.
# A folder that is not named belongs to the nearest one above it that is.
LAYERS = [
    ["util"],
    ["base"],
    ["vendor"],
    ["device/snapshot"],
    ["rma/os", "device/os", "handle", "op"],
    ["rma/mem", "device/nvml", "device/cuda", "device/health"],
    ["rma/core", "device/poll"],
    ["device"],
    ["rma/proto", "rma/link"],
    ["rma/boot"],
    ["rma/api"],
    ["job"],
    ["nccl", "nccl_plugin", "plugin_client"],
    ["gin_fixture"],
    ["tools"],
    ["cli"],
]
LEVELS = {folder: level for level, row in enumerate(LAYERS) for folder in row}

# An area is a folder directly below src/. It uses the others through include/gantry, except that
# it may include the private headers of these.
PRIVATE_ALLOWED = {
    "gin_fixture": {"plugin_client", "vendor", "base", "util"},
    "nccl": {"job", "vendor", "base", "util"},
    "nccl_plugin": {"job", "rma", "vendor", "base", "util"},
    "tools": {"job", "gin_fixture", "plugin_client", "vendor", "base", "util"},
    "cli": {"tools", "plugin_client", "util"},
}
PRIVATE_ALLOWED_BY_DEFAULT = {"vendor", "base", "util"}

# The public headers that src/base implements, which are all that base and vendor may include.
BASE_HEADERS = {
    f"gantry/{name}.h"
    for name in ("api", "check", "deadline", "library", "log", "settings", "status", "version")
}
OPT_IN_HEADERS = {"gantry/mpi.h", "gantry/gantry.hpp"}

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"]+)', re.MULTILINE)
SOURCE_SUFFIXES = {".c", ".h", ".hpp", ".cu", ".cuh"}


def layer_of(file: Path) -> str | None:
    """The layer of a file that is named from src/."""
    return next((str(folder) for folder in file.parents if str(folder) in LEVELS), None)


def order_fault(user: Path, used: Path) -> str | None:
    """Why one file may not use the other. Both are named from src/."""
    upper, lower = layer_of(user), layer_of(used)
    if user.is_relative_to("tools/conform") and used.is_relative_to("rma"):
        return "conform judges any plugin, so it knows nothing of rma"
    if upper and lower and upper != lower and LEVELS[lower] >= LEVELS[upper]:
        return f"{lower} does not lie below {upper}"
    return None


def includes(file: Path) -> Iterator[tuple[int, str]]:
    """Yields the line and the name of each include."""
    text = file.read_text(encoding="utf-8")
    for match in INCLUDE.finditer(text):
        yield text.count("\n", 0, match.start()) + 1, match[1]


def reached_from(root: Path, header: str) -> set[str]:
    """A public header, and those that it includes, directly or not."""
    reached: set[str] = set()
    waiting = [header]
    while waiting:
        name = waiting.pop()
        if name not in reached and (root / "include" / name).is_file():
            reached.add(name)
            waiting += [other for _, other in includes(root / "include" / name)]
    return reached


def include_fault(root: Path, user: Path, header: Path) -> str | None:
    area, other = user.parts[0], header.parts[0]
    if ".." in header.parts:
        return "headers are named from src/ or include/"
    if other == "gantry" and area == "util":
        return "util includes nothing of the library"
    if other == "gantry" and area in ("base", "vendor"):
        is_low = reached_from(root, str(header)) <= BASE_HEADERS
        return None if is_low else f"{area} lies below the areas"
    if not (root / "src" / header).is_file():
        return None
    if other != area and other not in PRIVATE_ALLOWED.get(area, PRIVATE_ALLOWED_BY_DEFAULT):
        return f"{area} may not use the private headers of {other}"
    return order_fault(user, header)


def source_faults(root: Path) -> Iterator[str]:
    for file in sorted((root / "src").glob("*/**/*")):
        user = file.relative_to(root / "src")
        if file.suffix not in SOURCE_SUFFIXES:
            continue
        if not layer_of(user):
            yield f"src/{user}: is in none of the layers of scripts/check_layers.py"
        for line, header in includes(file):
            if reason := include_fault(root, user, Path(header)):
                yield f"src/{user}:{line}: includes {header}, but {reason}"


def public_header_faults(root: Path) -> Iterator[str]:
    reached = reached_from(root, "gantry/gantry.h") | OPT_IN_HEADERS
    reached |= {name for name in reached_from(root, "gantry/gantry.hpp") if name.endswith(".hpp")}
    for file in sorted((root / "include").glob("gantry/*")):
        name = f"gantry/{file.name}"
        if name not in reached:
            yield f"include/gantry/gantry.h: does not include {name}"
        for line, header in includes(file):
            if (root / "src" / header).is_file():
                yield f"include/{name}:{line}: includes {header}, which is private"


def object_files(root: Path, build: Path) -> dict[str, Path]:
    """Maps each object file that was built from src/ to its source, which is named from there."""
    found = {}
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        source, words = Path(entry["file"]), shlex.split(entry["command"])
        output = Path(entry["directory"], words[words.index("-o") + 1])
        if source.is_relative_to(root / "src") and output.is_relative_to(build / "src"):
            found[str(output)] = source.relative_to(root / "src")
    return found


def calls(root: Path, build: Path) -> dict[Path, dict[Path, str]]:
    """For each source file: the files that it uses, with one symbol of each."""
    sources = object_files(root, build)
    table = subprocess.check_output(["nm", "-APg", *sources], text=True)
    owners: dict[str, Path] = {}
    needs: list[tuple[Path, str]] = []
    for name, symbol, kind in re.findall(r"^(.*): (\S+) (\S)", table, re.MULTILINE):
        if kind == "U":
            needs.append((sources[name], symbol))
        else:
            owners[symbol] = sources[name]
    graph: dict[Path, dict[Path, str]] = {source: {} for source in sources.values()}
    for user, symbol in needs:
        if symbol in owners:
            graph[user][owners[symbol]] = symbol
    return graph


def call_faults(graph: dict[Path, dict[Path, str]]) -> Iterator[str]:
    for user, uses in sorted(graph.items()):
        for used, symbol in uses.items():
            if reason := order_fault(user, used):
                yield f"src/{user}: uses {symbol}, but {reason}"
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            circle = error.args[1][::-1]
        # Taking its calls out of the graph lets the next round find another circle.
        steps = [f"{graph[user].pop(used)} of {used}" for user, used in pairwise(circle)]
        yield f"src/{circle[0]}: is in a circle: it uses " + ", which uses ".join(steps)


def main() -> int:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    build = Path(sys.argv[1]).resolve()
    root = Path(sys.argv[2] if len(sys.argv) > 2 else Path(__file__).parent.parent).resolve()
    faults = [*source_faults(root), *public_header_faults(root), *call_faults(calls(root, build))]
    for line in faults:
        print(line, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
