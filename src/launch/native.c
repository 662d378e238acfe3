/* SPDX-License-Identifier: MIT */
/* The program alone, with the tracker. */
#include "launch/backend.h"

#include "launch/environment.h"

/* AddressSanitizer refuses to start after any preloaded library, unless told otherwise. */
static char **adjust_environment(G_GNUC_UNUSED const struct launch *launch, char **environment)
{
    return environment_append(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
}

const struct backend backend_native = {.adjust_environment = adjust_environment};
