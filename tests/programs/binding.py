# SPDX-License-Identifier: MIT
"""A binding that makes every call through two lines. Each argument names a function to run."""
import ctypes
import sys

library = ctypes.CDLL("libOpenCL.so.1")


def invoke(function, arguments):
    return function(*arguments)


def call(name, *arguments):
    function = library[name]
    function.restype = ctypes.c_void_p
    return ctypes.c_void_p(invoke(function, arguments))


def new_buffer():
    return call("clCreateBuffer", context, ctypes.c_ulong(1), ctypes.c_size_t(64), None, None)  # /* helper */


def step():
    for _ in range(20):
        call("clCreateBuffer", context, ctypes.c_ulong(1), ctypes.c_size_t(64), None, None)  # /* step */


def two_callers():
    new_buffer()
    new_buffer()


def twice():
    buffer = new_buffer()
    part = call("clCreateSubBuffer", buffer, ctypes.c_ulong(0), 0x1220, (ctypes.c_size_t * 2)(0, 64), None)
    call("clReleaseMemObject", buffer)
    call("clReleaseMemObject", buffer)  # /* twice */
    return part


def elsewhere():
    buffer = new_buffer()
    call("clCreateSubBuffer", buffer, ctypes.c_ulong(0), 0x1220, (ctypes.c_size_t * 2)(0, 64), None)
    for _ in range(2):
        call("clReleaseMemObject", buffer)  # /* elsewhere */


platform, device = ctypes.c_void_p(), ctypes.c_void_p()
call("clGetPlatformIDs", 1, ctypes.byref(platform), None)
call("clGetDeviceIDs", platform, ctypes.c_ulong(0xFFFFFFFF), 1, ctypes.byref(device), None)
context = call("clCreateContext", None, 1, ctypes.byref(device), None, None, None)
for chosen in sys.argv[1:]:
    globals()[chosen]()
call("clReleaseContext", context)
