/* Drives the program from outside, as a user does. Paths are relative to the test's folder. */
#ifndef CV_LAB_H
#define CV_LAB_H

#include "support/test.h"

#include <jansson.h>
#include <sys/types.h>

void write_file(const char *path, const char *text);
void write_bytes(const char *path, const void *data, size_t size);
const char *read_file(const char *path, size_t *size);
bool same_file(const char *a, const char *b);

/* `shape` is as Python writes it, and `type` as NumPy does. */
void write_npy(const char *path, const char *type, const char *shape, const void *data, size_t bytes);
#define write_reals(path, shape, ...) \
    write_npy(path, "<f4", shape, (float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}))
#define write_complexes(path, shape, ...) \
    write_npy(path, "<c8", shape, (float complex[]){__VA_ARGS__}, sizeof((float complex[]){__VA_ARGS__}))
/* xN.npy of complex rows with 4 features and yN.npy of labels below 3, for each of the sizes. */
void write_shards(const int *sizes, int count);
/* A safetensors file with one tensor. */
void write_weight(const char *path, const char *name, const char *dtype, cv_shape shape, const void *data);
/* spec.yaml: a small CNN with batch norm on 37 generated samples, in shuffled batches of 16, with Adam. */
void write_classifier(void);

typedef struct {
    int status;
    const char *out, *err;
} outcome;
/* Starts a shell command, in which $CVTRAIN is the program, as the leader of a new process group. */
pid_t start(const char *command);
outcome finish(pid_t pid);
/* Runs a shell command, which must succeed. */
void shell(const char *command);
/* Runs the program with these arguments, and checks its exit status. */
outcome expect(int status, const char *format, ...) CV_PRINTF(2);
#define run(...) expect(0, __VA_ARGS__)
#define refusal(...) expect(2, __VA_ARGS__).err

/* Changes a number in each large copy in the cache, where only its checksum can tell. */
void decay_the_cache(void);
void wait_for_file(const char *path);
void assert_gone_soon(pid_t pid);

/* Element `index` of a tensor in a run's last checkpoint. */
double complex stored(const char *folder, const char *name, int index);
const void *stored_whole(const char *folder, const char *name);
/* A cell of a run's log, with rows counted from 1; NaN if it is empty. */
double logged(const char *folder, int row, const char *column);
int logged_rows(const char *folder);
/* A value of a JSON text, as text, by a path such as "workers.0.pid". */
const char *field(const char *json, const char *path);
const char *summary_field(const char *folder, const char *path);
double number_of(const char *text);
/* Both checkpoints, and the log apart from its times. */
void assert_same_run(const char *a, const char *b);

/* All the numbers of a .npy file, with complex ones as pairs. `shape` must be its shape, as in "(2, 3)". */
const float *read_npy(const char *path, const char *shape);
/* What `convert` makes of a file and its options, as "(2, 2) 1 2 3+1i 4". */
const char *converted(const char *arguments);
/* A figure that `eval` gives for the training split of spec.yaml, with more arguments. */
double evaluated(const char *figure, const char *arguments);

#endif
