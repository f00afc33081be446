#!/usr/bin/env python3
"""Checks that includes point one way: cli -> areas -> vendor -> base -> util.

usage: check_includes.py [ROOT]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"]+)', re.MULTILINE)
SOURCE_SUFFIXES = {".c", ".h", ".hpp", ".cu", ".cuh"}

# The folders of src/ whose private headers a folder may include, besides its own.
PRIVATE_ALLOWED: dict[str, set[str]] = {
    "public": set(),
    "util": set(),
    "base": {"util"},
    "vendor": {"base", "util"},
    "cli": {"conform", "util"},
}
AREA_PRIVATE_ALLOWED = {"vendor", "base", "util"}

# The public headers that src/base implements, which are all that base and vendor may include.
BASE_HEADERS = {
    f"gantry/{name}.h"
    for name in ("api", "check", "deadline", "library", "log", "settings", "status", "version")
}
OPT_IN_HEADERS = {"gantry/mpi.h", "gantry/gantry.hpp"}

RMA_HEADER = "gantry/rma.h"
CONFORM_REASON = "conform judges any plugin, so it knows nothing of rma"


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


def public_fault(root: Path, layer: str, header: str) -> str | None:
    if layer == "util":
        return "util includes nothing of the library"
    if layer in ("base", "vendor") and not reached_from(root, header) <= BASE_HEADERS:
        return f"{layer} lies below the areas"
    if layer == "conform" and header == RMA_HEADER:
        return CONFORM_REASON
    return None


def fault(root: Path, layer: str, header: str) -> str | None:
    folder, slash, _ = header.partition("/")
    if ".." in Path(header).parts:
        return "name the header from src/ or include/"
    if folder == "gantry":
        return public_fault(root, layer, header)
    if not (slash and (root / "src" / folder).is_dir()):
        return None
    if folder != layer and folder not in PRIVATE_ALLOWED.get(layer, AREA_PRIVATE_ALLOWED):
        return f"{layer} may not use the private headers of {folder}"
    return None


def calls(file: Path) -> set[str]:
    """The functions of the library that a file declares or calls."""
    return set(re.findall(r"\b(gantry_\w+)\(", file.read_text(encoding="utf-8")))


def faults(root: Path) -> Iterator[str]:
    public = sorted((root / "include").glob("gantry/*"))
    for file in public + sorted((root / "src").glob("*/**/*")):
        if file.suffix not in SOURCE_SUFFIXES:
            continue
        path = file.relative_to(root)
        layer = path.parts[1] if path.parts[0] == "src" else "public"
        for line, header in includes(file):
            if reason := fault(root, layer, header):
                yield f"{path}:{line}: includes {header}, but {reason}"
        # gantry/job.h, which conform may use, brings rma's declarations with it.
        if layer == "conform":
            for name in sorted(calls(file) & calls(root / "include" / RMA_HEADER)):
                yield f"{path}: calls {name}, but {CONFORM_REASON}"

    names = {f"gantry/{file.name}" for file in public}
    for name in sorted(names - reached_from(root, "gantry/gantry.h") - OPT_IN_HEADERS):
        yield f"include/gantry/gantry.h: does not include {name}"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    found = list(faults(root))
    for line in found:
        print(line, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
