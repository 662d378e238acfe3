/* SPDX-License-Identifier: MIT */
/* The C++ bindings, used rightly and wrongly. A comment marks each line that a test expects. */
#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>

#include <string>
#include <vector>

namespace
{

struct Stage {
    explicit Stage(const cl::Context &context)
        : input(context, CL_MEM_READ_WRITE, 256), done(context), scratch(100)
    {
        done.setStatus(CL_COMPLETE);
    }
    cl::Buffer input;
    cl::UserEvent done;
    std::vector<int> scratch;
};

void *volatile escaped;

void misbehave(const std::string &fault, const cl::Context &context)
{
    if (fault == "wrapper")
        escaped = new cl::Buffer(context, CL_MEM_READ_WRITE, 512); /* wrapper */
    if (fault == "member")
        escaped = new Stage(context); /* member */
    if (fault == "detached") {
        cl::Buffer buffer(context, CL_MEM_READ_WRITE, 128); /* detached */
        buffer() = nullptr;
    }
    if (fault == "vector")
        escaped = new std::vector<int>(1000); /* vector */
    escaped = nullptr;
}

} // namespace

int main(int argc, char **argv)
try {
    static const cl::Context context(CL_DEVICE_TYPE_ALL);
    const cl::CommandQueue queue(context);
    const Stage stage(context);
    std::vector<int> host(64);

    queue.enqueueWriteBuffer(stage.input, CL_TRUE, 0, 256, host.data());
    misbehave(argc > 1 ? argv[1] : "none", queue.getInfo<CL_QUEUE_CONTEXT>());
    return 0;
} catch (const std::exception &) {
    return 70;
}
