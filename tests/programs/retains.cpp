/* SPDX-License-Identifier: MIT */
/* Many balanced retains of one buffer, and some that are not. Comments mark expected lines. */
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

#include <csignal>
#include <cstdlib>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

namespace
{

void *volatile escaped;
volatile int rounds = 50;

void borrow(cl_mem buffer)
{
    clRetainMemObject(buffer);
    clReleaseMemObject(buffer);
}

void acquire(cl_mem buffer)
{
    clRetainMemObject(buffer); /* acquire */
    escaped = nullptr;
}

void give_back(cl_mem buffer)
{
    clReleaseMemObject(buffer);
    escaped = nullptr;
}

void keep(cl_mem buffer)
{
    clRetainMemObject(buffer); /* keep */
    borrow(buffer);
    escaped = buffer;
}

__attribute__((noinline)) void end_in_a_tail_call(cl_mem buffer)
{
    clRetainMemObject(buffer); /* tail */
    borrow(buffer);
}

void return_early(cl_mem buffer, bool early)
{
    clRetainMemObject(buffer); /* early */
    if (early)
        return;
    clReleaseMemObject(buffer);
}

void retain_twice(cl_mem buffer)
{
    clRetainMemObject(buffer); /* first */
    clRetainMemObject(buffer); /* second */
    give_back(buffer);
}

void use_rightly(const cl::Buffer &buffer)
{
    for (int i = 0; i < rounds; i++) {
        const std::vector<cl::Buffer> copies(3, buffer);
        borrow(copies[1]());
        acquire(buffer());
    }
    /* Another thread's releases are nowhere near these retains in the call tree. */
    std::thread([&] {
        for (int i = 0; i < rounds; i++)
            give_back(buffer());
    }).join();
}

} // namespace

int main(int, char **argv)
try {
    const std::string fault = argv[1];
    const cl::Context context(CL_DEVICE_TYPE_ALL);
    cl::Buffer buffer(context, CL_MEM_READ_WRITE, 64); /* created */

    use_rightly(buffer);
    if (fault == "keep" || fault == "two")
        keep(buffer());
    if (fault == "copy" || fault == "two")
        escaped = new cl::Buffer(buffer); /* copy */
    for (int i = 0; i < rounds; i++)
        return_early(buffer(), fault == "early" && i == 7);
    if (fault == "either")
        retain_twice(buffer());
    if (fault == "captured") {
        std::thread user([buffer] {});
        keep(buffer());
        user.join();
    }
    if (fault == "tail")
        end_in_a_tail_call(buffer());
    if (fault == "handed-over") {
        cl_mem raw = clCreateBuffer(context(), 0, 64, nullptr, nullptr); /* raw */
        clRetainMemObject(raw);
        std::thread(give_back, raw).join();
    }
    if (fault == "several") {
        const cl::Buffer other(context, CL_MEM_READ_WRITE, 64);
        keep(other()); /* caller */
        keep(buffer());
    }
    if (fault == "handled" && std::signal(SIGSEGV, _exit) != SIG_ERR)
        clFinish(static_cast<cl_command_queue>(static_cast<void *>(argv[0]))); /* handled */
    if (fault == "created")
        buffer() = nullptr;
    if (fault == "crash")
        clFinish(static_cast<cl_command_queue>(static_cast<void *>(argv[0]))); /* crash */
    if (fault == "abort")
        std::abort();
    return 0;
} catch (const std::exception &) {
    return 70;
}
