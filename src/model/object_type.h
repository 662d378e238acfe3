/* SPDX-License-Identifier: MIT */
/* The types of object that an OpenCL program must release. The tracker includes this header too. */
#ifndef VGCL_MODEL_OBJECT_TYPE_H
#define VGCL_MODEL_OBJECT_TYPE_H

/*
 * X(constant, name in reports, noun, releasing function). The tracker's log holds positions in this
 * list, so a new line goes last.
 */
#define OBJECT_TYPES(X)                                                                       \
    X(CONTEXT, "cl_context", "cl_context object", "clReleaseContext")                         \
    X(QUEUE, "cl_command_queue", "cl_command_queue object", "clReleaseCommandQueue")          \
    X(MEM, "cl_mem", "cl_mem object", "clReleaseMemObject")                                   \
    X(SAMPLER, "cl_sampler", "cl_sampler object", "clReleaseSampler")                         \
    X(PROGRAM, "cl_program", "cl_program object", "clReleaseProgram")                         \
    X(KERNEL, "cl_kernel", "cl_kernel object", "clReleaseKernel")                             \
    X(EVENT, "cl_event", "cl_event object", "clReleaseEvent")                                 \
    X(DEVICE, "cl_device_id", "sub-device", "clReleaseDevice")                                \
    X(SVM, "svm", "SVM block", "clSVMFree")                                                   \
    X(USM, "usm", "USM block", "clMemFreeINTEL")                                              \
    X(MAPPING, "mapping", "mapped region", "clEnqueueUnmapMemObject or clEnqueueSVMUnmap")    \
    X(COMMAND_BUFFER, "cl_command_buffer_khr", "command buffer", "clReleaseCommandBufferKHR") \
    X(SEMAPHORE, "cl_semaphore_khr", "semaphore", "clReleaseSemaphoreKHR")                    \
    X(ACCELERATOR, "cl_accelerator_intel", "accelerator", "clReleaseAcceleratorINTEL")        \
    X(ARM_SVM, "svm_arm", "SVM block", "clSVMFreeARM")

#define AS_CONSTANT(constant, name, noun, release) TYPE_##constant,
enum object_type { TYPE_NONE, OBJECT_TYPES(AS_CONSTANT) TYPE_COUNT };
#undef AS_CONSTANT

struct object_words {
    const char *name;
    const char *noun;
    const char *release;
};

const struct object_words *object_type_words(enum object_type type);

/* Returns TYPE_NONE for a name that this version does not know. Its words fit any object. */
enum object_type object_type_named(const char *name);

#endif
