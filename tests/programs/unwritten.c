/* SPDX-License-Identifier: MIT */
/*
 * Each case fills a buffer in its own way, and has a kernel read it. With a number of 1 it leaves
 * out bytes 68 to 71, which are element 17.
 */
#include "session.h"

#define LENGTH 64
#define SIZE (LENGTH * sizeof(cl_int))
#define HOLE (17 * sizeof(cl_int))
#define AFTER_HOLE (HOLE + (size_t)rounds * sizeof(cl_int))

static const char *source = "kernel void sum(global const int *in, global int *out)\n"
                            "{ atomic_add(out, in[get_global_id(0)]); }\n"
                            "kernel void set(global int *out, int hole)\n"
                            "{ if (get_global_id(0) != hole) out[get_global_id(0)] = 3; }\n";
static const cl_int zeros[LENGTH];
static cl_program program;
static cl_event gate;

static cl_mem fresh(size_t size)
{
    return clCreateBuffer(context, 0, size, NULL, NULL); /* fresh */
}

static cl_kernel kernel_named(const char *name)
{
    if (!program) {
        program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
        CHECK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    }
    return clCreateKernel(program, name, NULL);
}

static void launch(cl_kernel kernel)
{
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){LENGTH}, NULL, gate != NULL,
                                 gate ? &gate : NULL, NULL));
    clReleaseKernel(kernel);
}

static void set_on_device(cl_mem buffer, cl_int hole)
{
    cl_kernel kernel = kernel_named("set");

    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    CHECK(clSetKernelArg(kernel, 1, sizeof hole, &hole));
    launch(kernel);
}

/* Reads the buffer, or else the block. */
static void start_sum(cl_mem buffer, void *block)
{
    cl_kernel kernel = kernel_named("sum");
    cl_mem out = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, SIZE, (void *)zeros, NULL);

    CHECK(block ? clSetKernelArgSVMPointer(kernel, 0, block)
                : clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &out));
    launch(kernel);
    clReleaseMemObject(out);
}

static void finish(cl_mem buffer)
{
    CHECK(clFinish(queue));
    clReleaseProgram(program);
    if (buffer)
        clReleaseMemObject(buffer);
}

static void sum(cl_mem buffer)
{
    start_sum(buffer, NULL);
    finish(buffer);
}

static void write_around_hole(cl_command_queue through, cl_mem buffer, size_t start)
{
    CHECK(clEnqueueWriteBuffer(through, buffer, CL_TRUE, start, HOLE, zeros, 0, NULL, NULL));
    CHECK(clEnqueueFillBuffer(through, buffer, zeros, 1, start + AFTER_HOLE, SIZE - AFTER_HOLE, 0,
                              NULL, NULL));
}

static void writes(void)
{
    cl_mem buffer = fresh(SIZE);

    write_around_hole(queue, buffer, 0);
    sum(buffer);
}

/* The second launch sees that all is written, and the later ones go by that. */
static void kernels(void)
{
    cl_mem buffer = fresh(SIZE);

    set_on_device(buffer, rounds ? 17 : -1);
    for (int i = 0; i < 4; i++) {
        start_sum(buffer, NULL);
        CHECK(clFinish(queue));
    }
    finish(buffer);
}

static void maps(void)
{
    cl_mem buffer = fresh(SIZE);
    size_t parts[2][2] = {{0, HOLE}, {AFTER_HOLE, SIZE - AFTER_HOLE}};

    set_on_device(buffer, 17);
    for (int i = 0; i < 2; i++) {
        void *region = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, parts[i][0],
                                          parts[i][1], 0, NULL, NULL, NULL);
        memset(region, 0, parts[i][1]);
        CHECK(clEnqueueUnmapMemObject(queue, buffer, region, 0, NULL, NULL));
    }
    sum(buffer);
}

/* The hole is in the second column of a matrix with eight. */
static void rectangles(void)
{
    const size_t row = 8 * sizeof(cl_int);
    cl_mem buffer = fresh(SIZE);

    set_on_device(buffer, 17);
    CHECK(clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, (size_t[]){AFTER_HOLE % row, 1, 0},
                                   (size_t[3]){0}, (size_t[]){8, 3, 1}, row, 0, 0, 0, zeros, 0,
                                   NULL, NULL));
    sum(buffer);
}

/* The target starts wholly written, and the source lies without gaps where the target has some. */
static void copies(void)
{
    cl_mem from = fresh(SIZE);
    cl_mem between = fresh(2 * SIZE);
    cl_mem to = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, SIZE, (void *)zeros, NULL);
    const size_t origin[3] = {0};
    const size_t region[3] = {32, SIZE / 32, 1};

    write_around_hole(queue, from, 0);
    CHECK(clEnqueueCopyBufferRect(queue, from, between, origin, origin, region, 0, 0, 64, 0, 0,
                                  NULL, NULL));
    for (size_t at = 0; at < SIZE; at += 32)
        CHECK(clEnqueueCopyBuffer(queue, between, to, 2 * at, at, 32, 0, NULL, NULL));
    clReleaseMemObject(from);
    clReleaseMemObject(between);
    sum(to);
}

static void parts(void)
{
    cl_mem whole = fresh(4 << 20);

    write_around_hole(queue, whole, 4096);
    sum(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){4096, SIZE},
                          NULL));
    clReleaseMemObject(whole);
}

static void blocks(void)
{
    char *block = clSVMAlloc(context, CL_MEM_READ_WRITE, SIZE, 0);

    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, block, zeros, HOLE, 0, NULL, NULL));
    CHECK(
        clEnqueueSVMMemFill(queue, block + AFTER_HOLE, zeros, 1, SIZE - AFTER_HOLE, 0, NULL, NULL));
    start_sum(NULL, block);
    finish(NULL);
    clSVMFree(context, block);
}

/* The writes are enqueued after the launch, and run before it. */
static void held(void)
{
    cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem buffer = fresh(SIZE);

    gate = clCreateUserEvent(context, NULL);
    start_sum(buffer, NULL);
    write_around_hole(other, buffer, 0);
    CHECK(clFinish(other));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    finish(buffer);
    clReleaseEvent(gate);
    clReleaseCommandQueue(other);
}

/* Only Valgrind knows of these holes, each of which is in a buffer from a line of its own. */
static void uploads(void)
{
    char *content = malloc(SIZE);
    cl_mem buffers[3] = {fresh(SIZE)};
    cl_int back[LENGTH];

    memset(content, 0, HOLE);
    memset(content + AFTER_HOLE, 0, SIZE - AFTER_HOLE);
    CHECK(clEnqueueWriteBuffer(queue, buffers[0], CL_TRUE, 0, SIZE, content, 0, NULL, NULL));
    buffers[1] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, SIZE, content, NULL);
    buffers[2] = fresh(SIZE);
    void *region =
        clEnqueueMapBuffer(queue, buffers[2], CL_TRUE, CL_MAP_WRITE, 0, SIZE, 0, NULL, NULL, NULL);
    memset(region, 0, HOLE);
    memset((char *)region + AFTER_HOLE, 0, SIZE - AFTER_HOLE);
    CHECK(clEnqueueUnmapMemObject(queue, buffers[2], region, 0, NULL, NULL));
    for (int i = 0; i < 3; i++) {
        start_sum(buffers[i], NULL);
        clReleaseMemObject(buffers[i]);
    }
    free(content);

    cl_mem result = fresh(SIZE);
    set_on_device(result, rounds ? 17 : -1);
    CHECK(clEnqueueReadBuffer(queue, result, CL_TRUE, 0, SIZE, back, 0, NULL, NULL));
    if (back[16] != 3 || back[18] != 3)
        puts("wrong");
    if (back[17] == 5) /* comes-back */
        puts("five");
    finish(result);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {{"writes", writes},   {"kernels", kernels},
                                             {"maps", maps},       {"rectangles", rectangles},
                                             {"copies", copies},   {"parts", parts},
                                             {"blocks", blocks},   {"held", held},
                                             {"uploads", uploads}, {0}};

    return run_case(cases, argc, argv);
}
