#include "predict/output/class_map.h"

#include "base/log.h"
#include "formats/picture.h"
#include "run/setup/splits.h"

#include <stdlib.h>

typedef struct {
    cv_writer base;
    const cv_output *file;
    cv_scoring scoring;
    int64_t height, width;
    int64_t filled;
    unsigned char classes[];
} class_map;

static bool add_pixels(cv_writer *self, const float *items, int64_t count, cv_error *err)
{
    class_map *map = (class_map *)self;
    for (int64_t i = 0; i < count; i++)
        map->classes[map->filled++] = (unsigned char)cv_scoring_best(map->scoring, items + i * map->scoring.count);
    return true;
}

static bool write_png(const class_map *map, cv_error *err)
{
    size_t size = 0;
    void *png = cv_png_encode(map->classes, map->height, map->width, (int)cv_scoring_classes(map->scoring), &size, err);
    if (!png)
        return false;

    bool ok = cv_output_write(map->file, png, size, err);
    free(png);
    return ok;
}

static bool close_map(cv_writer *self, bool is_whole, cv_error *err)
{
    bool is_finished = is_whole && write_png((class_map *)self, err);
    free(self);
    return is_finished;
}

cv_writer *cv_class_map_open(const cv_output *file, const cv_array_plan *plan, cv_scoring scoring, cv_error *err)
{
    class_map *map = cv_alloc(1, sizeof *map + cv_shape_count(plan->outer), err);
    if (!map)
        return NULL;

    map->base = (cv_writer){.add = add_pixels, .close = close_map};
    map->file = file;
    map->scoring = scoring;
    map->height = plan->outer.dim[0];
    map->width = plan->outer.dim[1];
    return &map->base;
}

void cv_class_map_log_legend(const cv_experiment *e, cv_scoring scoring)
{
    json_t *names = cv_experiment_class_names(e, cv_scoring_classes(scoring));
    for (size_t k = 0; k < json_array_size(names); k++) {
        unsigned char rgb[3];
        cv_class_colour((int64_t)k, rgb);
        cv_log("#%02x%02x%02x  class %s", rgb[0], rgb[1], rgb[2], json_string_value(json_array_get(names, k)));
    }
    json_decref(names);
}
