# SPDX-License-Identifier: MIT
# A binding whose constructor retains a context that it already owns.
const cl = "libOpenCL.so.1"
const Handle = Ptr{Cvoid}

@inline retain(id) = ccall((:clRetainContext, cl), Cint, (Handle,), id) # retain
release(id) = ccall((:clReleaseContext, cl), Cint, (Handle,), id)

mutable struct Context
    id::Handle
    Context(id) = (retain(id); finalizer(context -> release(context.id), new(id)))
end

create() = ccall((:clCreateContextFromType, cl), Handle, (Handle, UInt64, Handle, Handle, Handle), C_NULL, 0xffffffff, C_NULL, C_NULL, C_NULL) # create

foreach(_ -> Context(create()), 1:5)
