/* SPDX-License-Identifier: MIT */
/*
 * Host memory that commands use. "correct" learns of completion in every way that there is. The
 * faults are independent, so one run makes them all: "early" before the driver may start, and
 * "late" once it has had time to finish. A comment marks each line that a test expects.
 */
#include "session.h"

#include <semaphore.h>
#include <unistd.h>

static cl_mem buffer;
static cl_event gate; /* or NULL */
static volatile cl_int sink;

#define AFTER_GATE gate != NULL, gate ? &gate : NULL

static cl_int *new_array(void)
{
    return calloc(COUNT, sizeof(cl_int));
}

static void use_and_free(cl_int *array)
{
    array[1] = array[0] + array[COUNT - 1];
    free(array);
}

static cl_int *download(cl_command_queue from, cl_event *event)
{
    cl_int *array = new_array();

    CHECK(clEnqueueReadBuffer(from, buffer, CL_FALSE, 0, BYTES, array, 0, NULL, event));
    CHECK(clFlush(from));
    return array;
}

static void wait_for(cl_event event)
{
    CHECK(clWaitForEvents(1, &event));
    CHECK(clReleaseEvent(event));
}

static void learn_by_event(void)
{
    cl_event event;
    cl_int *array = download(queue, &event);

    wait_for(event);
    use_and_free(array);

    array = download(queue, &event);
    for (cl_int status = CL_QUEUED; status != CL_COMPLETE; usleep(1000))
        CHECK(
            clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    use_and_free(array);
    CHECK(clReleaseEvent(event));
}

static sem_t called_back;

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *array)
{
    REQUIRE(event && status == CL_COMPLETE);
    use_and_free(array);
    sem_post(&called_back);
}

static void learn_by_callback(void)
{
    cl_event event;
    cl_int *array = new_array();

    sem_init(&called_back, 0, 0);
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, BYTES, array, 0, NULL, &event));
    CHECK(clSetEventCallback(event, CL_COMPLETE, on_complete, array));
    CHECK(clFlush(queue));
    sem_wait(&called_back);
    CHECK(clReleaseEvent(event));
}

static void learn_by_later_command(void)
{
    cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
    cl_int *array = download(queue, NULL);
    cl_int first;
    cl_event event;

    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof first, &first, 0, NULL, NULL));
    use_and_free(array);

    array = download(queue, &event);
    CHECK(clEnqueueBarrierWithWaitList(other, 1, &event, NULL));
    CHECK(clFinish(other));
    use_and_free(array);
    CHECK(clReleaseEvent(event) | clReleaseCommandQueue(other));
}

static void learn_out_of_order(void)
{
    cl_command_queue loose =
        clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_event event;

    if (!loose)
        return;
    cl_int *array = download(loose, NULL);
    CHECK(clEnqueueMarkerWithWaitList(loose, 0, NULL, &event));
    wait_for(event);
    use_and_free(array);
    CHECK(clReleaseCommandQueue(loose));
}

static void leave_alone(void)
{
    cl_int *array = download(queue, NULL);
    cl_int local[64] = {0};

    /* A later command may have it, a source may be read, and the neighbours are the program's. */
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, array, 0, NULL, NULL));
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 62 * sizeof *local, local + 1, 0, NULL,
                               NULL));
    local[0] = local[63] = local[8];
    CHECK(clFinish(queue));
    use_and_free(array);
}

static void use_the_gaps(void)
{
    const size_t origin[3] = {0};
    const size_t region[3] = {16, 1, 4};
    char *host = calloc(4, 64);

    CHECK(clEnqueueReadBufferRect(queue, buffer, CL_FALSE, origin, origin, region, 0, 0, 64, 0,
                                  host, 0, NULL, NULL));
    host[20] = 1;
    CHECK(clFinish(queue));
    free(host);
}

/* Wide loads, aligned or not, take in both the source and what lies before it. */
static void load_across_the_edge(void)
{
    typedef cl_int wide __attribute__((vector_size(16), aligned(4)));
    cl_int *array = new_array();

    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES / 2, array + 16, 0, NULL, NULL));
    for (int i = 0; i < 64; i++) {
        wide some = *(volatile wide *)(array + 13 + i);
        REQUIRE(!some[0] && !some[3]);
    }
    CHECK(clFinish(queue));
    free(array);
}

static void hold_an_unmap_back(void)
{
    cl_event written = clCreateUserEvent(context, NULL);
    cl_int *view =
        clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, BYTES, 0, NULL, NULL, NULL);

    CHECK(clEnqueueUnmapMemObject(queue, buffer, view, 1, &written, NULL));
    view[0] = 0;
    CHECK(clSetUserEventStatus(written, CL_COMPLETE));
    CHECK(clFinish(queue));
    CHECK(clReleaseEvent(written));
}

static void map_twice(void)
{
    for (int i = 0; i < 2; i++) {
        cl_int *view =
            clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, BYTES, 0, NULL, NULL, NULL);
        view[9] = i;
        CHECK(clEnqueueUnmapMemObject(queue, buffer, view, 0, NULL, NULL));
    }
    CHECK(clFinish(queue));
}

static void open_buffer(void)
{
    static cl_int zeros[COUNT];

    buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, zeros, NULL);
}

static void correct(void)
{
    open_buffer();
    learn_by_event();
    learn_by_callback();
    learn_by_later_command();
    learn_out_of_order();
    leave_alone();
    use_the_gaps();
    load_across_the_edge();
    hold_an_unmap_back();
    map_twice();
    CHECK(clReleaseMemObject(buffer));
}

static void give_time(void)
{
    /* Oclgrind runs commands inside a flush, where it would wait for the gate. */
    if (gate)
        return;
    CHECK(clFlush(queue));
    usleep(100000);
}

static void touch_too_soon(cl_int *source, cl_int *destination, cl_int *freed)
{
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, source, AFTER_GATE, NULL));
    give_time();
    source[3] = 1; /* early-write */
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, BYTES, destination, AFTER_GATE, NULL));
    give_time();
    sink = destination[5]; /* early-read */
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, freed, AFTER_GATE, NULL));
    give_time();
    free(freed); /* early-free */
}

static void upload_local(void)
{
    cl_int local[256] = {1};

    clEnqueueWriteBuffer(queue, buffer, 0, 0, 1024, local, AFTER_GATE, NULL); /* out-of-scope */
    give_time();
}

static void use_after_unmap(void)
{
    cl_int *view =
        clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, BYTES, 0, NULL, NULL, NULL);

    CHECK(clEnqueueUnmapMemObject(queue, buffer, view, 0, NULL, NULL));
    sink = view[9]; /* after-unmap */
    CHECK(clFinish(queue));
}

static void free_backing(void)
{
    void *host = memset(aligned_alloc(BYTES, BYTES), 0, BYTES);
    cl_mem borrowed = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, host, NULL);

    free(host); /* backing-freed */
    CHECK(clEnqueueCopyBuffer(queue, borrowed, buffer, 0, 0, BYTES, 0, NULL, NULL));
    CHECK(clFinish(queue));
    CHECK(clReleaseMemObject(borrowed));
}

static void short_rectangle(void)
{
    const size_t origin[3] = {0};
    const size_t region[3] = {64, 8, 1};
    void *host = calloc(1, 7 * 66 + 63); /* short-rect */

    CHECK(clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, origin, origin, region, 64, 0, 66, 0,
                                   host, 0, NULL, NULL));
    free(host);
}

static void unset_size(void)
{
    volatile size_t *size = malloc(sizeof *size);
    cl_mem mem = clCreateBuffer(context, 0, 64 + (*size & 4), NULL, NULL); /* unset-size */

    CHECK(clReleaseMemObject(mem));
    free((void *)size);
}

static void late(void)
{
    cl_int *source = new_array();
    cl_int *destination = new_array();

    open_buffer();
    touch_too_soon(source, destination, new_array());
    upload_local();
    if (gate)
        CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
    use_after_unmap();
    free_backing();
    short_rectangle();
    unset_size();
    free(source);
    free(destination);
    CHECK(clReleaseMemObject(buffer));
}

static void early(void)
{
    gate = clCreateUserEvent(context, NULL);
    late();
    CHECK(clReleaseEvent(gate));
}

/* In an out-of-order queue, a blocking command says nothing of the others. */
static void wrong_wait(void)
{
    cl_command_queue loose =
        clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_int first;

    open_buffer();
    cl_int *array = download(loose, NULL);
    CHECK(clEnqueueReadBuffer(loose, buffer, CL_TRUE, 0, sizeof first, &first, 0, NULL, NULL));
    CHECK(clFinish(queue));
    sink = array[0]; /* wrong-wait */
    CHECK(clFinish(loose));
    free(array);
    CHECK(clReleaseMemObject(buffer) | clReleaseCommandQueue(loose));
}

static void first_caller(void)
{
    cl_int *array = download(queue, NULL);

    sink = array[0]; /* first-caller */
    CHECK(clFinish(queue));
    free(array);
}

static void second_caller(void)
{
    cl_int *array = download(queue, NULL);
    cl_mem copy = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, array, NULL); /* copied */

    CHECK(clFinish(queue));
    CHECK(clReleaseMemObject(copy));
    free(array);
}

static void small_ones(void)
{
    cl_int *result = malloc(sizeof *result);
    cl_int value = 0;

    CHECK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, sizeof *result, result, 0, NULL, NULL));
    sink = *result;                                                      /* small-read */
    clEnqueueWriteBuffer(queue, buffer, 0, 0, 4, &value, 0, NULL, NULL); /* small-write */
    value++;
    CHECK(clFinish(queue));
    free(result);
}

/* A pattern and an argument are copied at once. A source may be read for that. */
static void values(void)
{
    cl_program program = build_program();
    cl_kernel kernel = clCreateKernel(program, "inc", NULL);
    cl_int *source = new_array();

    open_buffer();
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, source, 0, NULL, NULL));
    CHECK(clEnqueueFillBuffer(queue, buffer, source, 4, 0, BYTES, 0, NULL, NULL));
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), source));
    cl_int *first = download(queue, NULL);
    CHECK(clEnqueueFillBuffer(queue, buffer, first, 4, 0, BYTES, 0, NULL, NULL)); /* pattern */
    cl_int *second = download(queue, NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), second)); /* value */
    CHECK(clFinish(queue));
    CHECK(clReleaseMemObject(buffer) | clReleaseKernel(kernel) | clReleaseProgram(program));
    free(source);
    free(first);
    free(second);
}

/* Memory that is shared with the device excuses no other memory. */
static void subtle(void)
{
    cl_int *shared = new_array();
    cl_mem borrowed = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, shared, NULL);

    open_buffer();
    first_caller();
    second_caller();
    small_ones();
    CHECK(clReleaseMemObject(buffer) | clReleaseMemObject(borrowed));
    free(shared);
}

/* The overruns are too short to leave a driver's padding. */
static void shared_blocks(void)
{
    const size_t size = BYTES - 16;
    char *block = clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0);
    cl_int *host = new_array();

    REQUIRE(block != NULL);
    CHECK(clReleaseContext(clCreateContext(NULL, 1, &device, NULL, NULL, NULL)));
    CHECK(clEnqueueSVMMemFill(queue, block, host, 4, size, 0, NULL, NULL));
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, block + 8, host, size - 8, 0, NULL, NULL));
    clEnqueueSVMMemcpy(queue, CL_TRUE, block, host, size + 1, 0, NULL, NULL); /* into-svm */
    clEnqueueSVMMemcpy(queue, CL_TRUE, host, block + 8, size, 0, NULL, NULL); /* from-svm */
    clEnqueueSVMMemFill(queue, block, host, 4, size + 4, 0, NULL, NULL);      /* fill-svm */
    clEnqueueSVMMemcpy(queue, CL_TRUE, block + size, host, 4, 0, NULL, NULL); /* after-svm */
    CHECK(clFinish(queue));
    clSVMFree(context, block);
    free(host);
}

static void launch(size_t bytes, int release_first)
{
    const size_t size = COUNT;
    cl_program program = build_program();
    cl_kernel kernel = clCreateKernel(program, "inc", NULL);
    cl_int *zeros = new_array();
    cl_mem mem = clCreateBuffer(context, 0, bytes, NULL, NULL); /* kernels-buffer */

    CHECK(clEnqueueWriteBuffer(queue, mem, CL_TRUE, 0, bytes, zeros, 0, NULL, NULL));
    free(zeros);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &mem));
    if (release_first)
        CHECK(clReleaseMemObject(mem));
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL); /* launch */
    clFinish(queue);
    if (!release_first)
        CHECK(clReleaseMemObject(mem));
    CHECK(clReleaseKernel(kernel) | clReleaseProgram(program));
}

static void overrun(void)
{
    launch(BYTES - 128, 0);
}

static void stale_argument(void)
{
    launch(BYTES, 1);
}

static void failed_call(void)
{
    cl_int first;

    open_buffer();
    for (int i = 0; i < rounds; i++)
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, BYTES, 4, &first, 0, NULL, NULL); /* failed */
    CHECK(clReleaseMemObject(buffer));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"correct", correct},         {"early", early},     {"late", late},
        {"wrong-wait", wrong_wait},   {"subtle", subtle},   {"values", values},
        {"svm", shared_blocks},       {"overrun", overrun}, {"stale-argument", stale_argument},
        {"failed-call", failed_call}, {NULL, NULL},
    };

    return run_case(cases, argc, argv);
}
