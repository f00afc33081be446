/* Which CUDA context is this, and does that one still exist? A reset keeps a context's address and
 * changes its id, and any use of a destroyed context's address is undefined. So the driver is only
 * ever asked about the current context, or about a primary one just retained. */
#ifndef GANTRY_HANDLE_CONTEXT_H
#define GANTRY_HANDLE_CONTEXT_H

#include "vendor/cuda.h"

struct gantry_context_name {
    unsigned long long id;
    gantry_cu_context address; /* for comparing only */
    int device;
};

/* Names the current context. With none, or with a primary one that was reset, it first makes a live
 * primary context current. */
gantry_status gantry_context_name_current(const struct gantry_cuda *cuda,
                                          struct gantry_context_name *out);

enum gantry_visit {
    GANTRY_VISIT_CURRENT,
    GANTRY_VISIT_PUSHED,
    GANTRY_VISIT_DEAD,
    GANTRY_VISIT_UNREACHABLE, /* it may or may not exist */
};

/* Makes the context current if that is safe. Pass the result to gantry_context_leave(). */
enum gantry_visit gantry_context_visit(const struct gantry_cuda *cuda,
                                       const struct gantry_context_name *name);
void gantry_context_leave(const struct gantry_cuda *cuda, const struct gantry_context_name *name,
                          enum gantry_visit visit);

/* Refuses a stream of another device. Not for a stream that is capturing. */
gantry_status gantry_context_check_stream(const struct gantry_cuda *cuda,
                                          const struct gantry_context_name *name,
                                          gantry_cu_stream stream);

/* Between these two, the thread's allocations and queries do not ruin a capture on another stream.
 * The first gives what to pass to the second. */
int gantry_capture_relax(const struct gantry_cuda *cuda);
void gantry_capture_restore(const struct gantry_cuda *cuda, int mode);

/* Also true for the legacy stream while a stream that it would wait for is capturing. */
gantry_status gantry_stream_is_capturing(const struct gantry_cuda *cuda, gantry_cu_stream stream,
                                         bool *out);

#endif
