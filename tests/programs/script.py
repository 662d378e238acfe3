# SPDX-License-Identifier: MIT
"""Two leaks through one helper's worth of native frames. Any Python 3 runs it, with no binding."""
import ctypes
import threading

cl = ctypes.CDLL("libOpenCL.so.1")
cl.clCreateContextFromType.restype = cl.clCreateUserEvent.restype = ctypes.c_void_p
context = ctypes.c_void_p(cl.clCreateContextFromType(None, ctypes.c_uint64(0xFFFFFFFF), None, None, None))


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
