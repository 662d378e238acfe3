# SPDX-License-Identifier: MIT
"""Drops the source of an upload before the driver may copy it."""
from ctypes import CDLL, byref, c_size_t, c_uint64, c_void_p, create_string_buffer

cl = CDLL("libOpenCL.so.1")
for maker in (cl.clCreateContext, cl.clCreateCommandQueue, cl.clCreateBuffer, cl.clCreateUserEvent):
    maker.restype = c_void_p
platform, device, size = c_void_p(), c_void_p(), c_size_t(4096)
assert cl.clGetPlatformIDs(1, byref(platform), None) == 0
assert cl.clGetDeviceIDs(platform, c_uint64(0xFFFFFFFF), 1, byref(device), None) == 0
context = c_void_p(cl.clCreateContext(None, 1, byref(device), None, None, None))
queue = c_void_p(cl.clCreateCommandQueue(context, device, c_uint64(0), None))
buffer = c_void_p(cl.clCreateBuffer(context, c_uint64(0), size, None, None))
gate = c_void_p(cl.clCreateUserEvent(context, None))

source = create_string_buffer(size.value)
cl.clEnqueueWriteBuffer(queue, buffer, 0, c_size_t(0), size, source, 1, byref(gate), None)  # upload
del source
cl.clSetUserEventStatus(gate, 0)
cl.clFinish(queue)

cl.clReleaseEvent(gate)
cl.clReleaseMemObject(buffer)
cl.clReleaseCommandQueue(queue)
cl.clReleaseContext(context)
