#ifndef GANTRY_TESTS_OP_SUITES_H
#define GANTRY_TESTS_OP_SUITES_H

#include "support/harness.h"

#include <gantry/op.h>

#include <string.h>

/* A collection of the fields given. */
#define FIELDS(...)                                                                    \
    (&(gantry_plugin_fields){ GANTRY_LENGTH(((gantry_plugin_field[]){ __VA_ARGS__ })), \
                              (gantry_plugin_field[]){ __VA_ARGS__ } })

/* Each returns the number of tests that failed. */
int test_dims(void);
int test_dtype(void);
int test_field_get(void);
int test_field_schema(void);
int test_hash(void);
int test_serialize(void);
int test_serialize_random(void);
int test_workspace(void);

#endif
