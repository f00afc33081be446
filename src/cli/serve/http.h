#ifndef GANTRY_CLI_SERVE_HTTP_H
#define GANTRY_CLI_SERVE_HTTP_H

#include <stdbool.h>

/* Takes `listener`, and answers on this thread until `stop_fd` is readable. Says why it fails. */
bool serve_http(int listener, int stop_fd);

#endif
