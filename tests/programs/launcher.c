/* SPDX-License-Identifier: MIT */
/*
 * Launches kernels from a file, and prints all that it can observe of them.
 *
 *     launcher HOW FILE OPTIONS [KERNEL ITEMS GROUP ARGUMENT... ,]...
 *
 * HOW is source, clone, linked (with NAME_library.cl for NAME.cl), save or load (a
 * binary in "binary"). An argument is a letter and a number, which make_argument() explains.
 */
#include "session.h"

#include <stdbool.h>

#define MOST_ARGUMENTS 16
#define MOST_BYTES (1 << 20)

struct argument {
    char letter;
    size_t size;
    cl_mem memory;
    cl_mem parent;
    cl_sampler sampler;
    void *block;
    void *inner;
    void *host;
};

static char **words;
static int word_count;
static const char *how;
static cl_int counting[MOST_BYTES / sizeof(cl_int)];

static char *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");

    REQUIRE(file && fseek(file, 0, SEEK_END) == 0);
    *size = (size_t)ftell(file);
    char *text = calloc(*size + 1, 1);
    REQUIRE(text && fseek(file, 0, SEEK_SET) == 0 && fread(text, 1, *size, file) == *size);
    fclose(file);
    return text;
}

static cl_program from_source(const char *path)
{
    size_t size = 0;
    char *text = read_file(path, &size);
    cl_program program = clCreateProgramWithSource(context, 1, (const char **)&text, NULL, NULL);

    free(text);
    return program;
}

static void check_build(cl_program program, cl_int status)
{
    static char log[1 << 16];

    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, NULL);
    if (status != CL_SUCCESS)
        fputs(log, stderr);
    CHECK(status);
}

static cl_program link_program(const char *path, const char *options)
{
    char other[4096];
    const char *text = "#define FROM_HEADER 1\n";
    const char *name = "made/up.h";
    cl_program header = clCreateProgramWithSource(context, 1, &text, NULL, NULL);

    snprintf(other, sizeof other, "%.*s_library.cl", (int)(strlen(path) - strlen(".cl")), path);
    cl_program units[] = {from_source(path), from_source(other)};
    for (int i = 0; i < 2; i++)
        check_build(units[i],
                    clCompileProgram(units[i], 1, &device, options, 1, &header, &name, NULL, NULL));
    /* Only a compilation needs its headers. */
    remove("scratch.h");
    cl_program program = clLinkProgram(context, 1, &device, NULL, 2, units, NULL, NULL, NULL);
    REQUIRE(program != NULL);
    clReleaseProgram(units[0]);
    clReleaseProgram(units[1]);
    clReleaseProgram(header);
    return program;
}

static void save_binary(cl_program program)
{
    size_t size = 0;

    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size);
    FILE *file = fopen("binary", "wb");
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    REQUIRE(file && fwrite(binary, 1, size, file) == size && fclose(file) == 0);
    free(binary);
}

static cl_program load_binary(void)
{
    size_t size = 0;
    char *binary = read_file("binary", &size);
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &size,
                                                   (const unsigned char **)&binary, NULL, NULL);

    free(binary);
    return program;
}

static void *make_block(size_t size)
{
    void *block = clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0); /* block */

    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, block, counting, size, 0, NULL, NULL));
    return block;
}

static cl_mem make_buffer(cl_mem_flags flags, size_t size, void *content)
{
    return clCreateBuffer(context, flags, size, content, NULL); /* buffer */
}

static cl_mem make_image(cl_mem_flags flags, size_t side)
{
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, side, side};

    return clCreateImage(context, flags | CL_MEM_COPY_HOST_PTR,
                         &(cl_image_format){CL_RGBA, CL_SIGNED_INT32}, &shape, counting, NULL);
}

static void make_argument(struct argument *argument, cl_kernel kernel, cl_uint index)
{
    size_t size = argument->size;

    switch (argument->letter) {
    case 'i': /* an int */
        CHECK(clSetKernelArg(kernel, index, sizeof(cl_int), &(cl_int){(cl_int)size}));
        return;
    case 'l': /* bytes of local memory */
        CHECK(clSetKernelArg(kernel, index, size, NULL));
        return;
    case 's': /* a sampler that clamps, or with 0 one that does not */
        argument->sampler =
            clCreateSampler(context, CL_FALSE, size ? CL_ADDRESS_CLAMP_TO_EDGE : CL_ADDRESS_NONE,
                            CL_FILTER_NEAREST, NULL);
        CHECK(clSetKernelArg(kernel, index, sizeof(cl_sampler), &argument->sampler));
        return;
    case 'v': /* a pointer 16 bytes into a block */
        argument->block = make_block(size);
        CHECK(clSetKernelArgSVMPointer(kernel, index, (char *)argument->block + 16));
        return;
    case 'p': /* a block that holds only a pointer to another of this size */
        argument->inner = make_block(size);
        argument->block = make_block(sizeof(void *));
        CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, argument->block, &argument->inner, sizeof(void *),
                                 0, NULL, NULL));
        CHECK(clSetKernelArgSVMPointer(kernel, index, argument->block));
        CHECK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof(void *),
                                  &argument->inner));
        return;
    case 'u': /* the start of a larger buffer */
        argument->parent = make_buffer(CL_MEM_COPY_HOST_PTR, 2 * size, counting);
        argument->memory = clCreateSubBuffer(argument->parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                             &(cl_buffer_region){0, size}, NULL);
        break;
    case 'h': /* a buffer in the program's memory */
        argument->host = memcpy(aligned_alloc(4096, MOST_BYTES), counting, size);
        argument->memory = make_buffer(CL_MEM_USE_HOST_PTR, size, argument->host);
        break;
    case 'R': /* square images to read and to write */
    case 'W':
        argument->memory =
            make_image(argument->letter == 'R' ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY, size);
        break;
    case 'f': /* a fresh buffer, and one that is filled with zeros */
    case 'z':
        argument->memory = make_buffer(0, size, NULL);
        if (argument->letter == 'z')
            CHECK(clEnqueueFillBuffer(queue, argument->memory, "", 1, 0, size, 0, NULL, NULL));
        break;
    case 'n': /* null */
        break;
    default: /* a buffer: r to read, w to write, b for both */
        argument->memory =
            make_buffer(CL_MEM_COPY_HOST_PTR | (argument->letter == 'r'   ? CL_MEM_READ_ONLY
                                                : argument->letter == 'w' ? CL_MEM_WRITE_ONLY
                                                                          : 0),
                        size, counting);
    }
    CHECK(clSetKernelArg(kernel, index, sizeof(cl_mem), &argument->memory));
}

static void print_content(const struct argument *argument)
{
    static unsigned char content[MOST_BYTES];
    size_t size = argument->size;
    unsigned long sum = 0;

    if (size > MOST_BYTES)
        return;
    if (argument->letter == 'W') {
        CHECK(clEnqueueReadImage(queue, argument->memory, CL_TRUE, (size_t[3]){0},
                                 (size_t[]){size, size, 1}, 0, 0, content, 0, NULL, NULL));
        size *= size * sizeof(cl_int4);
    } else if (argument->block) {
        CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, content,
                                 argument->inner ? argument->inner : argument->block, size, 0, NULL,
                                 NULL));
    } else if (argument->memory && argument->letter != 'R') {
        size *= argument->parent ? 2 : 1;
        CHECK(clEnqueueReadBuffer(queue, argument->parent ? argument->parent : argument->memory,
                                  CL_TRUE, 0, size, content, 0, NULL, NULL));
    } else {
        return;
    }
    for (size_t i = 0; i < size; i++)
        sum = sum * 1000003 + content[i];
    printf(" %s%lx", memcmp(content, counting, size) ? "" : "untouched-", sum);
}

static void release(const struct argument *argument)
{
    if (argument->memory)
        clReleaseMemObject(argument->memory);
    if (argument->parent)
        clReleaseMemObject(argument->parent);
    if (argument->sampler)
        clReleaseSampler(argument->sampler);
    if (argument->block)
        clSVMFree(context, argument->block);
    if (argument->inner)
        clSVMFree(context, argument->inner);
    free(argument->host);
}

static void describe(cl_kernel kernel, cl_uint given)
{
    cl_uint count = 0;
    size_t group = 0;
    cl_ulong local = 0;

    CHECK(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    CHECK(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof group, &group,
                                   NULL));
    CHECK(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local, &local,
                                   NULL));
    printf(" %u %zu %lu %d", count, group, (unsigned long)local,
           clSetKernelArg(kernel, given, sizeof count, &count));
}

/* Returns how many words it has used. */
static int launch(cl_program program, char **word, int left)
{
    struct argument arguments[MOST_ARGUMENTS] = {0};
    cl_kernel kernel = clCreateKernel(program, word[0], NULL);
    size_t items = strtoul(word[1], NULL, 10);
    size_t group = strtoul(word[2], NULL, 10);
    cl_uint count = 0;

    REQUIRE(kernel != NULL);
    for (; 3 + (int)count < left && *word[3 + count] != ','; count++) {
        arguments[count].letter = *word[3 + count];
        arguments[count].size = strtoul(word[3 + count] + 1, NULL, 10);
        make_argument(&arguments[count], kernel, count);
    }
    if (strcmp(how, "clone") == 0) {
        cl_kernel clone = clCloneKernel(kernel, NULL);
        clReleaseKernel(kernel);
        kernel = clone;
    }
    printf("%s:", word[0]);
    describe(kernel, count);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, 0, &items, &group, 0, 0, 0)); /* launch */
    clReleaseKernel(kernel);
    CHECK(clFinish(queue));
    for (cl_uint i = 0; i < count; i++) {
        print_content(&arguments[i]);
        release(&arguments[i]);
    }
    printf("\n");
    return 4 + (int)count;
}

static void launch_all(void)
{
    const char *path = words[0];
    bool links = strcmp(how, "linked") == 0;
    cl_program program = links                      ? link_program(path, words[1])
                         : strcmp(how, "load") == 0 ? load_binary()
                                                    : from_source(path);

    for (size_t i = 0; i < sizeof counting / sizeof *counting; i++)
        counting[i] = (cl_int)i;
    if (!links)
        check_build(program, clBuildProgram(program, 1, &device, words[1], NULL, NULL));
    if (strcmp(how, "save") == 0)
        save_binary(program);
    for (int at = 2; at + 2 < word_count;)
        at += launch(program, words + at, word_count - at);
    clReleaseProgram(program);
}

int main(int argc, char **argv)
{
    REQUIRE(argc >= 4);
    how = argv[1];
    words = argv + 2;
    word_count = argc - 2;
    return run_case((struct test_case[]){{how, launch_all}, {0}}, 2, argv);
}
