/* A checkpoint's model as PyTorch's load_state_dict wants it. */
#ifndef CV_EXPORT_STATE_DICT_H
#define CV_EXPORT_STATE_DICT_H

#include "base/error.h"

/* Writes the model's tensors alone to the safetensors file `path`. */
bool cv_export_state_dict(const char *checkpoint, const char *path, cv_error *err);

#endif
