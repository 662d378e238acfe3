/* SPDX-License-Identifier: MIT */
/* A header-only library, for holders.cpp. */
#ifndef TALLY_ARRAY_HPP
#define TALLY_ARRAY_HPP

#include <CL/cl.h>

namespace tally
{

inline cl_mem make_array(cl_context owner)
{
    return clCreateBuffer(owner, 0, 64, nullptr, nullptr);
}

} // namespace tally

#endif
