/* SPDX-License-Identifier: MIT */
/*
 * Builds the program's environment, as a vector for g_strfreev(). A function that is given an
 * environment takes ownership of it, and returns the changed one.
 */
#ifndef VGCL_LAUNCH_ENVIRONMENT_H
#define VGCL_LAUNCH_ENVIRONMENT_H

#include "launch/launch.h"

/* `alarm` names the socket of alarm.h. Returns NULL with *error set if the tracker cannot load. */
char **environment_make(const struct launch *launch, const char *directory, const char *alarm,
                        GError **error);

/* Appends `value` to the colon-separated list in the variable `name`. */
char **environment_append(char **environment, const char *name, const char *value);

/*
 * The first sets the variables that the rules list under `fact`, unless they are set already. The
 * second names the rewriter's socket, and sets the defaults for the bounds check.
 */
char **environment_add_defaults(char **environment, const struct rules *rules, enum fact fact);
char **environment_add_rewriter(char **environment, const struct launch *launch,
                                const char *socket);

/* Names the socket of debugger.h in an environment that already loads the tracker. */
char **environment_add_debugger(char **environment, const char *socket);

/* Removes the link to the tracker that environment_make() may have put in the directory. */
void environment_clean_up(const char *directory);

#endif
