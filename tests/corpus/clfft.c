/* SPDX-License-Identifier: MIT */
#include "library.h"

#include <clFFT.h>

static void transform(int releases_buffer, int tears_down)
{
    clfftSetupData setup = {clfftVersionMajor, clfftVersionMinor, clfftVersionPatch, 0};
    clfftPlanHandle plan = 0;
    size_t length = COUNT / 2;
    cl_mem other = new_floats(COUNT);
    cl_mem signal = new_floats(COUNT); /* buffer */

    REQUIRE(!clfftSetup(&setup));
    REQUIRE(!clfftCreateDefaultPlan(&plan, context, CLFFT_1D, &length)); /* plan */
    REQUIRE(!clfftBakePlan(plan, 1, &queue, NULL, NULL));                /* bake */
    REQUIRE(
        !clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &queue, 0, NULL, NULL, &signal, NULL, NULL));
    CHECK(clFinish(queue));
    clReleaseMemObject(other);
    if (releases_buffer)
        clReleaseMemObject(signal);
    if (tears_down)
        REQUIRE(!clfftDestroyPlan(&plan) && !clfftTeardown());
}

static void correct(void)
{
    transform(1, 1);
}

static void buffer(void)
{
    transform(0, 1);
}

static void no_teardown(void)
{
    transform(1, 0);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"correct", correct}, {"buffer", buffer}, {"no-teardown", no_teardown}, {NULL, NULL}};

    return run_case(cases, argc, argv);
}
