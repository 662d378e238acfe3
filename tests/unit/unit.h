/* SPDX-License-Identifier: MIT */
/* What cmocka needs, and each file's tests. The functions return how many failed. */
#ifndef VGCL_TESTS_UNIT_H
#define VGCL_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

int run_objects_tests(void);
int run_reply_tests(void);
int run_state_tests(void);
int run_supp_tests(void);
int run_table_tests(void);
int run_text_tests(void);
int run_triage_tests(void);

#endif
