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

inline void sum(cl_context owner, bool fails)
{
    cl_mem scratch = clCreateBuffer(owner, 0, 64, nullptr, nullptr); /* scratch */

    if (!fails)
        clReleaseMemObject(scratch);
}

} // namespace tally

/* A class that is named like its directory is no library. */
struct Tally {
    static void reset(cl_context owner)
    {
        clCreateUserEvent(owner, nullptr); /* class */
    }
};

#endif
