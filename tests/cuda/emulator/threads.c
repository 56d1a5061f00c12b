/* A block's threads are fibers that take turns, each running to its next barrier. If the first meets none, neither may
 * the others, and they run as plain calls. */
#include "cuda/emulator/threads.h"

#include "cuda/emulator/emulator.h"

#include <stdint.h>

enum { STACK_BYTES = 32 << 10 };

emulated_index threadIdx, blockIdx, gridDim;

static _Alignas(64) char stacks[MOST_THREADS_IN_BLOCK][STACK_BYTES];
/* Saved stack pointers. */
static void *fibers[MOST_THREADS_IN_BLOCK];
static void *scheduler;
static bool has_returned[MOST_THREADS_IN_BLOCK];
static bool is_in_fiber;

static const emulated_kernel *current_kernel;
static const void *current_args;

/* The address sanitizer must be told of each change of stack. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
static const void *scheduler_stack;
static size_t scheduler_bytes;
#define LEAVING_FOR(stack, bytes) __sanitizer_start_switch_fiber(&(void *){NULL}, stack, bytes)
#define ARRIVED_IN_FIBER() __sanitizer_finish_switch_fiber(NULL, &scheduler_stack, &scheduler_bytes)
#define ARRIVED_IN_SCHEDULER() __sanitizer_finish_switch_fiber(NULL, NULL, NULL)
#else
#define LEAVING_FOR(stack, bytes) (void)0
#define ARRIVED_IN_FIBER() (void)0
#define ARRIVED_IN_SCHEDULER() (void)0
#endif

/* Pushes the registers that a callee must preserve, saves the stack pointer in `from`, and returns on the stack `to`.
 * swapcontext would make a system call each time, and a test switches millions of times. x86-64 only. */
enum { SAVED_REGISTERS = 6 };
void switch_stack(void **from, void *to);
__asm__(".text\nswitch_stack:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n");

static void yield_to_scheduler(void)
{
    LEAVING_FOR(scheduler_stack, scheduler_bytes);
    switch_stack(&fibers[threadIdx.x], scheduler);
    ARRIVED_IN_FIBER();
}

void emulate_barrier(void)
{
    REQUIRE(is_in_fiber); /* every thread of a block reaches a barrier, or none does */
    yield_to_scheduler();
}

/* Two rows take turns, since a thread writes its next value before the later ones have read this one. */
double emulate_shuffle(double value, int gap)
{
    enum { WARP = 32 };
    static double values[2][MOST_THREADS_IN_BLOCK];
    static bool rows[MOST_THREADS_IN_BLOCK];
    REQUIRE(gap > 0 && gap < WARP);

    const bool row = rows[threadIdx.x];
    rows[threadIdx.x] = !row;
    values[row][threadIdx.x] = value;
    emulate_barrier();
    return values[row][threadIdx.x ^ gap];
}

/* A fiber serves one block after another. */
static void fiber_main(void)
{
    ARRIVED_IN_FIBER();
    for (;;) {
        current_kernel->run(current_args);
        has_returned[threadIdx.x] = true;
        yield_to_scheduler();
    }
}

/* A stack from which switch_stack "returns" into fiber_main. One word is left above the address, so that the function
 * starts with the alignment that a call would give it. */
static void *start_fiber(char *stack)
{
    uintptr_t *return_address = (uintptr_t *)(stack + STACK_BYTES) - 2;
    *return_address = (uintptr_t)fiber_main;
    return return_address - SAVED_REGISTERS;
}

/* Runs a thread to its next barrier, or to its end. True in the second case. */
static bool take_turn(unsigned thread)
{
    if (!fibers[thread])
        fibers[thread] = start_fiber(stacks[thread]);
    threadIdx.x = thread;
    has_returned[thread] = false;

    is_in_fiber = true;
    LEAVING_FOR(stacks[thread], STACK_BYTES);
    switch_stack(&scheduler, fibers[thread]);
    ARRIVED_IN_SCHEDULER();
    is_in_fiber = false;

    return has_returned[thread];
}

/* The order in which threads, or blocks, have their turns. */
typedef struct {
    unsigned count;
    bool is_reversed;
} order;

static unsigned whose_turn(order among, unsigned turn)
{
    return among.is_reversed ? among.count - 1 - turn : turn;
}

static void call_the_others(order threads)
{
    for (unsigned turn = 1; turn < threads.count; turn++) {
        threadIdx.x = whose_turn(threads, turn);
        current_kernel->run(current_args);
    }
}

static void give_the_others_a_turn(order threads, bool first_has_returned)
{
    for (unsigned turn = 1; turn < threads.count; turn++) {
        bool this_has_returned = take_turn(whose_turn(threads, turn));
        REQUIRE(this_has_returned == first_has_returned);
    }
}

static void run_block(order threads)
{
    unsigned first = whose_turn(threads, 0);
    if (take_turn(first)) {
        call_the_others(threads);
        return;
    }

    do
        give_the_others_a_turn(threads, false);
    while (!take_turn(first));
    give_the_others_a_turn(threads, true);
}

void emulate_grid(const emulated_kernel *kernel, const void *args, emulated_index grid, unsigned threads)
{
    current_kernel = kernel;
    current_args = args;
    gridDim = grid;

    order of_blocks = {.count = grid.x * grid.y, .is_reversed = is_reversed()};
    order of_threads = {.count = threads, .is_reversed = of_blocks.is_reversed};
    for (unsigned turn = 0; turn < of_blocks.count; turn++) {
        unsigned block = whose_turn(of_blocks, turn);
        blockIdx = (emulated_index){.x = block % grid.x, .y = block / grid.x};
        run_block(of_threads);
    }
}
