/* SPDX-License-Identifier: MIT */
/* The findings at which --debug stops. */
#ifndef VGCL_CLI_STOPS_H
#define VGCL_CLI_STOPS_H

#include "launch/launch.h"

/* `data` is a struct analysis that has not been triaged yet. The call triages it. */
fault_lister stops_list;

#endif
