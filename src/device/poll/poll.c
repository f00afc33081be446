#include "device/poll/poll.h"

#include "device/poll/peers.h"
#include "util/clock.h"

#include <limits.h>
#include <unistd.h>

/* What one poll learns of one GPU. */
struct row {
    uint64_t until_ns;    /* how long to wait for it */
    gantry_status status; /* GANTRY_ERR_NOT_READY: nothing new, since it is still being read */
    char problem[DEV_PROBLEM_BYTES];
    gantry_item *item; /* NULL unless the GPU answered */
    uint64_t answered_ns;
    struct dev_record *record;
};

static void take_result(struct dev_poller *poller, struct row *row)
{
    gantry_dev_item_free(row->item);
    row->status = poller->status;
    row->item = poller->result;
    row->answered_ns = poller->result_ns;
    snprintf(row->problem, sizeof(row->problem), "%s",
             row->status == GANTRY_OK ? "" : poller->problem);
    poller->result = NULL;
    poller->is_awaited = false;
}

/* A poller that is still busy gets no second job. One whose job outlasted an earlier poll hands in
 * its result now, and if that took too long, its next is not waited for. */
static void start_row(struct dev_poller *poller, const struct dev_selection *selection,
                      uint64_t timeout_ms, struct row *row)
{
    uint64_t longest_ns = selection->longest_wait_ms * GANTRY_NS_PER_MS;

    row->status = GANTRY_ERR_NOT_READY;
    if (longest_ns == 0)
        gantry_dev_poller_settle(poller, timeout_ms);
    if (dev_is_busy(&poller->watchdog))
        return;
    row->until_ns = longest_ns ? gantry_now_ns() + longest_ns : UINT64_MAX;
    if (poller->is_awaited && dev_same_fields(&poller->selection, selection)) {
        take_result(poller, row);
        if (poller->result_ns - poller->started_ns > longest_ns)
            row->until_ns = 0;
    }
    gantry_dev_poller_poll(poller, selection);
}

/* A hung job is not waited for again. Its result mixes old and new readings, and is dropped. */
static void finish_row(struct dev_poller *poller, const struct dev_selection *selection,
                       uint64_t timeout_ms, struct row *row)
{
    gantry_status status =
        gantry_dev_wait(&poller->watchdog, poller->is_awaited ? timeout_ms : 0, row->until_ns);

    if (status == GANTRY_OK && !poller->is_awaited)
        status = gantry_fail(GANTRY_ERR_TIMEOUT, "the driver has answered only after the timeout");
    if (status == GANTRY_OK && dev_same_fields(&poller->selection, selection)) {
        take_result(poller, row);
    } else if (status == GANTRY_ERR_TIMEOUT) {
        gantry_dev_item_free(row->item);
        *row = (struct row){ .status = status };
        snprintf(row->problem, sizeof(row->problem), "%s", gantry_last_error());
        poller->is_awaited = false;
    }
}

static void credit_xids(struct dev_poller *poller)
{
    pthread_mutex_lock(&poller->lock);
    if (poller->record)
        gantry_dev_xid_move(&poller->record->xids, &poller->xids);
    pthread_mutex_unlock(&poller->lock);
}

/* A poller that is still being read may not have come to the UUID yet, so its index has to do. */
static void claim_record(struct dev_registry *registry, struct dev_poller *poller, bool needs_uuid,
                         struct row *row)
{
    pthread_mutex_lock(&poller->lock);
    const gantry_item *identity = row->item                             ? row->item
                                  : row->status == GANTRY_ERR_NOT_READY ? NULL
                                                                        : poller->identity;

    if (!row->record &&
        (!needs_uuid || gantry_item_status(identity, GANTRY_FIELD_UUID) == GANTRY_OK))
        row->record = gantry_dev_registry_claim(registry, poller->index, identity);
    pthread_mutex_unlock(&poller->lock);
    /* A GPU that was lost and answers again has been reset, or its driver has been loaded anew. */
    if (row->record && row->record->status == GANTRY_ERR_DEVICE_LOST && row->status == GANTRY_OK) {
        gantry_dev_xid_clear(&row->record->xids);
        row->record->status = GANTRY_OK;
    }
    poller->record = row->record;
    credit_xids(poller);
}

static void remember(const struct row *row, const struct dev_selection *selection)
{
    struct dev_record *record = row->record;

    record->status = row->status;
    memcpy(record->problem, row->problem, sizeof(record->problem));
    gantry_dev_item_free(record->reading);
    record->reading = selection->longest_wait_ms ? gantry_dev_item_clone(row->item) : NULL;
    record->selection = *selection;
    if (row->status == GANTRY_OK)
        record->answered_ns = row->answered_ns;
}

/* The row stays not ready if there is nothing to recall. */
static void recall(struct row *row, const struct dev_selection *selection)
{
    const struct dev_record *record = row->record;

    if (dev_same_fields(&record->selection, selection))
        row->item = gantry_dev_item_clone(record->reading);
    if (row->item || record->status != GANTRY_OK) {
        row->status = record->status;
        memcpy(row->problem, record->problem, sizeof(row->problem));
    }
}

/* The row of a GPU that did not answer: the reason in every field, and its last identity. */
static gantry_item *make_absent(const struct row *row, const struct dev_selection *selection)
{
    gantry_item *item = gantry_dev_item_new(GANTRY_ITEM_GPU);

    for (gantry_field field = 0; field < DEV_FIELD_COUNT; field++) {
        if (item && dev_selects(selection, GANTRY_ITEM_GPU, field))
            gantry_dev_set_status(item, field, row->status);
    }
    return item;
}

static gantry_gpu_state state_of(gantry_status status)
{
    switch (status) {
    case GANTRY_OK:
        return GANTRY_GPU_OK;
    case GANTRY_ERR_TIMEOUT:
        return GANTRY_GPU_HUNG;
    case GANTRY_ERR_PERMISSION:
        return GANTRY_GPU_DENIED;
    default:
        return GANTRY_GPU_LOST;
    }
}

/* Takes the row's item. */
static void add_row(gantry_item *host, struct row *row, const struct dev_selection *selection)
{
    struct dev_record *record = row->record;
    struct dev_reader reader = { .needed = selection->fields[GANTRY_ITEM_GPU] };
    uint64_t now_ns = gantry_now_ns();

    if (!record || row->status == GANTRY_ERR_NO_MEMORY) {
        gantry_dev_item_free(row->item);
        gantry_dev_adopt(host, GANTRY_FIELD_GPUS, NULL);
        return;
    }
    if (row->status == GANTRY_ERR_NOT_READY)
        recall(row, selection);
    else
        remember(row, selection);
    reader.item = gantry_dev_adopt(host, GANTRY_FIELD_GPUS,
                                   row->item ? row->item : make_absent(row, selection));
    if (!reader.item)
        return;
    gantry_dev_copy_field(reader.item, record->identity, GANTRY_FIELD_INDEX);
    gantry_dev_copy_known(reader.item, record->identity, DEV_IDENTITY);
    if (row->status != GANTRY_ERR_NOT_READY) {
        gantry_dev_set_int(reader.item, GANTRY_FIELD_STATE, state_of(row->status));
        gantry_dev_set_text(reader.item, GANTRY_FIELD_PROBLEM, row->problem);
    }
    uint64_t age_ms = (now_ns - record->answered_ns) / GANTRY_NS_PER_MS;

    if (record->answered_ns)
        gantry_dev_set_real(reader.item, GANTRY_FIELD_SAMPLE_AGE_SECONDS, (double)age_ms / 1000);
    if (row->status == GANTRY_ERR_DEVICE_LOST)
        record->xids.status = GANTRY_OK; /* its queue went with it, and its count stays */
    gantry_dev_xid_report(&record->xids, &reader);
}

static void add_listed(struct dev_driver *driver, const struct dev_selection *selection,
                       uint64_t timeout_ms, gantry_item *host)
{
    size_t count = driver->gpu_count;
    struct row *rows = calloc(count + 1, sizeof(*rows));

    if (!rows) {
        gantry_dev_set_status(host, GANTRY_FIELD_GPUS, GANTRY_ERR_NO_MEMORY);
        return;
    }
    for (size_t i = 0; i < count; i++)
        start_row(driver->pollers[i], selection, timeout_ms, &rows[i]);
    for (size_t i = 0; i < count; i++)
        finish_row(driver->pollers[i], selection, timeout_ms, &rows[i]);
    for (size_t i = 0; i < count; i++)
        claim_record(&driver->registry, driver->pollers[i], true, &rows[i]);
    for (size_t i = 0; i < count; i++)
        claim_record(&driver->registry, driver->pollers[i], false, &rows[i]);
    for (size_t i = 0; i < count; i++)
        add_row(host, &rows[i], selection);
    free(rows);
}

static void add_unlisted(struct dev_registry *registry, const struct dev_selection *selection,
                         struct row *reason, gantry_item *host)
{
    for (reason->record = registry->first; reason->record; reason->record = reason->record->next) {
        if (!reason->record->is_claimed)
            add_row(host, reason, selection);
    }
}

/* `facts` is NULL if the driver did not answer, and `status` then says why. */
static gantry_item *make_host(const struct dev_selection *selection, const gantry_item *facts,
                              gantry_status status)
{
    gantry_item *host = gantry_dev_item_new(GANTRY_ITEM_HOST);
    char name[HOST_NAME_MAX + 1] = "";

    if (!host)
        return NULL;
    gethostname(name, HOST_NAME_MAX);
    gantry_dev_set_text(host, GANTRY_FIELD_HOSTNAME, name);
    gantry_dev_set_int(host, GANTRY_FIELD_RECORDING, false);
    gantry_dev_set_status(host, GANTRY_FIELD_GPUS, GANTRY_OK);
    for (gantry_field field = 0; field < DEV_FIELD_COUNT; field++) {
        if (!dev_is(field, DEV_DRIVER) || !dev_selects(selection, GANTRY_ITEM_HOST, field))
            continue;
        if (facts)
            gantry_dev_copy_field(host, facts, field);
        else
            gantry_dev_set_status(host, field, status);
    }
    return host;
}

/* A GPU whose first reading is not ready counts as answering. */
static bool any_gpu_answered(const gantry_item *host)
{
    for (size_t i = 0; i < gantry_item_count(host, GANTRY_FIELD_GPUS); i++) {
        if (gantry_dev_int_or(gantry_item_at(host, GANTRY_FIELD_GPUS, i), GANTRY_FIELD_STATE,
                              GANTRY_GPU_OK) == GANTRY_GPU_OK)
            return true;
    }
    return false;
}

gantry_status gantry_dev_poll(struct dev_driver *driver, const struct dev_selection *selection,
                              uint64_t timeout_ms, gantry_snapshot **out)
{
    GANTRY_CHECK(gantry_dev_host_poller_begin(&driver->host_poller, selection));
    gantry_status status = gantry_dev_enumerate(driver, selection, timeout_ms);
    struct row unlisted = { .status =
                                status == GANTRY_ERR_TIMEOUT ? status : GANTRY_ERR_DEVICE_LOST };

    if (status == GANTRY_ERR_NO_MEMORY)
        return status;
    if (status != GANTRY_OK && !driver->registry.first) {
        gantry_dev_driver_report(driver, false);
        return status;
    }
    snprintf(unlisted.problem, sizeof(unlisted.problem), "%s",
             status == GANTRY_OK ? "the driver no longer lists it" : gantry_last_error());
    gantry_item *host = make_host(selection, status == GANTRY_OK ? driver->facts : NULL, status);

    if (!host)
        return gantry_fail_memory("a snapshot");
    /* Discard the results of GPUs that have gone: they would be stale on return. */
    for (size_t i = status == GANTRY_OK ? driver->gpu_count : 0; i < driver->poller_count; i++)
        gantry_dev_poller_settle(driver->pollers[i], 0);
    /* Credit the Xids that a restart drained, before the GPUs get new indexes. */
    for (size_t i = 0; i < driver->poller_count; i++)
        credit_xids(driver->pollers[i]);
    gantry_dev_registry_begin(&driver->registry);
    if (status == GANTRY_OK)
        add_listed(driver, selection, timeout_ms, host);
    add_unlisted(&driver->registry, selection, &unlisted, host);
    gantry_dev_host_poller_finish(&driver->host_poller, selection, timeout_ms, host);
    /* The moment from which the GPUs' ages count. */
    gantry_dev_set_real(host, GANTRY_FIELD_TIME_SECONDS, gantry_unix_seconds());
    if (gantry_item_status(host, GANTRY_FIELD_GPUS) != GANTRY_OK)
        return gantry_dev_snapshot_wrap(host, out);
    if (status == GANTRY_OK && dev_selects(selection, GANTRY_ITEM_GPU, GANTRY_FIELD_PEERS))
        gantry_dev_poll_peers(driver->pollers, driver->gpu_count, host, selection, timeout_ms);
    gantry_dev_driver_report(driver, any_gpu_answered(host));
    return gantry_dev_snapshot_wrap(host, out);
}

gantry_status gantry_dev_poll_kernel(struct dev_driver *driver,
                                     const struct dev_selection *selection, uint64_t timeout_ms,
                                     gantry_snapshot **out)
{
    GANTRY_CHECK(gantry_dev_host_poller_begin(&driver->host_poller, selection));
    gantry_item *host = make_host(selection, NULL, DEV_NOT_ASKED);

    if (host) {
        gantry_dev_host_poller_finish(&driver->host_poller, selection, timeout_ms, host);
        gantry_dev_set_real(host, GANTRY_FIELD_TIME_SECONDS, gantry_unix_seconds());
    }
    return gantry_dev_snapshot_wrap(host, out);
}
