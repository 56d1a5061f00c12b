#include "ops/registry.h"
#include "ir/print.h"

#include <assert.h>

#define DECLARE(number, definition, ...) extern const cv_op_def definition;
#define ROW(number, definition, ...) [number] = &(definition),

CV_PRIMITIVES(DECLARE)

const cv_op_def *const cv_primitives[CV_OP_COUNT] = {CV_PRIMITIVES(ROW)};

static int duties_of(const cv_op_def *op)
{
    if (!op || op->fuse)
        return 0;
    return (int)cv_max(op->function_count, 1);
}

static int duties_before(int primitive)
{
    int count = 0;
    for (int earlier = 0; earlier < primitive; earlier++)
        count += duties_of(cv_primitives[earlier]);
    return count;
}

int cv_duty_count(void)
{
    return duties_before(CV_OP_COUNT);
}

int cv_duty_of(const cv_op_def *op, const void *attributes)
{
    assert(op->primitive != CV_OP_NONE && !op->fuse);
    return duties_before(op->primitive) + cv_op_function(op, attributes);
}

cv_short_text cv_duty_name(int duty)
{
    assert(duty >= 0 && duty < cv_duty_count());

    int primitive = 0;
    while (duty >= duties_of(cv_primitives[primitive])) {
        duty -= duties_of(cv_primitives[primitive]);
        primitive++;
    }
    return cv_op_name(cv_primitives[primitive], duty);
}
