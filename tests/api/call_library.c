/* call_library CHECKPOINT CALLS: runs a model on complex images of two sizes and several batch sizes, in turn. */
#include "api/cvtrain.h"

#include <stdlib.h>

enum { MOST_SAMPLES = 5, LARGER_SIDE = 12 };

int main(int argc, char **argv)
{
    static float values[MOST_SAMPLES * LARGER_SIDE * LARGER_SIDE * 2];
    for (size_t i = 0; i < sizeof values / sizeof values[0]; i++)
        values[i] = (float)(i % 7);

    cvtrain_model *model = argc == 3 ? cvtrain_load(argv[1], 2) : NULL;
    if (!model)
        return 1;

    int status = 0;
    for (long call = 0; status == 0 && call < strtol(argv[2], NULL, 10); call++) {
        cvtrain_array input = {values, 1, 4, {1 + call % MOST_SAMPLES, 1, LARGER_SIDE - call % 2 * 4, 8}};
        cvtrain_array output;
        status = cvtrain_run(model, &input, 1, &output);
    }

    cvtrain_free(model);
    return status;
}
