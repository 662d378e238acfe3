/* SPDX-License-Identifier: MIT */
/* The names of OpenCL's status codes. */
#ifndef VGCL_MODEL_STATUS_H
#define VGCL_MODEL_STATUS_H

/* Such as "CL_INVALID_VALUE", or the number if it has no name here. Interned. */
const char *status_name(int status);

#endif
