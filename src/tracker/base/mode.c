/* SPDX-License-Identifier: MIT */
#include "tracker/base/mode.h"

#include <valgrind/valgrind.h>

struct mode mode;

void mode_set_memcheck_quiet(bool quiet)
{
    if (quiet)
        VALGRIND_DISABLE_ERROR_REPORTING;
    else
        VALGRIND_ENABLE_ERROR_REPORTING;
}
