/* What a window should hold.
 *
 * A data window starts out as a pattern that any rank can compute for any other, so all that no
 * operation covers serves as guard bytes. A signal window starts out as zeros. */
#pragma once

#include "tools/conform/window.h"

/* What that rank's part held at first. */
void conform_window_pattern(const struct conform_window *window, uint32_t rank, size_t offset,
                            size_t bytes, unsigned char *out);

/* Fails the case if a byte past its end has changed. */
void conform_window_verify_guard(const struct conform_window *window);

/* Stores into this rank's part, as its GPU would, and into the model. */
void conform_window_fill(struct conform_window *window, size_t offset, size_t bytes, int value);

uint64_t conform_window_read_word(struct conform_window *window, size_t offset);

struct conform_mismatch {
    size_t offset;
    bool is_final;  /* no operation that is still in flight can mend it */
    char text[320]; /* the window, the offset, and the bytes expected and found */
};

/* Whether the range is as in the model; if not, describes the first byte that differs. */
bool conform_window_matches(struct conform_window *window, size_t offset, size_t bytes,
                            struct conform_mismatch *out);

/* Whether it still holds what it held at first. */
bool conform_window_is_untouched(const struct conform_window *window);

/* Fails the case unless the range matches now. `when` starts the message. */
void conform_window_verify(struct conform_window *window, size_t offset, size_t bytes,
                           const char *when);
