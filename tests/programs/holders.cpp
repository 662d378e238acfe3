/* SPDX-License-Identifier: MIT */
/* C++ objects that hold handles. Comments mark expected lines. */
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include "session.h"
#include "tally/array.hpp"

#include <CL/opencl.hpp>
#include <memory>
#include <vector>

struct Handle {
    cl_mem memory = nullptr;
    Handle() = default;
    explicit Handle(size_t size) : memory(clCreateBuffer(context, 0, size, nullptr, nullptr))
    {
    }
    Handle(const Handle &other) : memory(other.memory)
    {
        clRetainMemObject(memory);
    }
    Handle &operator=(const Handle &other)
    {
        if (this != &other)
            clRetainMemObject(memory = other.memory);
        return *this;
    }
    ~Handle()
    {
        if (memory)
            clReleaseMemObject(memory);
    }
};

struct Grid {
    Handle cells, edges;
    explicit Grid(size_t size)
    {
        cells = Handle(size);
        const Handle local(2 * size);
        edges = local;
    }
};

struct Domain {
    cl::Context shared;
    cl::Buffer field, flags;
    explicit Domain(const cl::Context &owner) : shared(owner), field(owner, 0, 256)
    {
        flags = cl::Buffer(owner, 0, 64);
    }
};

struct Simulation {
    cl::Buffer summary;
    Domain *domain;
    explicit Simulation(const cl::Context &owner) : summary(owner, 0, 16)
    {
        domain = new Domain(owner); /* domain */
    }
};

struct Application {
    cl_sampler once = clCreateSampler(context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST, nullptr);
    Application()
    {
        for (int i = 0; i < 100; i++)
            clCreateUserEvent(context, nullptr); /* frame */
    }
};

namespace
{

void *volatile escaped;

void one_of_three()
{
    Grid *grids[3];

    for (auto &grid : grids)
        grid = new Grid(64); /* grid */
    delete grids[0];
    delete grids[1];
}

void only_one()
{
    const Simulation simulation(cl::Context(context, true));
}

void copy()
{
    const Handle original(64);

    escaped = new Handle(original); /* copy */
}

void growing()
{
    const Application application;
}

void many_copies()
{
    const cl::Context owner(context, true);

    for (int i = 0; i < 40; i++)
        escaped = new Domain(owner); /* many */
}

void header()
{
    tally::make_array(context); /* header */
}

void correct()
{
    const Grid grid(64);
    const Simulation simulation(cl::Context(context, true));

    delete simulation.domain;
    clReleaseMemObject(tally::make_array(context));
}

} // namespace

struct Careless {
    cl::Buffer member;
    Careless(const cl::Context &owner, int steps) : member(owner, 0, 16)
    {
        escaped = new cl::Buffer(owner, 0, 8);
        for (int i = 0; i < steps; i++)
            escaped = new cl::Buffer(owner, 0, 32); /* step */
    }
    explicit Careless(const cl::Context &owner) : member(owner, 0, 16)
    {
        escaped = new cl::Buffer(owner, 0, 32); /* one stray */
        escaped = new cl::Buffer(owner, 0, 64); /* other stray */
    }
};

struct Pool {
    std::vector<cl::Buffer> buffers;
    std::unique_ptr<Handle> first, second;
    explicit Pool(const cl::Context &owner)
    {
        for (int i = 0; i < 40; i++)
            buffers.emplace_back(owner, 0, 16);
        first = std::make_unique<Handle>(8);
        second = std::make_unique<Handle>(8);
    }
};

static void strays()
{
    const Careless careless(cl::Context(context, true));
}

static void steps()
{
    const cl::Context owner(context, true);

    escaped = new Careless(owner, 100); /* careless */
}

static void pool()
{
    const cl::Context owner(context, true);

    escaped = new Pool(owner); /* pool */
}

static void own_header()
{
    tally::sum(context, false);
    tally::sum(context, true);
    tally::sum(context, true);
    Tally::reset(context);
    Tally::reset(context);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"one-of-three", one_of_three},
        {"only-one", only_one},
        {"copy", copy},
        {"growing", growing},
        {"header", header},
        {"correct", correct},
        {"many", many_copies},
        {"strays", strays},
        {"steps", steps},
        {"pool", pool},
        {"own-header", own_header},
        {nullptr, nullptr},
    };

    return run_case(cases, argc, argv);
}
