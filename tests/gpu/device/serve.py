"""The exporter gives a real GPU's readings under each set of names."""

import re
import subprocess
import sys
import time
from http.client import HTTPConnection

from common import GANTRY, expect, finish, need_gpu, snapshot

need_gpu()
gpu = snapshot()["gpus"][0]
command = [GANTRY, "serve", "--listen=127.0.0.1:0", "--names=gantry,dcgm,all-smi"]
with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
    said = ""
    while not (address := re.search(r":(\d+)/metrics", said)):
        line = server.stderr.readline()
        said += line
        if not line:
            sys.exit(f"the server did not start: {said}")
    time.sleep(1.5)
    connection = HTTPConnection("127.0.0.1", int(address[1]), timeout=60)
    connection.request("GET", "/metrics")
    page = connection.getresponse().read().decode()
    server.terminate()
expect(server.returncode == 0, "it ends on SIGTERM")

values = dict(re.findall(rf'^(\w+){{.*"{gpu["uuid"]}".*}} (\S+)$', page, re.MULTILINE))
for name in ("gantry_gpu_memory_total_bytes", "all_smi_gpu_memory_total_bytes"):
    expect(values.get(name) == str(gpu["memory_total_bytes"]), name)
names = ["gantry_gpu_up", "gantry_gpu_xid_events_total", "DCGM_FI_DEV_GPU_TEMP"]
if gpu["gpm_supported"]:
    names += ["DCGM_FI_PROF_PIPE_TENSOR_ACTIVE", "all_smi_gpu_sm_occupancy"]
for name in names:
    expect(name in values, f"{name} is {values.get(name)}")
finish()
