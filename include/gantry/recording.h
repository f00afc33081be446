/* Snapshots as JSON: what `gantry list --json` prints, `--save` writes and `--from` reads. */
#ifndef GANTRY_RECORDING_H
#define GANTRY_RECORDING_H

#include <gantry/device.h>

GANTRY_BEGIN_DECLS

#define GANTRY_RECORDING_MAX_BYTES (64 << 20)

/* One JSON object, ending with a newline. Release it with free(). */
GANTRY_API gantry_status gantry_snapshot_to_json(const gantry_snapshot *snapshot, char **out);

/* GANTRY_ERR_CORRUPT for what is cut, damaged or foreign, GANTRY_ERR_NOT_SUPPORTED for a newer
 * format, GANTRY_ERR_OVERFLOW past the limit. Unknown keys are skipped. */
GANTRY_API gantry_status gantry_snapshot_from_json(const char *json, size_t bytes,
                                                   gantry_snapshot **out);

/* Replaces the file whole or not at all. */
GANTRY_API gantry_status gantry_snapshot_save(const gantry_snapshot *snapshot, const char *path);

/* "-" is standard input. */
GANTRY_API gantry_status gantry_snapshot_load(const char *path, gantry_snapshot **out);

GANTRY_END_DECLS

#endif
