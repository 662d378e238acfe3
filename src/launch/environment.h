/* SPDX-License-Identifier: MIT */
/* The program's environment. Vectors are for g_strfreev(). */
#ifndef VGCL_LAUNCH_ENVIRONMENT_H
#define VGCL_LAUNCH_ENVIRONMENT_H

#include "launch/launch.h"

/* `alarm` names the socket of alarm.h. Returns NULL with *error set if the tracker cannot load. */
char **environment_make(const struct launch *launch, const char *directory, const char *alarm,
                        GError **error);

/* Takes an environment over, and adds to the end of a list with colons in it. */
char **environment_append(char **environment, const char *name, const char *value);

/* Each takes an environment over. The first sets those variables of the facts that are not set. */
char **environment_add_defaults(char **environment, const struct rules *rules, enum fact fact);
char **environment_add_rewriter(char **environment, const struct launch *launch,
                                const char *socket);

/* Takes an environment with the tracker over, and names the socket of debugger.h in it. */
char **environment_add_debugger(char **environment, const char *socket);

/* Removes what environment_make() may have put in the directory. */
void environment_clean_up(const char *directory);

#endif
