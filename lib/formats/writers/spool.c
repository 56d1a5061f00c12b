#include "formats/writers/spool.h"

#include "base/memory.h"
#include "base/os/file.h"

#include <stdlib.h>

enum { PIECE_FLOATS = 1 << 18 };

typedef struct {
    cv_writer base;
    cv_writer_opener *open;
    const cv_output *file;
    cv_array_plan plan; /* with the items so far as its length */
    cv_output waiting;  /* which is never put in place */
} spool;

static bool add(cv_writer *self, const float *items, int64_t count, cv_error *err)
{
    spool *s = (spool *)self;
    s->plan.outer.dim[0] += count;
    return cv_output_write(&s->waiting, items, count * cv_plan_item_floats(&s->plan) * sizeof(float), err);
}

static bool copy_items(const spool *s, cv_writer *writer, cv_error *err)
{
    int64_t items = s->plan.outer.dim[0];
    int64_t item_bytes = cv_plan_item_floats(&s->plan) * (int64_t)sizeof(float);
    int64_t items_per_piece = cv_ceil_div(PIECE_FLOATS, cv_plan_item_floats(&s->plan));
    float *piece = cv_alloc(items_per_piece, item_bytes, err);

    bool ok = piece != NULL;
    for (int64_t done = 0; ok && done < items; done += items_per_piece) {
        int64_t count = cv_min(items_per_piece, items - done);
        if (cv_fd_read_at(s->waiting.fd, piece, count * item_bytes, done * item_bytes))
            ok = writer->add(writer, piece, count, err);
        else
            ok = cv_output_fail(&s->waiting, err);
    }

    free(piece);
    return ok;
}

static bool close_spool(cv_writer *self, bool is_whole, cv_error *err)
{
    spool *s = (spool *)self;
    cv_writer *writer = is_whole ? s->open(s->file, &s->plan, err) : NULL;
    bool is_finished = writer && writer->close(writer, copy_items(s, writer, err), err);

    cv_output_close(&s->waiting, false, err);
    free(s);
    return is_finished;
}

cv_writer *cv_spool_open(cv_writer_opener *open, const cv_output *file, const cv_array_plan *plan, cv_error *err)
{
    spool *s = cv_alloc(1, sizeof *s, err);
    if (!s)
        return NULL;
    *s = (spool){.base = {.add = add, .close = close_spool}, .open = open, .file = file, .plan = *plan};
    s->plan.outer.dim[0] = 0;

    if (!cv_output_create(&s->waiting, file->path, err)) {
        close_spool(&s->base, false, err);
        return NULL;
    }
    return &s->base;
}
