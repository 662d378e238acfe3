/* SPDX-License-Identifier: MIT */
/* The names of OpenCL's status codes. */
#ifndef VGCL_MODEL_STATUS_H
#define VGCL_MODEL_STATUS_H

/* Returns an interned name such as "CL_INVALID_VALUE", or the number for an unknown status. */
const char *status_name(int status);

#endif
