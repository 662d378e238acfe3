/* SPDX-License-Identifier: MIT */
/* Faults that happen where vgcl may not be looking. Comments mark expected lines. */
#define _GNU_SOURCE
#include "session.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile pointer;

static void nothing(void)
{
}

static void leak(void)
{
    REQUIRE(clCreateContext(NULL, 1, &device, NULL, NULL, NULL) != NULL); /* leak */
}

static void overrun(void)
{
    volatile char *block = malloc(8);

    block[8] = 1; /* overrun */
    free((void *)block);
}

/* Returns in a child, once its parent has exited. */
static void outlive_parent(void)
{
    int parent_alive[2];
    char byte;

    REQUIRE(pipe(parent_alive) == 0);
    if (fork() != 0) {
        CHECK(clReleaseCommandQueue(queue));
        CHECK(clReleaseContext(context));
        exit(0);
    }
    close(parent_alive[1]);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    setsid();
    REQUIRE(read(parent_alive[0], &byte, 1) == 0);
}

static void late_leak(void)
{
    outlive_parent();
    leak();
    exit(0);
}

static void late_exit(void)
{
    outlive_parent();
    exit(0);
}

static void daemon_forever(void)
{
    outlive_parent();
    pause();
}

static void in_child(void (*work)(void), void (*end)(int))
{
    if (fork() == 0) {
        work();
        end(0);
    }
    wait(NULL);
}

static void die(int unused)
{
    (void)unused;
    raise(SIGKILL);
}

static void child_leaks_and_exits_abruptly(void)
{
    in_child(leak, _exit);
}

static void child_leaks_and_is_killed(void)
{
    in_child(leak, die);
}

static void child_exits_abruptly(void)
{
    in_child(nothing, _exit);
}

static void leak_as_nobody(void)
{
    REQUIRE(setuid(65534) == 0);
    leak();
}

static void child_changes_user(void)
{
    in_child(leak_as_nobody, exit);
}

static void lose(void)
{
    pointer = malloc(24);
    pointer = NULL;
}

static void child_loses(void)
{
    in_child(lose, exit);
}

static void run_helper(void)
{
    REQUIRE(system("/bin/true") == 0); /* NOLINT(cert-env33-c) */
}

static void killed(void)
{
    die(0);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"none", nothing},
        {"leak", leak},
        {"overrun", overrun},
        {"late-leak", late_leak},
        {"late-exit", late_exit},
        {"daemon", daemon_forever},
        {"abrupt-leak", child_leaks_and_exits_abruptly},
        {"killed-leak", child_leaks_and_is_killed},
        {"abrupt", child_exits_abruptly},
        {"setuid", child_changes_user},
        {"child-loses", child_loses},
        {"killed", killed},
        {"system", run_helper},
        {NULL, NULL},
    };

    return run_case(cases, argc, argv);
}
