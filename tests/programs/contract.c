/* SPDX-License-Identifier: MIT */
/* Corners of the specification and of C. Cases named ok-* are correct; the others have one fault.
 */
#include "session.h"

#include <CL/cl_ext.h>
#include <sched.h>

#define NEW_BUFFER() clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL)

static cl_mem kept;

static void CL_CALLBACK on_linked(cl_program program, void *release)
{
    cl_build_status status;

    CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status,
                                NULL));
    if (release)
        CHECK(clReleaseProgram(program));
}

static void link_programs(void *release_in_callback, int release_after)
{
    const char *source = "__kernel void nothing(void) {}";
    cl_program part = clCreateProgramWithSource(context, 1, &source, NULL, NULL);

    CHECK(clCompileProgram(part, 1, &device, NULL, 0, NULL, NULL, NULL, NULL));
    for (long i = 0; i < rounds; i++) {
        cl_program whole = clLinkProgram(context, 1, &device, NULL, 1, &part, on_linked, /* link */
                                         release_in_callback, NULL);
        if (release_after)
            CHECK(clReleaseProgram(whole));
    }
    CHECK(clReleaseProgram(part));
}

static void link_and_release(void)
{
    link_programs(NULL, 1);
}

static void release_in_link_callback(void)
{
    link_programs(&kept, 0);
}

static void link_and_leak(void)
{
    link_programs(NULL, 0);
}

/* The wait list is invalid, so the call frees nothing. */
static void *block_after_refused_free(void)
{
    void *block = clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0); /* refused-free */

    REQUIRE(clEnqueueSVMFree(queue, 1, &block, NULL, NULL, 1, NULL, NULL) != CL_SUCCESS);
    return block;
}

static void refused_free(void)
{
    block_after_refused_free();
}

static void retried_free(void)
{
    clSVMFree(context, block_after_refused_free());
}

static void *mapped_block(void)
{
    char *block = clSVMAlloc(context, CL_MEM_READ_WRITE, BYTES, 0);

    CHECK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, block, 64, 0, NULL, NULL));
    CHECK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, block + 128, 64, 0, NULL, NULL));
    return block;
}

static void free_while_mapped(void)
{
    void *block = mapped_block();

    clSVMFree(context, mapped_block());
    CHECK(clEnqueueSVMFree(queue, 1, &block, NULL, NULL, 0, NULL, NULL) | clFinish(queue));
}

static void free_beside_a_map(void)
{
    cl_mem mem = clCreateBuffer(context, 0, BYTES, NULL, NULL);

    clEnqueueMapBuffer(queue, mem, CL_TRUE, CL_MAP_READ, 0, 64, 0, NULL, NULL, NULL); /* beside */
    free_while_mapped();
    CHECK(clReleaseMemObject(mem));
}

/* The buffer keeps the context alive in the driver. */
static void use_queried_context(int query_first)
{
    cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_mem mem = clCreateBuffer(other, 0, BYTES, NULL, NULL);

    if (!query_first)
        CHECK(clReleaseContext(other));
    CHECK(clGetMemObjectInfo(mem, CL_MEM_CONTEXT, sizeof(cl_context), &other, NULL));
    if (query_first)
        CHECK(clReleaseContext(other));
    CHECK(clReleaseEvent(clCreateUserEvent(other, NULL))); /* queried-then-stale */
    CHECK(clReleaseMemObject(mem));
}

static void queried_then_stale(void)
{
    use_queried_context(1);
}

static void released_then_queried(void)
{
    use_queried_context(0);
}

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *done)
{
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    __atomic_store_n((int *)done, 1, __ATOMIC_RELEASE);
}

/* The gate keeps the event alive in the driver. */
static void watch_released_event(int misuse)
{
    cl_event gate = clCreateUserEvent(context, NULL);
    cl_event event;
    cl_uint count;
    int done = 0;

    CHECK(clEnqueueMarkerWithWaitList(queue, 1, &gate, &event));
    CHECK(clSetEventCallback(event, CL_COMPLETE, on_complete, &done));
    CHECK(clReleaseEvent(event));
    if (misuse)
        clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, NULL); /* outside */
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue) | clReleaseEvent(gate));
    while (!__atomic_load_n(&done, __ATOMIC_ACQUIRE))
        sched_yield();
}

static void use_in_callback(void)
{
    watch_released_event(0);
}

static void use_outside_callback(void)
{
    watch_released_event(1);
}

static void CL_CALLBACK release_other(cl_mem dying, void *other)
{
    REQUIRE(dying != other && clReleaseMemObject(other) == CL_SUCCESS);
}

static void release_within_release(void)
{
    cl_mem mem = NEW_BUFFER();

    CHECK(clSetMemObjectDestructorCallback(mem, release_other, NEW_BUFFER()));
    CHECK(clReleaseMemObject(mem));
}

#define MAP() clEnqueueMapBuffer(queue, mem, CL_TRUE, CL_MAP_READ, 0, BYTES, 0, NULL, NULL, NULL)

static void three_maps(void)
{
    cl_mem mem = NEW_BUFFER();

    for (int i = 0; i < 3; i++) {
        REQUIRE(MAP() != NULL); /* three-maps */
        CHECK(clEnqueueUnmapMemObject(queue, mem, MAP(), 0, NULL, NULL));
    }
    CHECK(clFinish(queue) | clReleaseMemObject(mem));
}

static __attribute__((noinline)) cl_mem with_scratch(int size)
{
    volatile char scratch[size];

    scratch[0] = 0;
    cl_mem mem = NEW_BUFFER();
    return scratch[0] ? NULL : mem;
}

static __attribute__((noinline)) void keeper(int size)
{
    kept = with_scratch(size);
}

static __attribute__((noinline)) void loser(int size)
{
    volatile char name[256] = {0};

    name[0] = with_scratch(size) ? 'y' : 'n';
}

/* For one of the sizes, the two callers' calls are at the same depth in the stack. */
static void variable_array(void)
{
    for (int size = 256; size < 320; size += 16) {
        void (*volatile const jobs[])(int) = {keeper, loser};
        for (int i = 0; i < 2; i++)
            jobs[i](i ? 16 : size);
        CHECK(clReleaseMemObject(kept));
    }
}

static void descend(long path, int depth)
{
    if (depth == 0)
        CHECK(clReleaseEvent(clCreateUserEvent(context, NULL)));
    else if (path % 2)
        descend((path - 1) / 2, depth - 1);
    else
        descend(path / 2, depth - 1);
}

static void many_stacks(void)
{
    for (long i = 0; i < rounds; i++)
        descend(i, 20);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"ok-link", link_and_release},
        {"ok-release-in-link-callback", release_in_link_callback},
        {"link", link_and_leak},
        {"ok-retried-free", retried_free},
        {"refused-free", refused_free},
        {"ok-released-then-queried", released_then_queried},
        {"queried-then-stale", queried_then_stale},
        {"ok-use-in-callback", use_in_callback},
        {"outside", use_outside_callback},
        {"ok-release-within-release", release_within_release},
        {"ok-free-while-mapped", free_while_mapped},
        {"beside", free_beside_a_map},
        {"three-maps", three_maps},
        {"variable-array", variable_array},
        {"ok-many-stacks", many_stacks},
        {NULL, NULL},
    };

    return run_case(cases, argc, argv);
}
