# SPDX-License-Identifier: MIT
"""Drives the Python libraries of the corpus. Usage: scripts.py LIBRARY correct|leak"""
import ctypes
import sys

import numpy


def use(value: object) -> None:
    """With "leak", takes a reference that is never given back, as a faulty extension module does."""
    if sys.argv[2] == "leak":
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))


def opencv() -> None:
    import cv2
    image = cv2.UMat(numpy.zeros((512, 512), numpy.uint8))
    use(cv2.add(image, image))  # opencv
    cv2.Canny(cv2.GaussianBlur(image, (5, 5), 1), 50, 150).get()


def pyopencl() -> None:
    import pyopencl.array
    queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))
    numbers = pyopencl.array.to_device(queue, numpy.ones(1000, numpy.float32))
    use((numbers + numbers).data)  # pyopencl
    pyopencl.array.sum(numbers).get()


def gpyfft() -> None:
    import gpyfft.fft
    import pyopencl.array
    queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))
    signal = pyopencl.array.to_device(queue, numpy.ones(512, numpy.complex64))
    [event] = gpyfft.fft.FFT(queue.context, queue, signal).enqueue()  # gpyfft
    event.wait()
    use(event)


def silx() -> None:
    import silx.opencl.statistics
    statistics = silx.opencl.statistics.Statistics(size=1000, dtype=numpy.float32)  # silx
    statistics(numpy.ones(1000, numpy.float32))


for _ in range(3):
    globals()[sys.argv[1]]()
