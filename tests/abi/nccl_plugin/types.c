/* Compiled for its debug information alone. */
#include "vendor/nccl_plugin.h"

const int nccl_plugin_handle_bytes = GANTRY_PLUGIN_HANDLE_BYTES;
