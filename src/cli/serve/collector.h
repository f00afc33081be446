/* The thread that reads the GPUs, and the answers that are made from what it last read. Making an
 * answer never reaches the driver. */
#ifndef GANTRY_CLI_SERVE_COLLECTOR_H
#define GANTRY_CLI_SERVE_COLLECTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SERVE_NAMES "gantry|dcgm|all-smi"

/* `names` has a bit for each of SERVE_NAMES. Waits a little for the first round. Says why it fails.
 */
bool serve_collector_start(uint64_t interval_ms, unsigned names);
/* Does not wait long for a driver that hangs. */
void serve_collector_stop(void);

/* The caller frees `body`, which is NULL if memory ran out. */
struct serve_answer {
    char *body;
    size_t length;
    bool is_unavailable;
};

struct serve_answer serve_answer_metrics(void);
struct serve_answer serve_answer_json(void);
struct serve_answer serve_answer_health(void);

#endif
