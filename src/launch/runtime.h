/* SPDX-License-Identifier: MIT */
/* Tells from an executable which sanitizer it was built with, or that it is static. */
#ifndef VGCL_LAUNCH_RUNTIME_H
#define VGCL_LAUNCH_RUNTIME_H

enum runtime {
    RUNTIME_NONE,
    RUNTIME_MEMORY, /* AddressSanitizer or LeakSanitizer */
    RUNTIME_OTHER,  /* TSan or MSan: vgcl cannot read their reports, nor Valgrind run them */
    RUNTIME_STATIC, /* static, so no loader brings in Memcheck's malloc or the tracker */
};

/* `program` is looked up in PATH. A runtime in LD_PRELOAD counts too. */
enum runtime runtime_of(const char *program);

#endif
