"""Run by gdb: compares the plugin tables in the object $OURS with those in the library $THEIRS."""

import os

import gdb

TABLES = {
    f"gantry_plugin_{kind.lower()}_v{version}": f"nccl{kind}_v{version}_t"
    for kind, versions in (("Gin", (11, 12, 13)), ("Rma", (13, 14, 15, 16)), ("Net", (11,)))
    for version in versions
}

# Many members have the same type, so names are compared too. These are ours that are not just
# NCCL's without its capitals.
NAMES = """
    register_memory=regMrSym,regMr register_dmabuf=regMrSymDmaBuf,regMrDmaBuf
    deregister=deregMrSym,deregMr close_group=closeColl close_listener=closeListen
    put=iput put_signal=iputSignal get=iget flush=iflush progress=ginProgress,rmaProgress
    send=isend receive=irecv close_sender=closeSend close_receiver=closeRecv
    get_device_region=getDeviceMr receive_consumed=irecvConsumed make_virtual_device=makeVDevice
    set_attributes=setNetAttr memory_types=ptrSupport registration_is_global=regIsGlobal
    speed_mbps=speed latency_us=latency max_connections=maxComms max_receives=maxRecvs
    device_type=netDeviceType device_version=netDeviceVersion fused_count=ndevs fused_devices=devs
    max_collective_bytes=maxCollBytes rail=railId plane=planeId signals=nSignals
    counters=nCounters contexts=nContexts needs_progress=needsProxyProgress
    any_signal_flushes_all_puts=flushesAllPutsOnAnySignal
"""
THEIR_NAMES = {k: v.lower().split(",") for k, v in (pair.split("=") for pair in NAMES.split())}


def members(struct, start=0):
    for member in struct.fields():
        kind, offset = member.type.strip_typedefs(), start + member.bitpos // 8
        if kind.code == gdb.TYPE_CODE_STRUCT:
            yield from members(kind, offset)
        else:
            yield member.name, offset, shape(kind)


def shape(kind):
    """A type as plain data, which outlives gdb's unloading of the file."""
    kind = kind.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_VOID:
        return ("void",)
    if kind.code == gdb.TYPE_CODE_PTR:
        return ("pointer", shape(kind.target()))
    if kind.code == gdb.TYPE_CODE_FUNC:
        return ("function", shape(kind.target()), *(shape(p.type) for p in kind.fields()))
    if kind.code == gdb.TYPE_CODE_STRUCT:
        return ("struct", kind.sizeof, list(members(kind)))
    return ("float" if kind.code == gdb.TYPE_CODE_FLT else "plain", kind.sizeof)


def differences(where, ours, theirs):
    if ours == ("void",):  # we never look behind this pointer
        return
    if ours[0] != theirs[0] or len(ours) != len(theirs):
        yield f"{where}: ours is {ours}, NCCL's is {theirs}"
    elif ours[0] in ("pointer", "function"):
        for index, pair in enumerate(zip(ours[1:], theirs[1:])):
            yield from differences(f"{where}[{index}]" if len(ours) > 2 else where, *pair)
    elif ours[1] != theirs[1]:
        yield f"{where}: ours has {ours[1]} bytes, NCCL's {theirs[1]}"
    elif ours[0] == "struct":
        if len(ours[2]) != len(theirs[2]):
            yield f"{where}: ours has {len(ours[2])} members, NCCL's {len(theirs[2])}"
        for (name, offset, mine), (other, other_offset, its) in zip(ours[2], theirs[2]):
            expected = THEIR_NAMES.get(name, [name.replace("_", "")])
            if offset != other_offset or other.lower() not in expected:
                yield f"{where}: we have {name} at {offset}, NCCL has {other} at {other_offset}"
            yield from differences(f"{where}.{name}", mine, its)


def load(path, names):
    gdb.execute(f'file "{path}"')
    found = {}
    for name in names:
        try:
            found[name] = shape(gdb.lookup_type(name))
        except gdb.error:
            pass
    return found


ours = load(os.environ["OURS"], TABLES)
theirs = load(os.environ["THEIRS"], TABLES.values())
problems = [
    problem
    for name, their_name in TABLES.items()
    if their_name in theirs
    for problem in differences(name, ours[name], theirs[their_name])
]
if not theirs:
    problems.append("it has no debug information on any table")
print(f"{os.environ['THEIRS']}: {', '.join(theirs)}:", "\n".join(problems) or "all agree")
