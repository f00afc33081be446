/* The stores that come with Gantry. Each keeps the contract of gantry/store.h. */
#ifndef GANTRY_COMM_STORE_H
#define GANTRY_COMM_STORE_H

#include "comm/launcher.h"

struct gantry_job_store {
    const char *name;
    gantry_store calls;
    /* Optional, thread-safe, and may nest: every other call but close comes between the two. */
    gantry_status (*enter)(void *user);
    void (*leave)(void *user);
};

/* Makes the directory if it is missing. */
gantry_status gantry_store_open_directory(const char *path, struct gantry_job_store *out);

/* A directory that only this user can enter, the same for every process on the host. */
gantry_status gantry_store_open_local(struct gantry_job_store *out);

gantry_status gantry_store_open_pmix(uint32_t rank, struct gantry_job_store *out);

/* Asks the PMIx server who this process is. */
gantry_status gantry_pmix_identify(struct gantry_identity *out);

#endif
