/* SPDX-License-Identifier: MIT */
#include "cli/entry.h"

#include "model/frame.h"
#include "util/diag.h"

#include <malloc.h>
#include <signal.h>

static void do_nothing(G_GNUC_UNUSED int number)
{
}

/* Makes a write fail rather than kill vgcl. Uses a handler, as exec would pass SIG_IGN on. */
static void survive(int number)
{
    if (signal(number, do_nothing) == SIG_IGN)
        signal(number, SIG_IGN);
}

int entry_run(int (*body)(int argc, char **argv, GError **error), int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

#ifdef M_ARENA_MAX
    /* Each arena reserves 64 MiB of address space, which counts against ulimit -v. */
    mallopt(M_ARENA_MAX, 2);
#endif
    survive(SIGPIPE);
    survive(SIGXFSZ);
    int status = body(argc, argv, &error);
    if (error)
        diag("%s", error->message);
    intern_clear();
    return status;
}
