#include <gantry/dims.h>

#include "base/status.h"

#include <inttypes.h>

static gantry_status check_count(int32_t count)
{
    if (count < 0 || count > GANTRY_MAX_DIMS)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "a shape has 0 to %d axes, not %d",
                           GANTRY_MAX_DIMS, count);
    return GANTRY_OK;
}

gantry_status gantry_dim_narrow(int64_t extent, int32_t *out)
{
    GANTRY_CHECK_GIVEN(out);
    if (extent < INT32_MIN || extent > INT32_MAX)
        return gantry_fail(GANTRY_ERR_OVERFLOW, "the extent %" PRId64 " does not fit in an int32",
                           extent);
    *out = (int32_t)extent;
    return GANTRY_OK;
}

gantry_status gantry_dims_narrow(const gantry_dims *dims, gantry_dims32 *out)
{
    GANTRY_CHECK_GIVEN(dims);
    GANTRY_CHECK_GIVEN(out);
    GANTRY_CHECK(check_count(dims->count));
    gantry_dims32 narrow = { dims->count };

    for (int32_t axis = 0; axis < dims->count; axis++) {
        if (gantry_dim_narrow(dims->extents[axis], &narrow.extents[axis]) != GANTRY_OK)
            return gantry_fail(GANTRY_ERR_OVERFLOW, "axis %d: %s", axis, gantry_last_error());
    }
    *out = narrow;
    return GANTRY_OK;
}

gantry_status gantry_dims_widen(const gantry_dims32 *dims, gantry_dims *out)
{
    GANTRY_CHECK_GIVEN(dims);
    GANTRY_CHECK_GIVEN(out);
    GANTRY_CHECK(check_count(dims->count));
    gantry_dims wide = { dims->count };

    for (int32_t axis = 0; axis < dims->count; axis++)
        wide.extents[axis] = dims->extents[axis];
    *out = wide;
    return GANTRY_OK;
}

gantry_status gantry_dims_volume(const gantry_dims *dims, int64_t *out)
{
    GANTRY_CHECK_GIVEN(dims);
    return gantry_dims_volume_between(dims, 0, dims->count, out);
}

gantry_status gantry_dims_volume_between(const gantry_dims *dims, int32_t first, int32_t end,
                                         int64_t *out)
{
    bool overflowed = false, empty = false;
    int64_t volume = 1;

    GANTRY_CHECK_GIVEN(dims);
    GANTRY_CHECK_GIVEN(out);
    GANTRY_CHECK(check_count(dims->count));
    if (first < 0 || first > end || end > dims->count)
        return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT, "no axes from %d to %d: the shape has %d",
                           first, end, dims->count);
    for (int32_t axis = first; axis < end; axis++) {
        int64_t extent = dims->extents[axis];

        if (extent < 0)
            return gantry_fail(GANTRY_ERR_INVALID_ARGUMENT,
                               "axis %d has the extent %" PRId64 ": the volume is not known yet",
                               axis, extent);
        empty |= extent == 0;
        overflowed |= __builtin_mul_overflow(volume, extent, &volume);
    }
    if (overflowed && !empty)
        return gantry_fail(GANTRY_ERR_OVERFLOW, "the shape's volume does not fit in an int64");
    *out = volume;
    return GANTRY_OK;
}
