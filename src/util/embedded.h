/* SPDX-License-Identifier: MIT */
/* Files that embed.sh builds into the binary, each as one string. */
#ifndef VGCL_UTIL_EMBEDDED_H
#define VGCL_UTIL_EMBEDDED_H

extern const char embedded_owners_rules[];
extern const char embedded_page_html[];
extern const char embedded_page_css[];
extern const char embedded_page_js[];

#endif
