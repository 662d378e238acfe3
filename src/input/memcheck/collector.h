/* SPDX-License-Identifier: MIT */
/*
 * Sums processes into one log, counting what a fork inherits once, and decides whether the log is
 * complete. Readers on several threads may share a collector.
 */
#ifndef VGCL_INPUT_MEMCHECK_COLLECTOR_H
#define VGCL_INPUT_MEMCHECK_COLLECTOR_H

#include "input/memcheck/transcript.h"
#include "model/log.h"
#include "util/source.h"

struct collector;

struct collector *collector_new(struct log *log);

/* Takes the process over. */
void collector_add(struct collector *collector, struct transcript *transcript);

/* Warns about the place that a source has reached, and makes the log incomplete. */
void collector_damage(struct collector *collector, struct source *source, const char *cause);

/* Ends the source with an error if the input so far takes more memory than the limit. */
bool collector_has_room(struct source *source);

/* Moves the result into the log and frees the collector. */
void collector_finish(struct collector *collector);

#endif
