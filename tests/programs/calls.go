// SPDX-License-Identifier: MIT

// Calls OpenCL through cgo. Each argument names a way to leak an event.
package main

/*
#cgo LDFLAGS: -lOpenCL
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

extern void grow(int depth);
extern void calledBack(cl_context context);

static inline cl_event after_growth(cl_context context)
{
    grow(200);
    return clCreateUserEvent(context, NULL);
}

static inline cl_event with_realigned_stack(cl_context context, int size)
{
    volatile _Alignas(64) char aligned[64];
    volatile char variable[size];

    aligned[0] = variable[0] = 0;
    cl_event event = clCreateUserEvent(context, NULL);
    return aligned[0] + variable[0] ? NULL : event;
}

static inline void call_back(cl_context context)
{
    calledBack(context);
}
*/
import "C"

import "os"

//export grow
func grow(depth C.int) {
	var padding [128]C.int
	if depth > 0 {
		grow(depth - 1 + padding[depth%128])
	}
}

//export calledBack
func calledBack(context C.cl_context) {
	C.clCreateUserEvent(context, nil) /* callback */
}

func first(context C.cl_context) {
	C.clCreateUserEvent(context, nil) /* first */
}

func second(context C.cl_context) {
	C.clCreateUserEvent(context, nil) /* second */
}

// The C code calls back into Go, which moves the goroutine's stack.
func moved(context C.cl_context) {
	C.after_growth(context) /* moved */
}

// Only libgcc's unwinder can step over the C function's frame.
func realigned(context C.cl_context) {
	C.with_realigned_stack(context, 9) /* realigned */
}

func goroutine(context C.cl_context) {
	done := make(chan bool)
	go func() {
		C.clCreateUserEvent(context, nil) /* goroutine */
		done <- true
	}()
	<-done
}

func deep(context C.cl_context, depth int) {
	if depth > 0 {
		deep(context, depth-1)
		return
	}
	C.clCreateUserEvent(context, nil) /* deep */
}

func main() {
	leaks := map[string]func(C.cl_context){
		"first": first, "second": second, "moved": moved, "realigned": realigned, "goroutine": goroutine,
		"deep":     func(context C.cl_context) { deep(context, 200) },
		"callback": func(context C.cl_context) { C.call_back(context) },
	}
	context := C.clCreateContextFromType(nil, C.CL_DEVICE_TYPE_ALL, nil, nil, nil)
	defer C.clReleaseContext(context)
	C.clReleaseEvent(C.clCreateUserEvent(context, nil))
	for _, name := range os.Args[1:] {
		leaks[name](context)
	}
}
