/* A block's threads are fibers that take turns, each running to its next barrier. If the first meets none, neither may
 * the others, and they run as plain calls. */
#include "cuda/emulator/emulator.h"

#include <stdint.h>
#include <stdlib.h>

enum { MOST_THREADS = 1024, STACK_BYTES = 32 << 10 };

emulated_index threadIdx, blockIdx, gridDim;

static _Alignas(64) char stacks[MOST_THREADS][STACK_BYTES];
static void *fibers[MOST_THREADS], *scheduler; /* saved stack pointers */
static bool is_finished[MOST_THREADS], is_in_fiber;
static const emulated_kernel *current;
static const void *current_args;

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
static const void *scheduler_stack;
static size_t scheduler_bytes;
#define LEAVING(stack, bytes) __sanitizer_start_switch_fiber(&(void *){NULL}, stack, bytes)
#define ARRIVED_IN_FIBER() __sanitizer_finish_switch_fiber(NULL, &scheduler_stack, &scheduler_bytes)
#define ARRIVED_IN_SCHEDULER() __sanitizer_finish_switch_fiber(NULL, NULL, NULL)
#else
#define LEAVING(stack, bytes) (void)0
#define ARRIVED_IN_FIBER() (void)0
#define ARRIVED_IN_SCHEDULER() (void)0
#endif

/* swapcontext makes a system call each time, and a test switches millions of times. x86-64 only. */
enum { SAVED_REGISTERS = 6 };
void switch_stack(void **from, void *to);
__asm__(".text\nswitch_stack:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n");

void emulate_barrier(void)
{
    REQUIRE(is_in_fiber); /* every thread of a block reaches a barrier, or none does */
    LEAVING(scheduler_stack, scheduler_bytes);
    switch_stack(&fibers[threadIdx.x], scheduler);
    ARRIVED_IN_FIBER();
}

/* A fiber serves one block after another. */
static void fiber_main(void)
{
    ARRIVED_IN_FIBER();
    for (;;) {
        current->run(current_args);
        is_finished[threadIdx.x] = true;
        emulate_barrier();
    }
}

static bool take_turn(unsigned thread)
{
    if (!fibers[thread]) {
        uintptr_t *top = (uintptr_t *)(stacks[thread] + STACK_BYTES) - 2;
        *top = (uintptr_t)fiber_main;
        fibers[thread] = top - SAVED_REGISTERS;
    }
    threadIdx.x = thread;
    is_finished[thread] = false;
    is_in_fiber = true;
    LEAVING(stacks[thread], STACK_BYTES);
    switch_stack(&scheduler, fibers[thread]);
    ARRIVED_IN_SCHEDULER();
    is_in_fiber = false;
    return is_finished[thread];
}

static void run_block(unsigned threads, bool is_reversed)
{
    for (bool is_done = false, is_first_round = true; !is_done; is_first_round = false) {
        is_done = take_turn(is_reversed ? threads - 1 : 0);
        for (unsigned i = 1; i < threads; i++) {
            threadIdx.x = is_reversed ? threads - 1 - i : i;
            if (is_done && is_first_round)
                current->run(current_args);
            else
                REQUIRE(take_turn(threadIdx.x) == is_done);
        }
    }
}

void emulate_grid(const emulated_kernel *kernel, const void *args, emulated_index grid, unsigned threads)
{
    bool is_reversed = getenv("EMULATOR_REVERSED");
    current = kernel;
    current_args = args;
    gridDim = grid;
    for (unsigned i = 0, count = grid.x * grid.y; i < count; i++) {
        unsigned block = is_reversed ? count - 1 - i : i;
        blockIdx = (emulated_index){block % grid.x, block / grid.x};
        run_block(threads, is_reversed);
    }
}
