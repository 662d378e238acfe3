/* SPDX-License-Identifier: MIT */
/* LeakSanitizer's suppressions, where one pattern on any frame of a stack hides its leak. */
#ifndef VGCL_SUPP_LSAN_H
#define VGCL_SUPP_LSAN_H

#include "supp/generalise.h"

/* Like supp_generalise(). If `out` has rules already, it adds only what those lack. */
struct generalise_result lsan_generalise(const struct report *report, struct classifier *classifier,
                                         const struct generalise_options *options, GString *out);

#endif
