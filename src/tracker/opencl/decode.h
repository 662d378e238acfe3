/* SPDX-License-Identifier: MIT */
/* Turns a call into its operation, and brings the state up to date with that. */
#ifndef VGCL_TRACKER_OPENCL_DECODE_H
#define VGCL_TRACKER_OPENCL_DECODE_H

#include "tracker/opencl/call.h"

/* What only the driver can say of the object that a call has made. */
struct creation {
    struct queue_facts queue;
    uint64_t size;
    struct image_layout image; /* with the pitches of an image that has no gaps */
    uint64_t region[3];        /* of the whole image */
};

/* Whether calls of this function mean anything to the checks that are on. */
bool decode_is_needed(enum entry_id id);

/* Before the call. The first may ask the driver; the second needs the store's lock. */
void decode_prepare(struct call *call);
void decode_begin(struct call *call);

/* After the call, likewise. */
void decode_ask(const struct call *call, struct creation *creation);
void decode_end(struct call *call, const struct creation *creation);

/* Once the checks have seen the operation. It needs the lock. */
void decode_finish(struct call *call);

/* ---- For the files of this folder */

/* The accesses of a command, or of a call that records one. */
void decode_accesses(struct call *call);

/* The host's side of a map that has succeeded. */
struct extent decode_mapped(const struct call *call);

void decode_ask_of_memory(const struct call *call, struct creation *creation);
void decode_allocation(struct call *call, const struct creation *creation);
void decode_release(struct call *call);

void decode_each_input(struct operation *operation, input_visitor *visit);

/* The extent of `region`, in pixels if `image` has them, as the host lays it out from `base`. */
struct extent decode_host_box(uint64_t base, const struct image_layout *image,
                              const uint64_t region[3], uint64_t row_pitch, uint64_t slice_pitch);

#endif
