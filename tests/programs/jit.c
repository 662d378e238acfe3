/* SPDX-License-Identifier: MIT */
/* Registers unwinding tables and takes them back, as a driver that compiles kernels in memory does.
 */
#include "session.h"

#include <stdint.h>
#include <unistd.h>

void __register_frame(void *tables);
void __deregister_frame(void *tables);

static void register_tables(void)
{
    static const char code[16];
    /* A common entry with no augmentation, one function's entry, and the end. */
    static struct {
        uint32_t common[4];
        uint32_t length, distance_to_common;
        const void *start;
        size_t size;
        uint32_t end;
    } tables = {{12, 0, 0x78010001, 16}, 4 + 2 * sizeof(void *), 20, code, sizeof code, 0};

    alarm(30);
    __register_frame(&tables);
    free(malloc((size_t)rounds));
    __deregister_frame(&tables);
}

int main(int argc, char **argv)
{
    return run_case((struct test_case[]){{"register", register_tables}, {NULL, NULL}}, argc, argv);
}
