#ifndef GANTRY_TESTS_NCCL_PLUGIN_SUITES_H
#define GANTRY_TESTS_NCCL_PLUGIN_SUITES_H

#include "support/harness.h"
#include "vendor/nccl_plugin.h"

#include <gantry/deadline.h>

#include <string.h>

#define PATIENCE_MS 60000

#define assert_success(call) assert_int_equal(call, GANTRY_PLUGIN_SUCCESS)

/* A table of the real plugin, by its symbol. */
const void *plugin_table(const char *symbol);

/* Loads a fake for that version of NCCL, and returns its logger. */
gantry_plugin_logger host_of_version(int version);

/* What the fake has logged since the last such call. The text lasts until the next. */
const char *take_warnings(void);
const char *take_notes(void);

/* Whether the net table accepts in init. */
bool net_is_offered(gantry_plugin_logger logger);

/* For polling loops: fails at the deadline, and otherwise lets other threads run. */
void keep_waiting(gantry_deadline deadline);

/* Each returns the number of tests that failed. */
int test_loading(void);
int test_offer(void);
int test_tables(void);
int test_net_connect(void);
int test_net_messages(void);
int test_net_hosts(void);

#endif
