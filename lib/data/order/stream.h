/* One slice's stream of files under by_file, through its shuffle buffer. The docs call it a lane. */
#ifndef CV_DATA_ORDER_STREAM_H
#define CV_DATA_ORDER_STREAM_H

#include "data/order/order.h"

typedef struct cv_stream cv_stream;

/* Borrows the order. */
cv_stream *cv_stream_create(const cv_order *order, int slice, cv_error *err);
void cv_stream_free(cv_stream *stream);

/* The most samples that its shuffle buffer may hold. */
int64_t cv_stream_capacity(const cv_stream *stream);

/* Goes to the start of a batch in the order's epoch. */
bool cv_stream_seek(cv_stream *stream, int64_t batch, cv_error *err);

/* Gives the next sample's number and values. The order says how many there are. */
bool cv_stream_next(cv_stream *stream, int64_t *sample, float *const places[CV_MAX_SOURCES], cv_error *err);

#endif
