/* SPDX-License-Identifier: MIT */
/*
 * The header that libclang reads before a unit; no driver sees it. libclang cannot locate the parts
 * of a nested macro in the text, so macros that take an expression are declared as functions.
 */
#include <opencl-c-base.h>

#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define asm __asm__
#define VGCL_AS(type) type as_##type(...) __attribute__((overloadable));

/* Clang declares a feature's functions only if its macro is defined. The driver may lack some. */
#define __opencl_c_work_group_collective_functions 1
#define __opencl_c_subgroups 1
#define __opencl_c_read_write_images 1
#define __opencl_c_atomic_order_acq_rel 1
#define __opencl_c_atomic_order_seq_cst 1
#define __opencl_c_atomic_scope_device 1
