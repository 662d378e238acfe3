# SPDX-License-Identifier: MIT
"""Reads a buffer that nothing wrote. Given an argument, it also uses a value."""
import ctypes
import sys

cl = ctypes.CDLL("libOpenCL.so.1")
for name in ("clCreateContext", "clCreateCommandQueue", "clCreateBuffer"):
    getattr(cl, name).restype = type("Handle", (ctypes.c_void_p,), {})
platform, device = ctypes.c_void_p(), ctypes.c_void_p()
cl.clGetPlatformIDs(1, ctypes.byref(platform), None)
cl.clGetDeviceIDs(platform, ctypes.c_ulong(0xFFFFFFFF), 1, ctypes.byref(device), None)
context = cl.clCreateContext(None, 1, ctypes.byref(device), None, None, None)
queue = cl.clCreateCommandQueue(context, device, ctypes.c_ulong(0), None)
buffer = cl.clCreateBuffer(context, ctypes.c_ulong(1), ctypes.c_size_t(16), None, None)
values = (ctypes.c_int * 4)()
cl.clEnqueueReadBuffer(queue, buffer, 1, ctypes.c_size_t(0), ctypes.c_size_t(16), values, 0, None, None)  # /* read */
if sys.argv[1:]:
    print(values[2] == 4)
cl.clReleaseMemObject(buffer)
cl.clReleaseCommandQueue(queue)
cl.clReleaseContext(context)
