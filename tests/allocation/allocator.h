/* Stands between Gantry and the allocator, through the linker's --wrap. */
#ifndef GANTRY_TESTS_ALLOCATOR_H
#define GANTRY_TESTS_ALLOCATOR_H

#include <stdbool.h>
#include <stddef.h>

/* Makes the nth allocation from now fail, counted from 1 over all threads. 0 fails none. */
void allocator_fail_at(size_t nth);

/* Whether that allocation has come. */
bool allocator_has_failed(void);

/* Blocks and mappings that Gantry has been given and has not given back. */
size_t allocator_live(void);

#endif
