/* SPDX-License-Identifier: MIT */
/* Shared by objects.c, which judges objects, and describe_objects.c. */
#ifndef VGCL_TRIAGE_OBJECTS_H
#define VGCL_TRIAGE_OBJECTS_H

#include "triage/judgement.h"

/* What became of objects, once the end of their process is taken into account. */
enum outcome {
    OUTCOME_UNRELEASED,
    OUTCOME_LIVE, /* their process was killed, or still runs */
    OUTCOME_PILED_UP,
    OUTCOME_OVER_RELEASED,
    OUTCOME_USED_AFTER_RELEASE,
};

enum outcome outcome_of(const struct object_record *record);

/* Equal for judgements of objects that have the same line, type and outcome. */
uint64_t key_of_line(const struct judgement *judgement);

#endif
