# SPDX-License-Identifier: MIT
"""Two leaks with the same native stack. Any Python 3 runs it, with no binding."""
import ctypes
import threading

cl = ctypes.CDLL("libOpenCL.so.1")
cl.clCreateContext.restype = cl.clCreateUserEvent.restype = ctypes.c_void_p
platform, device = ctypes.c_void_p(), ctypes.c_void_p()
assert cl.clGetPlatformIDs(1, ctypes.byref(platform), None) == 0
assert cl.clGetDeviceIDs(platform, ctypes.c_uint64(0xFFFFFFFF), 1, ctypes.byref(device), None) == 0
context = ctypes.c_void_p(cl.clCreateContext(None, 1, ctypes.byref(device), None, None, None))


def read():
    cl.clCreateUserEvent(context, None)  # read


def größe():
    yield cl.clCreateUserEvent(context, None)  # generator


def scratch():
    cl.clReleaseEvent(ctypes.c_void_p(cl.clCreateUserEvent(context, None)))


def main():
    for _ in range(20):
        read(), scratch(), list(größe())  # loop


thread = threading.Thread(target=main)
thread.start()
thread.join()
cl.clReleaseContext(context)
