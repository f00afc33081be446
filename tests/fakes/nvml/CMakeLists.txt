gantry_add_fake(fake_nvml SOURCES scenario.c session.c device.c links.c processes.c gpm.c)
