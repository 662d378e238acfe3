/* SPDX-License-Identifier: MIT */
/* One `vgcl run`: what was asked for, and all that it learnt besides Memcheck's logs. */
#ifndef VGCL_MODEL_RUN_H
#define VGCL_MODEL_RUN_H

#include "model/tracking.h"

/* Strings are interned. */
struct run {
    const char *directory;
    const char *command;
    uint64_t pid; /* of the program; 0 if that is not known */
    bool memcheck;
    bool sanitizer; /* the program was built with one, which takes Memcheck's place */
    bool tracker;
    bool trace_children;
    bool finished;
    struct check_choices checks;
    unsigned named_checks; /* the bits of those that must miss nothing, for a pass */

    GPtrArray *settings;   /* the options that decide its findings, with paths inside `directory` */
    uint64_t settings_key; /* the same for equal settings and files; 0 if there are none */

    /* Of struct process: the program, and those that were still running or called for help. */
    GPtrArray *witnessed;
    GPtrArray *trackings; /* of struct tracking */
    bool released_all;    /* the tracker saw calls, and no process left an object */
    bool tracked_as_one;  /* version 1 of the format does not say which process had an object */

    GArray *resident;   /* of struct sample: bytes */
    double last_build;  /* when a program object was last seen being made or built, in seconds */
    GHashTable *series; /* until it has finished: a counter's name -> GArray of struct sample */
};

struct run *run_new(const char *directory);
void run_free(struct run *run);

/* Takes over an array of struct tracking. */
void run_add_trackings(struct run *run, GPtrArray *trackings);

/* The run may be NULL. */
uint64_t run_settings_key(const struct run *run);

#endif
