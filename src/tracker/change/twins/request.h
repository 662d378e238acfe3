/* SPDX-License-Identifier: MIT */
/* The tracker's requests to the rewriter. Each waits for the answer, and needs no lock. */
#ifndef VGCL_TRACKER_CHANGE_TWINS_REQUEST_H
#define VGCL_TRACKER_CHANGE_TWINS_REQUEST_H

#include "tracker/change/twins/message.h"
#include "tracker/opencl/driver.h"

struct target {
    const struct loader *loader;
    uintptr_t context;
    uintptr_t device;
};

struct binary {
    const void *bytes;
    size_t size;
};

/* Adds the compilation unit of a clBuildProgram() or clCompileProgram() call. */
void request_add_unit(struct message *units, const struct call *call);

/* Each returns a reply, which may be a refusal. The caller frees it with message_clear(). */
struct message request_rewriting(const struct target *target, const struct message *units);
struct message request_preprocessing(const struct target *target, const struct message *unit);
struct message request_recall(struct binary binary);
struct message request_refusal(const char *reason);

/* Makes request_recall() return this reply for the binary, in later runs too. */
void request_remember(struct binary binary, const struct message *reply);

/* Creates a program whose source is the `count` texts joined. Returns 0 on failure. */
uintptr_t target_create_program(const struct target *target, const char *const *texts,
                                size_t count);

#endif
