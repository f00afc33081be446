# shellcheck shell=bash
# What the scripts that build and run GIN kernels share. An NCCL is named by its prefix: the folder
# that holds include/nccl.h, and libnccl.so.2 in lib or lib64.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
build=${GANTRY_TEST_BUILD:-$root/build}

die() {
    echo "${0##*/}: $*" >&2
    exit 2
}

skip() {
    echo "skipped: $*" >&2
    exit 77
}

# Prints the comment at the top of the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

require_gpu() {
    nvidia-smi -L 2>/dev/null | grep -q '^GPU' || skip "no GPU"
}

nccl_library_folder() {
    local folder
    for folder in "$1/lib" "$1/lib64" "$1/lib/$(uname -m)-linux-gnu"; do
        [[ -e $folder/libnccl.so.2 ]] && echo "$folder" && return
    done
    die "there is no libnccl.so.2 under $1"
}

# Such as 2.28.9. Refuses an NCCL without GIN: 2.28.3 has the rest of the device API.
nccl_version() {
    local version
    [[ -e $1/include/nccl_device.h ]] || die "$1 has no include/nccl_device.h: GIN needs NCCL 2.28.7"
    version=$(awk '$1 == "#define" && $2 ~ /^NCCL_(MAJOR|MINOR|PATCH)$/ { v = v dot $3; dot = "." }
                   END { print v }' "$1/include/nccl.h")
    is_older "$version" 2.28.7 && die "$1 has NCCL $version: GIN needs NCCL 2.28.7"
    echo "$version"
}

is_older() {
    ! printf '%s\n' "$2" "$1" | sort --check=quiet --version-sort
}

installed_nccl() {
    local prefix
    if [[ ${NCCL_HOME:-} ]]; then
        nccl_version "$NCCL_HOME" >/dev/null && echo "$NCCL_HOME" && return
    fi
    for prefix in "${CUDA_HOME:-}" /usr/local/cuda /usr/local /usr; do
        [[ $prefix ]] && (nccl_version "$prefix") &>/dev/null && echo "$prefix" && return
    done
    skip "found no NCCL 2.28.7 or later: give its prefix, or set NCCL_HOME"
}

# The folder nccl/ep of PyPI's nccl-extensions.
nccl_ep_home() {
    [[ ${NCCL_EP_HOME:-} ]] && echo "$NCCL_EP_HOME" && return
    python3 -c 'import importlib.metadata as m
print(m.distribution("nccl-extensions").locate_file("nccl/ep"))' 2>/dev/null ||
        skip "found no NCCL EP: pip install nccl-extensions, or set NCCL_EP_HOME"
}

# The package has a library for each major version of CUDA.
nccl_ep_library_folder() {
    local major
    major=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin nvcc --version | sed -n 's/.*release \([0-9]*\).*/\1/p')
    echo "$1/lib/cu$major"
}

# run_ranks PREFIX RANKS SECONDS COMMAND...
# All traffic stays on this host. NCCL is told that each rank is a host, or between GPUs it would
# carry collectives and ncclPutSignal without the plugin.
run_ranks() {
    local libraries
    libraries=$(nccl_library_folder "$1") || return
    LD_LIBRARY_PATH=$libraries:$build/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} \
        NCCL_SOCKET_IFNAME=lo GANTRY_IFNAME=lo NCCL_IB_DISABLE=1 GANTRY_LOG=off \
        "$build/bin/gantry" run -n "$2" --split-hosts always --timeout "$3s" -- "${@:4}"
}

has_mps() {
    command -v nvidia-cuda-mps-control >/dev/null
}

# with_mps COMMAND...: under a daemon of its own, which changes nothing for the GPU's other users.
# Without MPS the kernels of ranks on one GPU take turns, and a round trip takes milliseconds.
with_mps() (
    pipes=$(mktemp -d)
    export CUDA_MPS_PIPE_DIRECTORY=$pipes CUDA_MPS_LOG_DIRECTORY=$pipes
    trap 'echo quit | timeout 20 nvidia-cuda-mps-control >/dev/null || true; rm -rf "$pipes"' EXIT
    nvidia-cuda-mps-control -d && "$@"
)

# The settings that make the plugin take a path.
path_settings() {
    case $1 in
    mapped) echo GANTRY_LINK=shm GANTRY_MAP_PEERS=yes ;;
    staged) echo GANTRY_LINK=shm GANTRY_MAP_PEERS=no ;;
    ucx | ofi) echo "GANTRY_LINK=$1" ;;
    *) die "there is no path \"$1\"" ;;
    esac
}

# took_path PATH LOG: whether NCCL's log, at INFO, shows that transport in use.
took_path() {
    case $1 in
    sockets*) grep -q 'Using network Socket' "$2" && ! grep -q 'Gantry' "$2" ;;
    floor) grep -q 'Floor: this plugin' "$2" && ! grep -q 'Gantry' "$2" ;;
    ucx | ofi) grep -q "Gantry: rank .* by $1" "$2" ;;
    *) grep -q 'Gantry: rank .* by shm' "$2" ;;
    esac
}

# lacks_library PATH LOG: whether a run failed only because its link's library is not installed.
lacks_library() {
    [[ $1 =~ ^(ofi|ucx)$ ]] && grep -Eq '(libfabric|UCX) not found' "$2"
}
