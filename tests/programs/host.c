/* SPDX-License-Identifier: MIT */
/* Cases that need no OpenCL, run in the order of the arguments. Comments mark expected lines. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

static void *volatile pointer;

static void overrun(void)
{
    volatile char *block = malloc(8);

    block[8] = 1; /* overrun */
    free((void *)block);
}

static void lose(void)
{
    pointer = malloc(24); /* lose */
    pointer = NULL;
}

static void lose_list(void)
{
    for (int i = 0; i < 5; i++) {
        void **node = malloc(16); /* list */
        *node = pointer;
        pointer = node;
    }
    pointer = NULL;
}

static void keep(void)
{
    static void *volatile kept;

    if (!kept)
        kept = malloc(40); /* keep */
}

static void *named_thread(void *unused)
{
    pthread_setname_np(pthread_self(), "a<b&c\xe9");
    overrun();
    return unused;
}

static void thread(void)
{
    pthread_t worker;

    pthread_create(&worker, NULL, named_thread, NULL);
    pthread_join(worker, NULL);
}

static void fork_and_wait(void)
{
    if (fork() == 0)
        exit(0);
    wait(NULL);
}

static void fail_in_child(void)
{
    if (fork() == 0) {
        overrun();
        exit(0);
    }
    wait(NULL);
}

static void lose_in_child(void)
{
    if (fork() == 0) {
        lose();
        exit(0);
    }
    wait(NULL);
}

static void kill_child(void)
{
    int ready[2];
    char byte = 0;

    if (pipe(ready) != 0)
        exit(70);
    pid_t child = fork();
    if (child == 0) {
        lose();
        if (write(ready[1], &byte, 1) == 1)
            pause();
    }
    if (read(ready[0], &byte, 1) == 1)
        kill(child, SIGKILL);
    wait(NULL);
}

static void leak_check(void)
{
    VALGRIND_DO_LEAK_CHECK;
}

static void crash(void)
{
    *(volatile int *)pointer = 1; /* crash */
}

static void hang(void)
{
    puts("ready");
    fflush(stdout);
    pause();
}

static void parallel_sum(void)
{
    int sum = 0;

#pragma omp parallel for reduction(+ : sum) num_threads(4)
    for (int i = 0; i < 100; i++)
        sum += i;
    printf("%d\n", sum);
}

static void parallel_lose(void)
{
#pragma omp parallel num_threads(4)
    lose();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"overrun", overrun},
        {"lose", lose},
        {"list", lose_list},
        {"keep", keep},
        {"thread", thread},
        {"fork", fork_and_wait},
        {"child", fail_in_child},
        {"check", leak_check},
        {"crash", crash},
        {"hang", hang},
        {"openmp", parallel_sum},
        {"openmp-lose", parallel_lose},
        {"child-lose", lose_in_child},
        {"child-killed", kill_child},
    };

    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "exec") == 0)
            execv(argv[0], argv + i);
        if (strcmp(argv[i], "fexec") == 0)
            fexecve(open(argv[0], O_RDONLY), argv + i, environ);
        for (size_t n = 0; n < sizeof cases / sizeof *cases; n++)
            if (strcmp(argv[i], cases[n].name) == 0)
                cases[n].run();
    }
    return 0;
}
