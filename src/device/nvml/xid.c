#include "device/nvml/xid.h"

#include "device/snapshot/xid_codes.h"
#include "util/clock.h"

#define MAX_EVENTS_A_POLL 65536 /* the rest wait for the next */

static const gantry_field fields[] = { GANTRY_FIELD_XID_COUNT, GANTRY_FIELD_XID_LAST,
                                       GANTRY_FIELD_XIDS };

static void count_code(struct dev_xid_tally *tally, struct dev_xid_count seen)
{
    size_t at = 0;

    while (at < tally->code_count && tally->codes[at].code != seen.code)
        at++;
    if (at == DEV_MAX_XID_CODES)
        return;
    if (at == tally->code_count)
        tally->code_count++;
    else
        seen.count += tally->codes[at].count;
    tally->codes[at] = seen;
}

void gantry_dev_xid_move(struct dev_xid_tally *to, struct dev_xid_tally *from)
{
    for (size_t i = 0; i < from->code_count; i++)
        count_code(to, from->codes[i]);
    if (from->total > 0)
        to->last = from->last;
    to->total += from->total;
    to->status = from->is_watched ? from->status : to->status;
    to->is_watched |= from->is_watched;
    from->is_watched = false;
    from->total = 0;
    from->code_count = 0;
}

void gantry_dev_xid_clear(struct dev_xid_tally *tally)
{
    for (size_t i = 0; i < tally->code_count; i++)
        tally->codes[i].is_cleared = true;
}

void gantry_dev_xid_report(const struct dev_xid_tally *tally, struct dev_reader *reader)
{
    if (!tally->is_watched)
        return;
    if (tally->status == GANTRY_OK)
        gantry_dev_put_u64(reader, GANTRY_FIELD_XID_COUNT, GANTRY_NVML_SUCCESS,
                           (uint64_t)tally->total);
    else
        gantry_dev_put_status(reader, GANTRY_FIELD_XID_COUNT, tally->status);
    gantry_dev_put_u64(reader, GANTRY_FIELD_XID_LAST,
                       tally->total ? GANTRY_NVML_SUCCESS : GANTRY_NVML_ERROR_NOT_FOUND,
                       (uint64_t)tally->last);
    /* The codes that were read outlast the failure of a later read, which the count shows. */
    gantry_dev_put_status(reader, GANTRY_FIELD_XIDS, tally->code_count ? GANTRY_OK : tally->status);
    for (size_t i = 0; dev_needs(reader, GANTRY_FIELD_XIDS) && i < tally->code_count; i++) {
        gantry_item *item = gantry_dev_append(reader->item, GANTRY_FIELD_XIDS);

        if (!item)
            return;
        gantry_dev_set_int(item, GANTRY_FIELD_XID, tally->codes[i].code);
        gantry_dev_set_int(item, GANTRY_FIELD_XID_COUNT, tally->codes[i].count);
        gantry_dev_set_real(item, GANTRY_FIELD_XID_TIME_SECONDS, tally->codes[i].seconds);
        gantry_dev_set_int(item, GANTRY_FIELD_XID_ACTION,
                           gantry_dev_classify_xid(tally->codes[i].code, false).action);
        gantry_dev_set_int(item, GANTRY_FIELD_XID_CLEARED, tally->codes[i].is_cleared);
    }
}

/* A set for each GPU, so that one that is lost spoils no other's. */
static int start_watching(struct dev_xid_watch *watch, struct dev_reader *reader)
{
    const struct gantry_nvml *nvml = reader->caller->nvml;
    gantry_nvml_event_set events = NULL;

    if (!nvml->nvmlEventSetWait_v2 && !nvml->nvmlEventSetWait)
        return GANTRY_NVML_ERROR_FUNCTION_NOT_FOUND;
    int code = DEV_CALL(reader->caller, nvmlEventSetCreate, &events);

    if (code != GANTRY_NVML_SUCCESS)
        return code;
    watch->events = events;
    code = DEV_ASK(reader, nvmlDeviceRegisterEvents, GANTRY_NVML_EVENT_XID, events);
    if (code != GANTRY_NVML_SUCCESS)
        gantry_dev_xid_release(watch, reader->caller);
    return code;
}

void gantry_dev_xid_register(struct dev_xid_watch *watch, struct dev_reader *reader)
{
    if (!gantry_dev_needs_any(reader, fields, GANTRY_LENGTH(fields)) || watch->events)
        return;
    if (watch->code != GANTRY_NVML_ERROR_NOT_SUPPORTED)
        watch->code = start_watching(watch, reader);
    for (size_t i = 0; watch->code != GANTRY_NVML_SUCCESS && i < GANTRY_LENGTH(fields); i++)
        gantry_dev_put_status(reader, fields[i], gantry_dev_status_of(watch->code));
}

void gantry_dev_xid_drain(struct dev_xid_watch *watch, const struct dev_caller *caller,
                          struct dev_xid_tally *tally)
{
    struct dev_caller fresh = { caller->nvml, caller->watchdog };

    tally->is_watched |= watch->events != NULL;
    tally->status = GANTRY_OK; /* a released queue's failure says nothing of the next */
    for (int i = 0; watch->events && i < MAX_EVENTS_A_POLL; i++) {
        struct gantry_nvml_event event = { 0 };
        int code = DEV_CALL(&fresh, nvmlEventSetWait_v2, watch->events, &event, 0);

        if (code == GANTRY_NVML_ERROR_FUNCTION_NOT_FOUND)
            code = DEV_CALL(&fresh, nvmlEventSetWait, watch->events, &event, 0);
        /* A timeout is an empty queue. A lost GPU has a state that says so. */
        tally->status = code == GANTRY_NVML_ERROR_UNKNOWN ? GANTRY_ERR_VENDOR : GANTRY_OK;
        if (code != GANTRY_NVML_SUCCESS)
            return;
        if (event.type != GANTRY_NVML_EVENT_XID)
            continue;
        tally->total++;
        tally->last = (int64_t)(event.data & INT64_MAX);
        count_code(tally, (struct dev_xid_count){ tally->last, 1, gantry_unix_seconds() });
    }
}

void gantry_dev_xid_release(struct dev_xid_watch *watch, const struct dev_caller *caller)
{
    struct dev_caller fresh = { caller->nvml, caller->watchdog };

    if (watch->events)
        DEV_CALL(&fresh, nvmlEventSetFree, watch->events);
    *watch = (struct dev_xid_watch){ 0 };
}
