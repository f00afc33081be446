#include <gantry/workspace.h>

#include "base/status.h"

struct layout {
    size_t bytes;     /* where the last piece ends, counted from a start that is aligned */
    size_t alignment; /* what that start needs: the largest of any piece */
};

static size_t padding(uintptr_t address, size_t alignment)
{
    return -address & (alignment - 1);
}

/* Appends a piece. An empty one takes no room, and asks for no alignment. */
static gantry_status place(struct layout *layout, const gantry_workspace_piece *pieces,
                           size_t index, size_t *offset)
{
    const gantry_workspace_piece *piece = &pieces[index];
    size_t alignment = piece->alignment ? piece->alignment : GANTRY_WORKSPACE_ALIGNMENT, bytes;

    if (alignment & (alignment - 1))
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT,
                           "workspace piece %zu: the alignment %zu is not a power of two", index,
                           alignment);
    if (piece->count == 0 || piece->element_bytes == 0)
        return GANTRY_OK;
    if (__builtin_mul_overflow(piece->count, piece->element_bytes, &bytes) ||
        __builtin_add_overflow(layout->bytes, padding(layout->bytes, alignment), offset) ||
        __builtin_add_overflow(*offset, bytes, &layout->bytes))
        return gantry_fail(GANTRY_ERR_OVERFLOW,
                           "workspace piece %zu, of %zu times %zu bytes, overflows the total",
                           index, piece->count, piece->element_bytes);
    layout->alignment = GANTRY_MAX(layout->alignment, alignment);
    return GANTRY_OK;
}

static gantry_status lay_out(const gantry_workspace_piece *pieces, size_t count, struct layout *out)
{
    size_t offset;

    if (count > 0)
        GANTRY_CHECK_GIVEN(pieces);
    *out = (struct layout){ .alignment = 1 };
    for (size_t i = 0; i < count; i++)
        GANTRY_CHECK(place(out, pieces, i, &offset));
    if (out->bytes > SIZE_MAX - (out->alignment - 1))
        return gantry_fail(GANTRY_ERR_OVERFLOW, "aligning %zu bytes of workspace overflows",
                           out->bytes);
    return GANTRY_OK;
}

gantry_status gantry_workspace_measure(const gantry_workspace_piece *pieces, size_t count,
                                       size_t *out)
{
    struct layout layout;

    GANTRY_CHECK_GIVEN(out);
    GANTRY_CHECK(lay_out(pieces, count, &layout));
    *out = layout.bytes + (layout.alignment - 1);
    return GANTRY_OK;
}

gantry_status gantry_workspace_carve(const gantry_workspace_piece *pieces, size_t count, void *base,
                                     size_t bytes, void **pointers)
{
    struct layout whole, placed = { 0 };

    if (count > 0)
        GANTRY_CHECK_GIVEN(pointers);
    GANTRY_CHECK(lay_out(pieces, count, &whole));
    if (whole.bytes > 0)
        GANTRY_CHECK_GIVEN(base);
    size_t start = padding((uintptr_t)base, whole.alignment), needed = start + whole.bytes;

    if (needed > bytes || needed > UINTPTR_MAX - (uintptr_t)base)
        return gantry_fail(
            GANTRY_ERR_OVERFLOW, "the pieces need %zu bytes of workspace at %p, and there are %zu",
            needed, base, GANTRY_MIN(bytes, (size_t)(UINTPTR_MAX - (uintptr_t)base)));
    for (size_t i = 0; i < count; i++) {
        size_t before = placed.bytes, offset = 0;

        GANTRY_CHECK(place(&placed, pieces, i, &offset));
        pointers[i] = placed.bytes == before ? NULL : (char *)base + start + offset;
    }
    return GANTRY_OK;
}
