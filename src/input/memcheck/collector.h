/* SPDX-License-Identifier: MIT */
/*
 * Sums the records of many processes into one log. Like records stay apart if their processes'
 * circumstances differ, and what a fork inherits counts once. Readers on several threads may share
 * a collector.
 */
#ifndef VGCL_INPUT_MEMCHECK_COLLECTOR_H
#define VGCL_INPUT_MEMCHECK_COLLECTOR_H

#include "input/memcheck/transcript.h"
#include "model/log.h"
#include "util/source.h"

struct collector;

/* The log must have its runs already. */
struct collector *collector_new(struct log *log);

/* Takes ownership of the transcript. */
void collector_add(struct collector *collector, struct transcript *transcript);

/* Notes damage at the source's current line. Every process from that file gets a gap. */
void collector_damage(struct collector *collector, struct source *source, const char *cause);

/* Marks the source as a log of another Valgrind tool, which is an error unless it is lenient. */
void collector_refuse_tool(struct source *source, const char *tool, size_t length);

/* Notes that Valgrind applied the suppression of this name. */
void collector_note_suppression(struct collector *collector, const char *name);

/* Whether a process or some damage has come from this source. */
bool collector_has_log_of(struct collector *collector, const struct source *source);

/* Returns false, and fails the source, if the input so far takes more memory than the limit. */
bool collector_has_room(struct source *source);

/* Moves the result into the log and frees the collector. */
void collector_finish(struct collector *collector);

/* What a reader works on. */
struct reading {
    struct source *source;
    struct collector *collector;
    const struct run *run; /* the run that the file is part of, or NULL */
};

#endif
