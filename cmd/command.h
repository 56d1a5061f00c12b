/* A subcommand is a table of options and a function. */
#ifndef CV_COMMAND_H
#define CV_COMMAND_H

#include "report/report.h"
#include "train/train.h"

enum { CV_MAX_OPTIONS = 12 };

typedef struct {
    const char *name;
    const char *value;    /* as shown in the help; NULL for a switch */
    const char *spec_key; /* if the option is short for an override */
    const char *help;
} cv_option;

typedef struct {
    const struct cv_command *command;
    const char *file, **files; /* the first, and all */
    int file_count;
    const char *values[CV_MAX_OPTIONS]; /* by option: NULL if not given, "" for a switch */
    cv_override *items;
    cv_overrides overrides;
    bool wants_help;
    cv_arena arena;
} cv_invocation;

typedef struct cv_command {
    const char *name, *operand, *second_operand, *summary, *details;
    enum { CV_SPEC_KEYS, CV_SOURCE_KEYS, CV_NO_KEYS } keys; /* what key=value sets */
    bool operand_is_optional, operand_repeats, has_ranks;
    cv_option options[CV_MAX_OPTIONS];
    /* Returns the exit status, or -1 after setting `err`. */
    int (*run)(const cv_invocation *call, cv_site *site, cv_error *err);
} cv_command;
extern const cv_command cv_command_init, cv_command_inspect, cv_command_fit, cv_command_eval, cv_command_predict,
    cv_command_report, cv_command_diff, cv_command_export, cv_command_convert, cv_command_bench, cv_command_selftest,
    cv_command_schema, cv_command_help;
extern const cv_command *const cv_commands[]; /* ends with NULL */

/* False if a standard stream is closed and cannot be replaced. */
bool cv_process_prepare(void);

const cv_command *cv_command_find(const char *name, cv_error *err);

/* clang-format off */
#define CV_QUIET_OPTION {"quiet", NULL, NULL, "Show no progress or notes."}
#define CV_RANK_OPTIONS \
    {"ranks", "N", "trainer.ranks", "Processes to start."}, \
    {"threads", "N", "trainer.threads", "Threads in each."}, \
    {"device", "NAME", "trainer.device", "auto, cpu or cuda."}, \
    {"json", NULL, NULL, "Print the result as JSON."}, \
    CV_QUIET_OPTION
/* clang-format on */

bool cv_invocation_parse(cv_invocation *call, int argc, char **argv, cv_error *err);
const char *cv_invocation_get(const cv_invocation *call, const char *option);
void cv_command_print_help(const cv_command *command);
void cv_command_print_usage(const cv_command *command);
/* Both from the table of commands. */
void cv_print_man_page(void);
void cv_print_completion(void);

/* Prints a result, as JSON if the user asked for that and otherwise by `print`, and frees it. Returns as `run` does. */
int cv_report_result(const cv_invocation *call, const cv_site *site, json_t *result, void (*print)(json_t *result));
/* A line for each number of an object. */
void cv_print_figures(json_t *figures);

#endif
