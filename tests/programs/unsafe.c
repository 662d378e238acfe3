/* SPDX-License-Identifier: MIT */
/* One fault of each kind that the sanitizers find. Its arguments name those to make. */
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static char *volatile block;
static volatile size_t eight = 8;
static char table[8];

static void lose(void)
{
    block = malloc(24); /* lose */
    block = NULL;
}

static void overrun(void)
{
    block = malloc(8);
    block[eight] = 1; /* overrun */
    free(block);
}

static void stale(void)
{
    free(block = malloc(8));
    block[0] = 1; /* stale */
}

static void twice(void)
{
    free(block = malloc(8));
    free(block); /* twice */
}

static void null(void)
{
    block = NULL;
    block[eight] = 1; /* null */
}

static void local(void)
{
    char bytes[8];

    block = bytes;
    block[eight] = 1; /* local */
}

static void global(void)
{
    table[eight] = 1; /* global */
}

static void copy(void)
{
    block = malloc(4);
    memcpy(block, table, eight); /* copy */
    free(block);
}

static void borrow(void)
{
    char bytes[4]; /* borrow */

    block = bytes;
    memcpy(table, block, eight);
}

static void in_fread(void)
{
    block = malloc(4);
    eight = fread(block, 1, eight, fopen("/dev/zero", "r")); /* fread */
    free(block);
}

static void in_printf(void)
{
    block = strdup("text");
    free(block);
    printf("%s %zu\n", block, eight); /* printf */
}

static void in_writev(void)
{
    block = calloc(1, 4);
    eight = (size_t)writev(STDOUT_FILENO, &(struct iovec){block, eight}, 1); /* writev */
    free(block);
}

static void in_getline(void)
{
    size_t size = 0;

    eight = (size_t)getline((char **)&block, &size, fopen("/dev/null", "r")); /* getline */
    block = NULL;
}

static void in_opendir(void)
{
    block = (char *)opendir("/"); /* opendir */
    block = NULL;
}

static void undefined(void)
{
    printf("%d\n", INT_MAX + (int)eight); /* undefined */
    printf("%d\n", 1 << (eight * eight));
}

static void quit(void)
{
    _exit(0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*make)(void);
    } faults[] = {{"lose", lose},          {"overrun", overrun},    {"stale", stale},
                  {"twice", twice},        {"null", null},          {"local", local},
                  {"global", global},      {"copy", copy},          {"borrow", borrow},
                  {"quit", quit},          {"fread", in_fread},     {"printf", in_printf},
                  {"writev", in_writev},   {"getline", in_getline}, {"opendir", in_opendir},
                  {"undefined", undefined}};

    for (int i = 1; i < argc; i++)
        for (size_t n = 0; n < sizeof faults / sizeof *faults; n++)
            if (strcmp(argv[i], faults[n].name) == 0)
                faults[n].make();
    return 0;
}
