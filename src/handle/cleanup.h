/* Giving assets back, and the only code that destroys any. */
#ifndef GANTRY_HANDLE_CLEANUP_H
#define GANTRY_HANDLE_CLEANUP_H

#include "handle/holder.h"

/* Ends a scope's holder: its assets are destroyed or pooled. A failure is logged under `name`. */
void gantry_cleanup_holder(struct gantry_holder *holder, bool destroy, const char *name);

#endif
