/* SPDX-License-Identifier: MIT */
#include "model/frame.h"
#include "unit.h"

int main(void)
{
    int failed = run_text_tests() + run_table_tests() + run_objects_tests() + run_state_tests() +
                 run_reply_tests() + run_supp_tests() + run_triage_tests();

    intern_clear();
    return failed != 0;
}
