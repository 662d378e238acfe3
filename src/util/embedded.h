/* SPDX-License-Identifier: MIT */
/* Files that embed.sh builds into the binary, each as one string. */
#ifndef VGCL_UTIL_EMBEDDED_H
#define VGCL_UTIL_EMBEDDED_H

struct embedded_file {
    const char *name; /* without its directory */
    const char *text;
};

/* In the order of EMBEDDED in the makefiles. An entry with a NULL name ends the list. */
extern const struct embedded_file embedded_files[];

extern const char embedded_kinds_txt[];
extern const char embedded_page_html[];
extern const char embedded_page_css[];
extern const char embedded_page_js[];
extern const char embedded_debugger_py[];

#endif
