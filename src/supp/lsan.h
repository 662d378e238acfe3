/* SPDX-License-Identifier: MIT */
/* Writes LeakSanitizer's suppressions, where a pattern that matches any frame hides the leak. */
#ifndef VGCL_SUPP_LSAN_H
#define VGCL_SUPP_LSAN_H

#include "supp/generalise.h"

/* Like supp_generalise(). If `out` already has rules, appends only the missing rules. */
struct generalise_result lsan_generalise(const struct report *report, struct classifier *classifier,
                                         const struct generalise_options *options, GString *out);

#endif
