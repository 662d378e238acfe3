/* SPDX-License-Identifier: MIT */
#define CL_TARGET_OPENCL_VERSION 300
#include <boost/compute/algorithm/iota.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/container/vector.hpp>
#include <cstring>

namespace compute = boost::compute;

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape)
{
    compute::command_queue queue = compute::system::default_queue();
    int sum = 0;

    for (int i = 0; i < 3; i++) {
        auto *numbers = new compute::vector<int>(100, queue.get_context()); /* vector */
        compute::iota(numbers->begin(), numbers->end(), 1, queue);
        compute::reduce(numbers->begin(), numbers->end(), &sum, queue);
        if (i != 1 || argc != 2 || std::strcmp(argv[1], "vector") != 0)
            delete numbers;
    }
    return sum == 5050 ? 0 : 70;
}
