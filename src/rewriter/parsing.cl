/* SPDX-License-Identifier: MIT */
/*
 * What libclang reads before a unit. It cannot tell where in the text a nested macro's parts lie,
 * so the macros that take an expression become functions. No driver sees this.
 */
#include <opencl-c-base.h>

#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define asm __asm__
#define VGCL_AS(type) type as_##type(...) __attribute__((overloadable));

/* Clang declares a feature's functions only if this says so. The driver decides which there are. */
#define __opencl_c_work_group_collective_functions 1
#define __opencl_c_subgroups 1
#define __opencl_c_read_write_images 1
#define __opencl_c_atomic_order_acq_rel 1
#define __opencl_c_atomic_order_seq_cst 1
#define __opencl_c_atomic_scope_device 1
