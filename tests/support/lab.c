#include "support/lab.h"
#include "formats/formats.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void write_bytes(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    ck_assert(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

void write_file(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

const char *read_file(const char *path, size_t *size)
{
    cv_error err;
    size_t length = 0;
    char *data = cv_file_read(path, INT32_MAX, &length, &err);
    ck_assert_msg(data, "%s", err.message);
    const char *copy = memcpy(scratch(length + 1), data, length);
    free(data);
    if (size)
        *size = length;
    return copy;
}

bool same_file(const char *a, const char *b)
{
    size_t a_size, b_size;
    const char *a_data = read_file(a, &a_size), *b_data = read_file(b, &b_size);
    return a_size == b_size && memcmp(a_data, b_data, a_size) == 0;
}

void write_npy(const char *path, const char *type, const char *shape, const void *data, size_t bytes)
{
    const char *header = text_of("{'descr': '%s', 'fortran_order': False, 'shape': %s, }\n", type, shape);
    char *file = scratch(11 + strlen(header) + bytes);
    int length = sprintf(file, "\x93NUMPY%c%c%c%c%s", 1, 0, (int)strlen(header), 0, header);
    memcpy(file + length, data, bytes);
    write_bytes(path, file, length + bytes);
}

void write_shards(const int *sizes, int count)
{
    for (int i = 0; i < count; i++) {
        size_t rows = sizes[i];
        float *x = scratch(rows * 8 * sizeof(float));
        uint8_t *y = scratch(rows);
        for (size_t k = 0; k < rows * 8; k++)
            x[k] = (float)draw_normal();
        for (size_t k = 0; k < rows; k++)
            y[k] = (uint8_t)draw_between(0, 2);
        write_npy(text_of("x%d.npy", i), "<c8", text_of("(%zu, 4)", rows), x, rows * 8 * sizeof(float));
        write_npy(text_of("y%d.npy", i), "|u1", text_of("(%zu,)", rows), y, rows);
    }
}

void write_weight(const char *path, const char *name, const char *dtype, cv_shape shape, const void *data)
{
    cv_error err;
    cv_stored_tensor tensor = {name, dtype, shape, data, cv_shape_count(shape) * (cv_equal(dtype, "F32") ? 4 : 8)};
    ck_assert(cv_safetensors_write(path, &(cv_safetensors){.tensors = &tensor, .tensor_count = 1}, &err));
}

void write_classifier(void)
{
    write_file("spec.yaml",
               "data:\n"
               "  train: {type: synthetic, task: gaussian, samples: 37, shape: [2, 6, 6], classes: 3}\n"
               "  val: {type: synthetic, task: gaussian, samples: 19, shape: [2, 6, 6], classes: 3, seed: 1}\n"
               "  batch_size: 16\n"
               "model:\n"
               "  layers:\n"
               "    - {type: conv2d, out_channels: 4, kernel_size: 3, padding: 1}\n"
               "    - batch_norm\n"
               "    - cardioid\n"
               "    - flatten\n"
               "    - {type: linear, out_features: 3}\n"
               "    - abs\n"
               "loss: cross_entropy\n"
               "metrics: [accuracy, auroc]\n"
               "optimizer: {type: adam, lr: 0.01}\n");
}

pid_t start(const char *command)
{
    pid_t pid = fork();
    ck_assert_int_ge(pid, 0);
    if (pid > 0)
        return pid;
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a failed test leaves nothing running */
    int out = open(text_of("%d.out", getpid()), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    int err = open(text_of("%d.err", getpid()), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (out < 0 || err < 0 || dup2(out, STDOUT_FILENO) < 0 || dup2(err, STDERR_FILENO) < 0)
        _exit(127);
    execl("/bin/bash", "bash", "-c", command, NULL);
    _exit(127);
}

outcome finish(pid_t pid)
{
    int status = 0;
    ck_assert_int_eq(waitpid(pid, &status, 0), pid);
    return (outcome){WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
                     read_file(text_of("%d.out", pid), NULL), read_file(text_of("%d.err", pid), NULL)};
}

outcome expect(int status, const char *format, ...)
{
    char arguments[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(arguments, sizeof arguments, format, args);
    va_end(args);
    outcome done = finish(start(text_of("set -f; exec \"$CVTRAIN\" %s", arguments)));
    ck_assert_msg(done.status == status && !strstr(done.err, "Sanitizer"), "exit %d, not %d: %.400s\n%.1500s",
                  done.status, status, arguments, done.err);
    return done;
}

void shell(const char *command)
{
    outcome done = finish(start(command));
    ck_assert_msg(done.status == 0, "%.1000s\n%.1500s", command, done.err);
}

/* The number is between the blocks that a stamp samples, and the time is put back. There must be such a copy. */
void decay_the_cache(void)
{
    shell("set -e; copies=$(find cache/*/ -type f -size +100k); [ -n \"$copies\" ]; for f in $copies; do"
          " touch -r $f times; printf HHHH | dd of=$f bs=1 seek=8192 conv=notrunc; touch -r times $f; done");
}

void wait_for_file(const char *path)
{
    while (!cv_file_exists(path))
        usleep(2000);
}

void assert_gone_soon(pid_t pid)
{
    cv_error err;
    for (double end = cv_seconds() + 20; cv_seconds() < end; usleep(5000)) {
        char *status = cv_file_read(text_of("/proc/%d/stat", pid), 4096, NULL, &err);
        bool is_gone = !status || strstr(status, ") Z ");
        free(status);
        if (is_gone)
            return;
    }
    ck_abort_msg("process %d is still there", pid);
}

double complex stored(const char *folder, const char *name, int index)
{
    cv_error err;
    cv_safetensors *file = cv_safetensors_read(text_of("%s/last.safetensors", folder), &err);
    ck_assert_msg(file, "%s", err.message);
    const cv_stored_tensor *tensor = cv_safetensors_find(file, name);
    ck_assert_msg(tensor && index < cv_shape_count(tensor->shape), "no %s[%d]", name, index);
    float parts[2] = {0};
    size_t size = tensor->bytes / cv_shape_count(tensor->shape);
    memcpy(parts, (const char *)tensor->data + index * size, size);
    cv_safetensors_free(file);
    return parts[0] + parts[1] * I;
}

const void *stored_whole(const char *folder, const char *name)
{
    cv_error err;
    cv_safetensors *file = cv_safetensors_read(text_of("%s/last.safetensors", folder), &err);
    const cv_stored_tensor *tensor = file ? cv_safetensors_find(file, name) : NULL;
    ck_assert_msg(tensor, "no %s", name);
    const void *copy = memcpy(scratch(tensor->bytes), tensor->data, tensor->bytes);
    cv_safetensors_free(file);
    return copy;
}

static char *log_line(const char *folder, int row)
{
    char *rest = (char *)read_file(text_of("%s/metrics.csv", folder), NULL), *line = NULL;
    for (int i = 0; i <= row; i++)
        line = strsep(&rest, "\n");
    return line && *line ? line : NULL;
}

double logged(const char *folder, int row, const char *column)
{
    char *names = log_line(folder, 0), *cells = log_line(folder, row);
    while (names && cells) {
        const char *name = strsep(&names, ","), *cell = strsep(&cells, ",");
        if (cv_equal(name, column))
            return *cell ? number_of(cell) : NAN;
    }
    ck_abort_msg("no %s in row %d", column, row);
    return NAN;
}

int logged_rows(const char *folder)
{
    int lines = 0;
    for (const char *c = read_file(text_of("%s/metrics.csv", folder), NULL); *c; c++)
        lines += *c == '\n';
    return lines - 1;
}

const char *field(const char *json, const char *path)
{
    json_t *root = json_loads(json, 0, NULL), *value = root;
    for (char *rest = (char *)text_of("%s", path), *key; (key = strsep(&rest, "."));)
        value = json_is_array(value) ? json_array_get(value, (size_t)number_of(key)) : json_object_get(value, key);
    ck_assert_msg(value, "no %s in %.1500s", path, json);
    char *dumped = json_dumps(value, JSON_ENCODE_ANY);
    const char *text = text_of("%s", json_is_string(value) ? json_string_value(value) : dumped);
    free(dumped);
    json_decref(root);
    return text;
}

const char *summary_field(const char *folder, const char *path)
{
    return field(read_file(text_of("%s/summary.json", folder), NULL), path);
}

double number_of(const char *text)
{
    char *end;
    double value = strtod(text, &end);
    ck_assert_msg(end != text, "'%s' is not a number", text);
    return value;
}

void assert_same_run(const char *a, const char *b)
{
    static const char *const files[] = {"last.safetensors", "best.safetensors"};
    for (int i = 0; i < CV_COUNT(files); i++)
        ck_assert_msg(same_file(text_of("%s/%s", a, files[i]), text_of("%s/%s", b, files[i])),
                      "%s differs between %s and %s", files[i], a, b);
    ck_assert_int_eq(logged_rows(a), logged_rows(b));
    for (int row = logged_rows(a); row >= 0; row--) {
        char *a_line = log_line(a, row), *b_line = log_line(b, row);
        *strrchr(a_line, ',') = *strrchr(b_line, ',') = '\0';
        ck_assert_str_eq(a_line, b_line);
    }
}

const float *read_npy(const char *path, const char *shape)
{
    cv_error err;
    cv_array *array = cv_array_open(path, &(cv_request){0}, &err);
    ck_assert_msg(array, "%s", err.message);
    const char *found = text_of("%s", cv_shape_text(array->shape).text);
    ck_assert_str_eq(found, shape);
    float *numbers = scratch(cv_shape_count(array->shape) * 2 * sizeof(float));
    ck_assert(cv_array_read(array, 0, cv_shape_count(array->shape), numbers, &err));
    cv_array_close(array);
    return numbers;
}

const char *converted(const char *arguments)
{
    cv_error err;
    run("convert %s converted.npy", arguments);
    cv_array *array = cv_array_open("converted.npy", &(cv_request){0}, &err);
    ck_assert_msg(array, "%s", err.message);
    const char *text = text_of("%s", cv_shape_text(array->shape).text);
    for (int64_t i = 0; i < cv_shape_count(array->shape); i++) {
        float parts[2] = {0};
        ck_assert(cv_array_read(array, i, 1, parts, &err));
        text = text_of(array->is_complex ? "%s %g%+gi" : "%s %g", text, parts[0], parts[1]);
    }
    cv_array_close(array);
    return text;
}

double evaluated(const char *figure, const char *arguments)
{
    return number_of(field(run("eval spec.yaml --split train --json %s", arguments).out, figure));
}
