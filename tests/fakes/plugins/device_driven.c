/* A plugin whose only table has no data path. Nobody should get as far as calling it. */
const void *const ncclGinPlugin_v14[17] = { "device-driven" };
