#!/usr/bin/env bash
# usage: over_ucx.sh COMMAND...
# Runs a test with GANTRY_LINK=ucx, or skips it if UCX is not installed.
"${GANTRY_TEST_BUILD:?}/tests/test_ucx" --find-ucx || exit
GANTRY_LINK=ucx exec "$@"
