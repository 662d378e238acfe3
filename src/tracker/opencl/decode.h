/* SPDX-License-Identifier: MIT */
/* Decodes an OpenCL call into an operation (see state/operation.h), and updates the state. */
#ifndef VGCL_TRACKER_OPENCL_DECODE_H
#define VGCL_TRACKER_OPENCL_DECODE_H

#include "tracker/opencl/call.h"

/* Facts about a newly created object that have to be queried from the driver. */
struct creation {
    struct queue_facts queue;
    uint64_t size;
    struct image_layout image; /* its pitches are those of a tightly packed image */
    uint64_t region[3];        /* of the whole image */
};

/* Whether the enabled checks need calls of this function to be decoded. */
bool decode_is_needed(enum entry_id id);

/* Before the call, in this order. Only decode_begin() needs the store's lock. */
void decode_prepare(struct call *call);
void decode_begin(struct call *call);

/*
 * After the call, in this order. decode_ask() may query the driver, so the caller must hold no
 * lock. decode_end() needs the store's lock.
 */
void decode_ask(const struct call *call, struct creation *creation);
void decode_end(struct call *call, const struct creation *creation);

/* Completes and clears the operation, after the checks have seen it. Needs the store's lock. */
void decode_finish(struct call *call);

/* ---- For the files of this folder */

/* Adds to the operation the accesses of a command, or of a call that records a command. */
void decode_accesses(struct call *call);

/* The host memory that a successful map call has mapped. */
struct extent decode_mapped(const struct call *call);

void decode_ask_of_memory(const struct call *call, struct creation *creation);
void decode_allocation(struct call *call, const struct creation *creation);
void decode_release(struct call *call);

void decode_each_input(struct operation *operation, input_visitor *visit);

/*
 * The extent of `region` in host memory that starts at `base`. The region's width is in pixels if
 * `image` describes an image, and otherwise in bytes.
 */
struct extent decode_host_box(uint64_t base, const struct image_layout *image,
                              const uint64_t region[3], uint64_t row_pitch, uint64_t slice_pitch);

#endif
