/* Each sets up one part of the library, uses it, and takes down whatever it got. It returns the
 * first failure; if there was none, what it did came out right. */
#ifndef GANTRY_TESTS_LIVES_H
#define GANTRY_TESTS_LIVES_H

#include <gantry/status.h>

gantry_status live_host_team(void);
gantry_status live_gpu_team(void);
gantry_status live_two_ranks(void);
gantry_status live_plugin(void);
gantry_status live_snapshot(void);
gantry_status live_recording(void);
gantry_status live_handles(void);
gantry_status live_communicator(void);

#endif
