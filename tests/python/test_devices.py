import json

import gantry_gpu
import pytest
from support import ROOT, command, start_python

RECORDING = ROOT / "examples/recordings/nvswitch-8gpu-simulated.json"


def test_attributes_are_the_commands_values():
    host = gantry_gpu.host(recording=RECORDING)
    printed = json.loads(RECORDING.read_text())["gpus"]
    assert host.simulated is True and len(host.gpus) == len(printed) == 8
    for gpu, expected in zip(host.gpus, printed):
        found = json.loads(json.dumps(gpu.as_dict()))
        scalars = {
            key: value for key, value in expected.items() if not isinstance(value, dict | list)
        }
        assert len(scalars) > 50 and scalars == {key: found[key] for key in scalars}
        assert found["throttle_reasons"] == expected["throttle_reasons"]
        assert [link.state for link in gpu.nvlinks] == [
            link["state"] for link in expected["nvlinks"]
        ]


def test_an_unknown_value_is_none_and_has_a_reason():
    first, second = gantry_gpu.gpus()
    assert first.fan_percent is None and first.why_unknown("fan_percent") == "not supported"
    assert second.power_watts is None and second.why_unknown("power_watts") == "no permission"
    assert first.power_watts > 0 and first.why_unknown("power_watts") is None
    assert "power_watts" in dir(first) and first.uuid in repr(first)


def test_only_the_fields_asked_for_are_read():
    gpu = gantry_gpu.gpus(["memory_total_bytes"])[0]
    assert gpu.memory_total_bytes > 0 and gpu.why_unknown("power_watts") == "not read"
    assert gantry_gpu.host(["driver_version"]).driver_version
    assert gpu.peers is None and gantry_gpu.gpus(topology=True)[0].peers[0].index == 1


def test_a_misspelt_field_gets_the_nearest_name():
    with pytest.raises(AttributeError, match="power_watts"):
        _ = gantry_gpu.gpus()[0].power_wats
    with pytest.raises(gantry_gpu.Error, match="power_watts"):
        gantry_gpu.gpus(["power_wats"])
    with pytest.raises(TypeError, match="a name is a str"):
        gantry_gpu.gpus([1])


def test_health_names_the_broken_gpu(tmp_path):
    recording = json.loads(RECORDING.read_text())
    recording["gpus"][3]["remap_failed"] = True
    (tmp_path / "broken.json").write_text(json.dumps(recording))
    gpus = gantry_gpu.gpus(recording=tmp_path / "broken.json")
    failed = [
        (gpu.index, v) for gpu in gpus for v in gpu.health() if v.level == gantry_gpu.Level.FAILURE
    ]
    assert [(index, verdict.topic) for index, verdict in failed] == [(3, "remap")]
    assert failed[0][1].detail and failed[0][1].advice
    assert all(
        verdict.level <= gantry_gpu.Level.OK
        for verdict in gantry_gpu.host(recording=RECORDING).health()
    )


def test_no_driver_is_an_exception_and_importing_needs_nothing():
    code = """
        import sys
        assert not {"torch", "numpy"} & set(sys.modules)
        try:
            gantry_gpu.gpus()
        except gantry_gpu.NoLibraryError as error:
            print(error)
    """
    assert "/absent.so" in start_python(code, GANTRY_NVML_LIBRARY="/absent.so").communicate()[0]


def test_the_module_is_the_command():
    assert gantry_gpu.__version__ in command("--version").stdout
    assert command("lisst").returncode == 2


def test_enable_gin_sets_what_gantry_run_does():
    code = """
        import ctypes, os
        print(*(f"{name}={value}" for name, value in gantry_gpu.enable_gin().items()), sep="\\n")
        ctypes.CDLL(os.environ["NCCL_GIN_PLUGIN"].split(",")[-1]).ncclGinPlugin_v11
        assert gantry_gpu.enable_gin() == {}
    """
    process = start_python(code)
    ours = process.communicate()[0].splitlines()
    theirs = command("run", "--", "env").stdout.splitlines()
    assert process.returncode == 0 and ours
    assert set(ours) <= set(theirs)
    assert {line for line in theirs if line.startswith("NCCL_") and "gantry" in line} <= set(ours)
