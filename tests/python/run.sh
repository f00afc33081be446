#!/usr/bin/env bash
# usage: run.sh MARKS [MODULE]...
# Runs the tests that the pytest expression selects, on the package in the build folder, with the
# first Python that has the modules. It is chosen now, because the build may be another machine's.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

modules=(cffi numpy pytest "${@:2}")
has_modules='import sys, importlib.util as u; sys.exit(not all(map(u.find_spec, sys.argv[1:])))'
mapfile -t on_path < <(type -ap python3)
for python in "${PYTHON:-}" "${on_path[@]}" /usr/bin/python3 ""; do
    [[ $python ]] && "$python" -c "$has_modules" "${modules[@]}" 2>/dev/null && break
done
[[ $python ]] || skip "no Python has ${modules[*]}"
[[ $1 != gpu ]] || "$python" -c 'import torch; exit(not torch.cuda.is_available())' || skip "no GPU"
PYTHONPATH=$build/python${PYTHONPATH:+:$PYTHONPATH} PYTHONDONTWRITEBYTECODE=1 \
    exec "$python" -m pytest -q -rs --tb=short -p no:cacheprovider -m "$1" "$(dirname "$0")"
