/* Finding an asset that a holder lacks: in the pool, or else new. */
#ifndef GANTRY_HANDLE_SUPPLY_H
#define GANTRY_HANDLE_SUPPLY_H

#include "handle/holder.h"

static inline uintptr_t gantry_stream_key(gantry_cu_stream stream)
{
    uintptr_t address = (uintptr_t)stream;

    if (address == GANTRY_CU_STREAM_PER_THREAD)
        return gantry_thread_holder ? gantry_thread_holder->stream_key : GANTRY_KEY_UNKNOWN_THREAD;
    return address == GANTRY_CU_STREAM_LEGACY ? 0 : address;
}

struct gantry_supplies {
    struct gantry_asset *handle, *workspace;
};

/* Gives the holder a handle of `kind` for the current context, and a workspace if it wants one. */
gantry_status gantry_supply(struct gantry_holder *holder, enum gantry_asset_kind kind,
                            gantry_cu_stream stream, bool wants_workspace,
                            struct gantry_supplies *out);

/* Replaces the memory that was lent for the stream; NULL `data` only removes it. */
gantry_status gantry_supply_lend(struct gantry_holder *holder, gantry_cu_stream stream, void *data,
                                 size_t bytes);

#endif
