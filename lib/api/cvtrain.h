/* libcvtrain runs a checkpoint of cvtrain inside your process, on the CPU, and gives the bits of `cvtrain predict`.
 *
 * It forks nothing, takes no signals, prints nothing, and leaves the locale and the floating-point settings as they
 * were. One thread at a time may use a model; separate models may run on separate threads. */
#ifndef CVTRAIN_H
#define CVTRAIN_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CVTRAIN_VERSION "0.1.0"

#define CVTRAIN_API __attribute__((visibility("default")))

typedef struct cvtrain_model cvtrain_model;

/* Dense and in row-major order. A complex number is two floats, the real part first, and counts as one element. */
typedef struct {
    const float *data;
    int is_complex;
    int rank;          /* the number of axes */
    int64_t shape[17]; /* axis 0 is the batch */
} cvtrain_array;

/* With 0 threads, it takes one for each core. NULL on failure. */
CVTRAIN_API cvtrain_model *cvtrain_load(const char *checkpoint, int threads);

/* Takes an array for each name of cvtrain_input_name, all of one batch size. They may have any shapes that the model's
 * layers allow. A model that reads no input, such as a generator, takes one array, of which only shape[0] counts.
 *
 * Returns 0 on success, 1 if the output is not finite or memory has run out, and 2 for input that the model cannot
 * take. The model is still good after a failure. The output's data belongs to the model, until its next call. A shape
 * that is repeated allocates nothing. */
CVTRAIN_API int cvtrain_run(cvtrain_model *model, const cvtrain_array *inputs, int count, cvtrain_array *output);

/* Why this thread's last failure came about; "" if it has had none. */
CVTRAIN_API const char *cvtrain_error(void);

/* It takes NULL, too. */
CVTRAIN_API void cvtrain_free(cvtrain_model *model);

/* These count from 0, and give NULL after the last. The texts belong to the model. Classes have names only if the
 * labels were texts, or the spec had data.classes. */
CVTRAIN_API const char *cvtrain_input_name(const cvtrain_model *model, int index);
CVTRAIN_API const char *cvtrain_class_name(const cvtrain_model *model, int index);

/* Of the library that is loaded, which may be later than CVTRAIN_VERSION. */
CVTRAIN_API const char *cvtrain_version(void);

#ifdef __cplusplus
}
#endif

#endif
