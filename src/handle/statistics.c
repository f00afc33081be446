#include "base/sized.h"
#include "handle/holder.h"

static void count_assets(const struct gantry_holder *holder, gantry_handle_counts *counts,
                         uint64_t *bytes)
{
    for (const struct gantry_shelf *shelf = holder->shelves; shelf; shelf = shelf->next) {
        const struct gantry_shelf *pool = gantry_shelf_pool(shelf);

        for (int kind = 0; kind < GANTRY_ASSET_KINDS; kind++) {
            uint64_t *count = !pool           ? &counts[kind].abandoned
                              : pool == shelf ? &counts[kind].pooled
                                              : &counts[kind].held;

            for (const struct gantry_asset *asset = shelf->assets[kind]; asset;
                 asset = asset->next) {
                *count += !asset->lent;
                *bytes += pool && !asset->lent ? asset->recipe.bytes : 0;
            }
        }
    }
}

gantry_status gantry_handles_describe(gantry_handles_info *out)
{
    gantry_handle_counts counts[GANTRY_ASSET_KINDS];
    gantry_handles_info stats = { 0 };
    const struct gantry_holder *holder;

    GANTRY_CHECK_GIVEN(out);
    GANTRY_CHECK(gantry_holders_start());
    gantry_holders_lock();
    for (int kind = 0; kind < GANTRY_ASSET_KINDS; kind++)
        counts[kind] = gantry_holders.counts[kind];
    count_assets(&gantry_holders.pool, counts, &stats.workspace_bytes);
    for (holder = LIST_FIRST(&gantry_holders.others); holder; holder = LIST_NEXT(holder, link))
        count_assets(holder, counts, &stats.workspace_bytes);
    stats.scopes = gantry_holders.scopes;
    gantry_holders_unlock();
    stats.cublas = counts[GANTRY_ASSET_CUBLAS];
    stats.cublaslt = counts[GANTRY_ASSET_CUBLASLT];
    stats.cudnn = counts[GANTRY_ASSET_CUDNN];
    stats.workspaces = counts[GANTRY_ASSET_WORKSPACE];
    return gantry_sized_write(&stats, sizeof(stats), out);
}
