#include "ops/matmul/cuda/product.h"

cv_product_index cv_plain_index(int64_t count, bool is_for_each_row, int64_t left, int64_t right, int64_t result)
{
    const cv_digit none = {.size = cv_divisor_of(1)};
    return (cv_product_index){
        .count = (int)count,
        .is_for_each_row = is_for_each_row,
        .inner = none,
        .axes = {none, none, none},
        .outer = {.left = (int)left, .right = (int)right, .result = (int)result},
    };
}
