/* A tensor-parallel operator, with the life cycle of a TensorRT plugin: y = x A B. Each rank holds
 * some columns of A and the matching rows of B, and an all-reduce adds up their products. All
 * matrices are row-major floats in GPU memory. */
#ifndef TENSOR_PARALLEL_PROJECTION_H
#define TENSOR_PARALLEL_PROJECTION_H

#include <gantry/handles.h>
#include <gantry/op.h>

struct projection;

/* Fields: hidden_size; inner_size, this rank's share of it; and group, the ranks that share. */
gantry_status projection_create(const gantry_plugin_fields *fields, struct projection **out);
void projection_destroy(struct projection *projection);

/* Collective over the group, so it belongs with the rest of the start-up, not in enqueue. */
gantry_status projection_attach(struct projection *projection, const void *execution_context);

gantry_status projection_workspace_size(const struct projection *projection, int64_t tokens,
                                        size_t *out);

struct projection_tensors {
    int64_t tokens;
    const float *x; /* tokens by hidden_size */
    const float *a; /* hidden_size by inner_size */
    const float *b; /* inner_size by hidden_size */
    float *y;       /* tokens by hidden_size */
};

gantry_status projection_enqueue(const struct projection *projection,
                                 const struct projection_tensors *tensors, void *workspace,
                                 size_t workspace_bytes, struct CUstream_st *stream);

#endif
