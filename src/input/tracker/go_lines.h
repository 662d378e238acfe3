/* SPDX-License-Identifier: MIT */
/*
 * The table of functions and lines that Go's runtime keeps for its own tracebacks. It survives
 * stripping, and is all that `go run` and `go test` leave in a program.
 */
#ifndef VGCL_INPUT_TRACKER_GO_LINES_H
#define VGCL_INPUT_TRACKER_GO_LINES_H

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * A function that every cgo program exports and the table lists, and so locates the table's code.
 */
#define GO_LANDMARK "_cgo_topofstack"

struct go_lines;

/*
 * Strings belong to the ELF file. Inlined code has its own line, but the enclosing function's name.
 */
struct go_line {
    const char *function;
    const char *path;
    unsigned line;
};

/*
 * `landmark` is the address of GO_LANDMARK. The result is for g_free(), and NULL if the file has no
 * table in the format of Go 1.18 or later.
 */
struct go_lines *go_lines_new(Elf *elf, uint64_t landmark);

bool go_lines_find(const struct go_lines *lines, uint64_t address, struct go_line *found);

#endif
