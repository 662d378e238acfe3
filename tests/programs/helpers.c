/* SPDX-License-Identifier: MIT */
/* Objects that are made by helpers, by their owners, and several at a time. */
#include "session.h"

#include <pthread.h>

static volatile int calls;

/* The counting keeps a compiler from making tail calls of these. */
static cl_mem device_alloc(void)
{
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL); /* helper */

    calls++;
    return buffer;
}

static cl_mem new_tensor(void)
{
    cl_mem buffer = device_alloc(); /* tensor */

    calls++;
    return buffer;
}

static void tidy(void)
{
    clReleaseMemObject(device_alloc());
    clReleaseMemObject(new_tensor());
}

static void lose_first(void)
{
    for (long i = 0; i < rounds; i++)
        device_alloc(); /* first */
}

static void lose_second(void)
{
    for (long i = 0; i < rounds; i++)
        (void)device_alloc(); /* second */
    calls++;
}

static void lose_tensor(void)
{
    new_tensor(); /* nested */
    calls++;
}

static void *release(void *buffer)
{
    clReleaseMemObject(buffer);
    return NULL;
}

static void hand_to_a_thread(void)
{
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        cl_mem buffer = device_alloc();
        if (i && pthread_create(&thread, NULL, release, buffer) == 0)
            pthread_join(thread, NULL);
    }
}

static void release_when_done(cl_event event, cl_int status, void *buffer)
{
    clReleaseMemObject(buffer);
}

static void hand_to_a_callback(void)
{
    cl_event event = clCreateUserEvent(context, NULL);

    clSetEventCallback(event, CL_COMPLETE, release_when_done, device_alloc());
    clSetUserEventStatus(event, CL_COMPLETE);
    clReleaseEvent(event);
}

static void share(cl_mem buffer)
{
    clRetainMemObject(buffer);
    calls++;
}

static void keep_first(cl_mem buffer)
{
    share(buffer);
    calls++;
}

static void keep_second(cl_mem buffer)
{
    calls--;
    share(buffer);
    calls++;
}

static void keep(void)
{
    cl_mem buffer = device_alloc();

    keep_first(buffer);
    if (rounds > 3)
        keep_second(buffer);
    clReleaseMemObject(buffer);
}

static void job(int fails)
{
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL); /* job buffer */
    cl_event event = clCreateUserEvent(context, NULL);                             /* job event */

    clSetUserEventStatus(event, CL_COMPLETE);
    if (fails)
        return;
    clReleaseEvent(event);
    clReleaseMemObject(buffer);
}

static void fail_one_job(void)
{
    for (int i = 0; i < 100; i++)
        job(i == 50);
}

static void fail_another_job(void)
{
    for (long i = 0; i < rounds; i++)
        job(i == 1);
}

static void only_fail(void)
{
    job(1);
    calls++;
}

static void forget_two(void)
{
    clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
    clSetUserEventStatus(clCreateUserEvent(context, NULL), CL_COMPLETE);
}

static void skip_teardown(void)
{
    cl_context own = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);

    clCreateCommandQueue(own, device, 0, NULL);
    calls++;
}

static void retain_one(void)
{
    cl_mem buffer = device_alloc();

    clRetainMemObject(buffer); /* retain */
    clReleaseMemObject(buffer);
}

static const struct test_case steps[] = {{"tidy", tidy},
                                         {"first", lose_first},
                                         {"second", lose_second},
                                         {"nested", lose_tensor},
                                         {"thread", hand_to_a_thread},
                                         {"job", fail_one_job},
                                         {"another-job", fail_another_job},
                                         {"two", forget_two},
                                         {"teardown", skip_teardown},
                                         {"retain", retain_one},
                                         {"callback", hand_to_a_callback},
                                         {"keep", keep},
                                         {"only-fail", only_fail},
                                         {NULL, NULL}};

static char *wanted;

static void take_steps(void)
{
    for (char *name = strtok(wanted, ","); name; name = strtok(NULL, ","))
        for (const struct test_case *step = steps; step->name; step++)
            if (strcmp(step->name, name) == 0)
                step->run();
}

/* Usage: helpers STEP,... [ROUNDS] */
int main(int argc, char **argv)
{
    REQUIRE(argc > 1);
    wanted = strdup(argv[1]);
    int status = run_case((struct test_case[]){{argv[1], take_steps}, {NULL, NULL}}, argc, argv);
    free(wanted);
    return status;
}
