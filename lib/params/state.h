/* Training state by name. Whatever must outlast an interruption lists its arrays here, once, and the same list serves
 * to save them and to restore them. */
#ifndef CV_PARAMS_STATE_H
#define CV_PARAMS_STATE_H

#include "formats/formats.h"
#include "params/store.h"

typedef struct {
    const char *name;
    const char *dtype; /* as safetensors spells it */
    cv_shape shape;
    size_t bytes;
    void *data;
    bool is_on_device;
} cv_state_entry;

/* Start with `backend` and `err`, and zeros for the rest. As with a graph, the first error is kept for the end. */
typedef struct {
    cv_backend *backend;
    cv_error *err;
    bool has_failed;
    cv_state_entry *entries;
    int count;
    cv_arena arena;
} cv_state;

void cv_state_close(cv_state *state);

/* "F32" or "C64" */
const char *cv_stored_dtype(cv_dtype dtype);

/* Each takes the name as printf would. These four are in the host's memory. */
void cv_state_add_int(cv_state *state, int64_t *value, const char *name, ...) CV_PRINTF(3);
void cv_state_add_real(cv_state *state, double *value, const char *name, ...) CV_PRINTF(3);
void cv_state_add_doubles(cv_state *state, double *values, int64_t count, const char *name, ...) CV_PRINTF(4);
void cv_state_add_floats(cv_state *state, float *values, cv_shape shape, const char *name, ...) CV_PRINTF(4);
/* A tensor's part of a buffer on the device that is laid out as the store's are. */
void cv_state_add_tensor(cv_state *state, float *buffer, const cv_tensor *tensor, const char *name, ...) CV_PRINTF(4);

/* Gives `contents` the entries as its tensors, with copies of those on the device. They last as long as the state. */
bool cv_state_save(cv_state *state, cv_safetensors *contents);
/* Fills every entry from the tensor of its name. */
bool cv_state_restore(const cv_state *state, const cv_safetensors *file);

#endif
