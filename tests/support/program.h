/* Running the program and shell commands, and waiting for what they do. */
#ifndef CV_SUPPORT_PROGRAM_H
#define CV_SUPPORT_PROGRAM_H

#include "support/test.h"

#include <sys/types.h>

typedef struct {
    int status; /* the exit status, or minus the signal that killed it */
    const char *out, *err;
} outcome;

/* Runs the program with these arguments, and checks its exit status. The shell splits them, but expands no `*`. */
outcome expect(int status, const char *format, ...) CV_PRINTF(2);
/* The program must succeed. */
#define run(...) expect(0, __VA_ARGS__)
/* The program must refuse its input. This is its message. */
#define refusal(...) expect(2, __VA_ARGS__).err
/* The program must fail while it works. This is its message. */
#define failure(...) expect(1, __VA_ARGS__).err

/* Starts a shell command, in which $CVTRAIN is the program, as the leader of a new process group. */
pid_t start(const char *command);
outcome finish(pid_t pid);
/* Runs a shell command, which may fail. */
outcome try_shell(const char *command);
/* Runs a shell command, which must succeed. */
void shell(const char *command);

#define assert_status(done, want)                                                                         \
    do {                                                                                                  \
        outcome done_ = (done);                                                                           \
        ck_assert_msg(done_.status == (want), "exit %d, not %d: %.1500s", done_.status, want, done_.err); \
    } while (0)

void wait_for_file(const char *path);
void assert_gone_soon(pid_t pid);

/* How many decoded copies of data files the test's cache holds. */
int count_cached_copies(void);
/* Changes a number in each large copy in the cache, where only its checksum can tell. There must be such a copy. */
void decay_the_cache(void);

#endif
