/* The products of ops/matmul/products.h, in the terms of product.h. */
#include "ops/matmul/cuda/matmul.h"
#include "ops/list.h"
#include "ops/matmul/cuda/multiply.h"
#include "ops/matmul/cuda/tiling.h"
#include "ops/matmul/products.h"

static cv_cuda_product between_inputs(const cv_cuda_call *call)
{
    const cv_cuda_operands *operands = &call->operands;
    return (cv_cuda_product){
        .left = operands->in[0],
        .right = operands->in[1],
        .result = operands->out[0],
        .image_size = {1, 1, 1},
    };
}

/* A batch is a matrix. */
static cv_cuda_product matmul_product(const cv_cuda_call *call)
{
    const cv_gemm *op = call->call->attributes;
    const int64_t left_matrix = call->operands.in_is_shared ? 0 : op->m * op->k;

    cv_cuda_product p = between_inputs(call);
    p.batches = cv_plain_index(op->count, true, left_matrix, op->k * op->n, op->m * op->n);
    p.rows = cv_plain_index(op->m, false, op->transpose_a ? 1 : op->k, 0, op->n);
    p.columns = cv_plain_index(op->n, false, 0, 1, 1);
    p.terms = cv_plain_index(op->k, false, op->transpose_a ? op->m : 1, op->n, 0);

    p.form = call->operands.parts == 2 ? CV_FOUR_CHAINS : CV_ONE_CHAIN;
    p.chunking = (cv_chunking){.terms = op->k, .size = CV_MATMUL_CHUNK};
    p.conjugates_left = op->transpose_a;
    p.joins_each_chunk = true;
    return p;
}

/* A batch is a mode. The samples are rows, or in the weight's gradient terms, and only then is the left transposed. */
static cv_cuda_product mix_product(const cv_cuda_call *call)
{
    const cv_gemm *op = call->call->attributes;
    const bool sums_samples = call->operands.out_is_partial;
    const int64_t modes = op->count;

    cv_cuda_product p = between_inputs(call);
    p.batches = cv_plain_index(modes, false, 1, 1, 1);
    p.rows = cv_plain_index(op->m, !sums_samples, (op->transpose_a ? 1 : op->k) * modes, 0, op->n * modes);
    p.columns = cv_plain_index(op->n, false, 0, (op->transpose_b ? op->k : 1) * modes, modes);
    p.terms = cv_plain_index(op->k, sums_samples, (op->transpose_a ? op->m : 1) * modes,
                             (op->transpose_b ? 1 : op->n) * modes, 0);

    p.form = CV_TWO_CHAINS;
    p.chunking = (cv_chunking){.terms = 1, .size = CV_MOST_NUMBERS};
    p.conjugates_left = op->conjugate_a;
    p.conjugates_right = op->conjugate_b;
    return p;
}

static cv_cuda_product product_of(const cv_cuda_call *call)
{
    return call->call->op->primitive == CV_OP_MIX ? mix_product(call) : matmul_product(call);
}

static bool plan(cv_cuda_call *call, cv_error *err)
{
    const cv_cuda_product product = product_of(call);
    cv_cuda_plan_product(call, &product);
    return true;
}

static void launch(const cv_cuda_call *call)
{
    const cv_cuda_product product = product_of(call);
    cv_cuda_multiply(call, &product, call->call->op->name);
}

const cv_cuda_launcher cv_own_matmul_launcher = {.plan = plan, .launch = launch};
