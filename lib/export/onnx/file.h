/* An ONNX model as a file, which is one message of Protocol Buffers. */
#ifndef CV_EXPORT_ONNX_FILE_H
#define CV_EXPORT_ONNX_FILE_H

#include "export/onnx/model.h"
#include "formats/safetensors.h"

/* Refuses a model of so many bytes, if a message cannot hold it. */
bool cv_onnx_check_size(size_t bytes, cv_error *err);

/* Writes what the outputs need. The file appears only when it is whole. */
bool cv_onnx_write(cv_onnx_model *m, const cv_metadata *metadata, int metadata_count, const char *path);

#endif
