/* SPDX-License-Identifier: MIT */
#define CL_TARGET_OPENCL_VERSION 120
#define VIENNACL_WITH_OPENCL
#include <cstring>
#include <viennacl/linalg/inner_prod.hpp>
#include <viennacl/vector.hpp>

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape)
{
    auto *ones = new viennacl::vector<float>(viennacl::scalar_vector<float>(100, 1)); /* vector */
    float sum = viennacl::linalg::inner_prod(*ones, *ones);

    if (argc != 2 || std::strcmp(argv[1], "vector") != 0)
        delete ones;
    return sum == 100 ? 0 : 70;
}
