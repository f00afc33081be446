/* Tensor shapes laid out as TensorRT's, and arithmetic on them that cannot overflow unnoticed. */
#ifndef GANTRY_DIMS_H
#define GANTRY_DIMS_H

#include <gantry/status.h>

GANTRY_BEGIN_DECLS

#define GANTRY_MAX_DIMS 8

/* nvinfer1::Dims from TensorRT 10 on. */
typedef struct {
    int32_t count;
    int64_t extents[GANTRY_MAX_DIMS];
} gantry_dims;

/* nvinfer1::Dims in TensorRT 8 and 9. */
typedef struct {
    int32_t count;
    int32_t extents[GANTRY_MAX_DIMS];
} gantry_dims32;

/* GANTRY_ERR_OVERFLOW unless the extent fits. The -1 of a dynamic extent does. */
GANTRY_API gantry_status gantry_dim_narrow(int64_t extent, int32_t *out);

/* These check the count, and zero the extents past it. */
GANTRY_API gantry_status gantry_dims_narrow(const gantry_dims *dims, gantry_dims32 *out);
GANTRY_API gantry_status gantry_dims_widen(const gantry_dims32 *dims, gantry_dims *out);

/* The number of elements: 1 for a scalar. A negative extent is an invalid argument. */
GANTRY_API gantry_status gantry_dims_volume(const gantry_dims *dims, int64_t *out);

/* The same, over the axes from `first` up to but not including `end`. */
GANTRY_API gantry_status gantry_dims_volume_between(const gantry_dims *dims, int32_t first,
                                                    int32_t end, int64_t *out);

GANTRY_END_DECLS

#endif
