/* SPDX-License-Identifier: MIT */
/* Answers one request of the tracker's. tracker/rewrite_format.h has the fields. */
#ifndef VGCL_REWRITER_REQUEST_H
#define VGCL_REWRITER_REQUEST_H

#include "rewriter/support.h"

const GString *request_answer(const GString *request);

#endif
