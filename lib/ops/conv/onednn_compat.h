/* One way to describe memory and convolutions under oneDNN 2 and 3, whose C interfaces differ. */
#ifndef CV_OPS_CONV_ONEDNN_COMPAT_H
#define CV_OPS_CONV_ONEDNN_COMPAT_H

#include "ops/list.h"

#include <dnnl.h>

#if DNNL_VERSION_MAJOR >= 3
typedef const_dnnl_memory_desc_t cv_layout_ref;
#else
typedef const dnnl_memory_desc_t *cv_layout_ref;
#endif

typedef struct {
    dnnl_memory_desc_t desc;
    cv_layout_ref ref; /* NULL until made */
} cv_layout;

static inline dnnl_status_t cv_layout_make(cv_layout *layout, int rank, const dnnl_dims_t dims, dnnl_format_tag_t tag)
{
#if DNNL_VERSION_MAJOR >= 3
    dnnl_status_t status = dnnl_memory_desc_create_with_tag(&layout->desc, rank, dims, dnnl_f32, tag);
    layout->ref = layout->desc;
#else
    dnnl_status_t status = dnnl_memory_desc_init_by_tag(&layout->desc, rank, dims, dnnl_f32, tag);
    layout->ref = &layout->desc;
#endif
    return status;
}

static inline void cv_layout_drop(cv_layout *layout)
{
#if DNNL_VERSION_MAJOR >= 3
    if (layout->ref)
        dnnl_memory_desc_destroy(layout->desc);
#endif
    layout->ref = NULL;
}

typedef struct {
    cv_layout_ref x, weight, bias, y;
    dnnl_dims_t strides, gaps, before, after;
} cv_conv_problem;

static inline dnnl_status_t cv_conv_describe(dnnl_primitive_desc_t *pd, cv_op_kind kind, const cv_conv_problem *p,
                                             dnnl_engine_t engine, const_dnnl_primitive_attr_t attr,
                                             const_dnnl_primitive_desc_t forward)
{
    const dnnl_alg_kind_t direct = dnnl_convolution_direct;
#if DNNL_VERSION_MAJOR >= 3
    if (kind == CV_OP_CONV)
        return dnnl_convolution_forward_primitive_desc_create(pd, engine, dnnl_forward_training, direct, p->x,
                                                              p->weight, p->bias, p->y, p->strides, p->gaps, p->before,
                                                              p->after, attr);
    if (kind == CV_OP_CONV_INPUT_GRAD)
        return dnnl_convolution_backward_data_primitive_desc_create(
            pd, engine, direct, p->x, p->weight, p->y, p->strides, p->gaps, p->before, p->after, forward, attr);
    return dnnl_convolution_backward_weights_primitive_desc_create(
        pd, engine, direct, p->x, p->weight, NULL, p->y, p->strides, p->gaps, p->before, p->after, forward, attr);
#else
    dnnl_convolution_desc_t desc;
    dnnl_status_t status;
    if (kind == CV_OP_CONV)
        status = dnnl_dilated_convolution_forward_desc_init(&desc, dnnl_forward_training, direct, p->x, p->weight,
                                                            p->bias, p->y, p->strides, p->gaps, p->before, p->after);
    else if (kind == CV_OP_CONV_INPUT_GRAD)
        status = dnnl_dilated_convolution_backward_data_desc_init(&desc, direct, p->x, p->weight, p->y, p->strides,
                                                                  p->gaps, p->before, p->after);
    else
        status = dnnl_dilated_convolution_backward_weights_desc_init(&desc, direct, p->x, p->weight, NULL, p->y,
                                                                     p->strides, p->gaps, p->before, p->after);
    return status == dnnl_success ? dnnl_primitive_desc_create(pd, &desc, attr, engine, forward) : status;
#endif
}

#endif
