/* SPDX-License-Identifier: MIT */
/*
 * Loses blocks beneath frames of each kind, and counts its own frames with the unwinder. With
 * -DCOUNTER it is instead a library to preload, which counts the walks that reach libgcc.
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unwind.h>

#ifdef COUNTER
static int walks;

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
_Unwind_Reason_Code _Unwind_Backtrace(_Unwind_Trace_Fn visit, void *data)
{
    static _Unwind_Reason_Code (*real)(_Unwind_Trace_Fn, void *);

    if (!real)
        real = dlsym(RTLD_NEXT, "_Unwind_Backtrace");
    walks++;
    return real(visit, data);
}

__attribute__((destructor)) static void tell(void)
{
    fprintf(stderr, "%d walks\n", walks);
}
#else
static void *volatile block;
static volatile int size = 8;

static int in_comparison(const void *a, const void *b)
{
    block = malloc(1);
    return *(const int *)a - *(const int *)b;
}

static void in_handler(int number)
{
    block = malloc((size_t)number); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
}

__attribute__((noinline)) static void beneath_variable_arrays(int depth)
{
    volatile char array[size + depth];

    array[0] = 1;
    if (depth)
        beneath_variable_arrays(depth - array[0]);
    else
        block = malloc(3);
    array[0] = 0;
}

static _Unwind_Reason_Code count_frame(struct _Unwind_Context *context, void *count)
{
    *(int *)count += _Unwind_GetIP(context) && _Unwind_GetCFA(context);
    return _URC_NO_REASON;
}

int main(void)
{
    int numbers[] = {2, 1};
    int frames = 0;

    qsort(numbers, 2, sizeof *numbers, in_comparison);
    signal(SIGUSR1, in_handler);
    raise(SIGUSR1);
    beneath_variable_arrays(3);
    for (int i = 0; i < 1000; i++)
        free(block = malloc(4));
    _Unwind_Backtrace(count_frame, &frames);
    return frames < 2;
}
#endif
