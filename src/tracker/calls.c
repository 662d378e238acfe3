/* SPDX-License-Identifier: MIT */
#include "tracker/calls.h"

#include "tracker/attach.h"
#include "tracker/backtrace.h"
#include "tracker/ledger.h"
#include "tracker/objects.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <valgrind/valgrind.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t configured = PTHREAD_ONCE_INIT;
static bool enabled;
static bool attached; /* stays set in a forked child */

static void lock_tracker(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock_tracker(void)
{
    pthread_mutex_unlock(&lock);
}

static void start_afresh(void)
{
    objects_forget();
    ledger_forget();
    unlock_tracker();
}

static void configure(void)
{
    enabled = ledger_configure();
    if (enabled)
        pthread_atfork(lock_tracker, unlock_tracker, start_afresh);
}

/* Another library's constructor may call OpenCL before this runs, so calls check too. */
__attribute__((constructor)) static void on_load(void)
{
    pthread_once(&configured, configure);
}

/* The log stays mapped, so releases made by later destructors still count. */
__attribute__((destructor)) static void on_unload(void)
{
    if (!enabled)
        return;
    lock_tracker();
    if (!attached)
        ledger_list_objects_if_opencl();
    if (ledger_is_open())
        ledger_flag(TRACK_EXITED);
    unlock_tracker();
}

/* Returns errno, for leave(). The program's mistakes are for the driver to trip over, not for us.
 */
static int enter(void)
{
    int saved = errno;

    VALGRIND_DISABLE_ERROR_REPORTING;
    lock_tracker();
    attached = true;
    return saved;
}

static void leave(int saved_errno)
{
    unlock_tracker();
    VALGRIND_ENABLE_ERROR_REPORTING;
    errno = saved_errno;
}

void calls_note_reopened_loader(void)
{
    if (!enabled)
        return;
    int saved = enter();
    ledger_flag(TRACK_LOADER_REOPENED);
    leave(saved);
}

void calls_go_blind(const char *extension)
{
    if (!enabled)
        return;
    int saved = enter();
    ledger_note_extension(extension);
    leave(saved);
}

static uint32_t site_of(struct call *call)
{
    uintptr_t pcs[TRACK_MAX_DEPTH];

    if (!call->site) {
        unsigned depth = backtrace_take(pcs);
        call->site = ledger_site(call->api, pcs, depth);
        ledger_flag(TRACK_ATTACHED);
    }
    return call->site;
}

static uintptr_t bits(const struct call *call, unsigned argument)
{
    return call->arguments[argument].bits;
}

static void *pointer(const struct call *call, unsigned argument)
{
    return (void *)bits(call, argument); /* NOLINT(performance-no-int-to-ptr) */
}

static struct handle handle(enum track_object_type type, uintptr_t value)
{
    return (struct handle){type, value, 0};
}

static struct handle subject(const struct call *call)
{
    return handle(call->arguments[0].type, bits(call, 0));
}

static uintptr_t element(const void *array, size_t index)
{
    uintptr_t value;
    memcpy(&value, (const char *)array + index * sizeof value, sizeof value);
    return value;
}

static void use(struct call *call, struct handle used)
{
    if (objects_is_stale(used))
        objects_note_stale_use(used, site_of(call));
}

static void use_arguments(struct call *call)
{
    for (unsigned i = 0; i < call->count; i++) {
        const struct value *argument = &call->arguments[i];
        if (argument->form == VALUE_HANDLE)
            use(call, handle(argument->type, argument->bits));
        else if (argument->form == VALUE_LIST && argument->bits)
            for (size_t n = 0; n < bits(call, i - 1); n++)
                use(call, handle(argument->type, element(pointer(call, i), n)));
    }
}

/* Releases count before the driver sees them: another thread may get the same value at once. */
static void before(struct call *call)
{
    if (call->action != DO_RELEASE)
        use_arguments(call);
    switch (call->action) {
    case DO_RELEASE:
        objects_release(subject(call), site_of(call));
        break;
    case DO_SVM_FREE:
    case DO_USM_FREE:
        objects_release(handle(call->action == DO_SVM_FREE ? TRACK_SVM : TRACK_USM, bits(call, 1)),
                        site_of(call));
        break;
    case DO_SVM_FREE_LIST:
        /* Given a callback, the driver leaves the freeing to it. */
        for (size_t i = 0; bits(call, 2) && !bits(call, 3) && i < bits(call, 1); i++)
            objects_release(handle(TRACK_SVM, element(pointer(call, 2), i)), site_of(call));
        break;
    case DO_SET_ARG:
        if (bits(call, 2) == sizeof(cl_mem) && bits(call, 3)) {
            use(call, handle(TRACK_MEM, element(pointer(call, 3), 0)));
            use(call, handle(TRACK_SAMPLER, element(pointer(call, 3), 0)));
        }
        break;
    case DO_CALL_BACK:
        objects_lend(subject(call));
        break;
    case DO_BUILD:
        if (bits(call, call->count - 2))
            objects_lend(subject(call));
        break;
    default:
        break;
    }
}

void call_begin(struct call *call)
{
    pthread_once(&configured, configure);
    if (!enabled)
        return;
    bool first = !__atomic_load_n(&attached, __ATOMIC_RELAXED);
    int saved = enter();
    if (first)
        ledger_flag(TRACK_ATTACHED);
    before(call);
    leave(saved);
}

static enum track_object_type queried_type(uintptr_t property)
{
    switch (property) {
    case CL_QUEUE_CONTEXT:
    case CL_MEM_CONTEXT:
    case CL_SAMPLER_CONTEXT:
    case CL_PROGRAM_CONTEXT:
    case CL_KERNEL_CONTEXT:
    case CL_EVENT_CONTEXT:
        return TRACK_CONTEXT;
    case CL_EVENT_COMMAND_QUEUE:
    case CL_QUEUE_DEVICE_DEFAULT:
        return TRACK_QUEUE;
    case CL_MEM_ASSOCIATED_MEMOBJECT:
    case CL_IMAGE_BUFFER:
        return TRACK_MEM;
    case CL_KERNEL_PROGRAM:
        return TRACK_PROGRAM;
    case CL_CONTEXT_DEVICES:
    case CL_QUEUE_DEVICE:
    case CL_PROGRAM_DEVICES:
    case CL_DEVICE_PARENT_DEVICE:
        return TRACK_DEVICE;
    default:
        return TRACK_NO_OBJECT;
    }
}

static void lend_answer(const struct call *call)
{
    enum track_object_type type = queried_type(bits(call, 1));
    size_t room = bits(call, 2) / sizeof(void *);

    for (size_t i = 0; type && bits(call, 3) && i < room && (i == 0 || type == TRACK_DEVICE); i++)
        objects_lend(handle(type, element(pointer(call, 3), i)));
}

/* How many handles a call has put in its array, which is its last argument but one. */
static cl_uint array_length(const struct call *call)
{
    cl_uint length = 0;

    if (!bits(call, call->count - 2))
        return 0;
    if (bits(call, call->count - 1))
        length = *(cl_uint *)pointer(call, call->count - 1);
    else if (call->action == DO_CREATE_KERNELS)
        ((__typeof__(&clCreateKernelsInProgram))call->target)(pointer(call, 0), 0, NULL, &length);
    else
        ((__typeof__(&clCreateSubDevices))call->target)(pointer(call, 0), pointer(call, 1), 0, NULL,
                                                        &length);
    return length < bits(call, call->count - 3) ? length : (cl_uint)bits(call, call->count - 3);
}

/* Every handle of an installable driver starts with a pointer to its dispatch table. */
static const cl_icd_dispatch *dispatch_of(const void *object)
{
    return *(const cl_icd_dispatch *const *)object;
}

/* The size of what was created, or the length of the array. It may ask the driver. */
static uint64_t measure(const struct call *call, struct value result, bool installable)
{
    size_t bytes = 0;

    if (call->action == DO_CREATE_KERNELS || call->action == DO_CREATE_DEVICES)
        return array_length(call);
    if (call->size_argument)
        return bits(call, call->size_argument);
    if (result.form == VALUE_HANDLE && result.type == TRACK_MEM && installable) {
        cl_mem mem = (cl_mem)result.bits; /* NOLINT(performance-no-int-to-ptr) */
        dispatch_of(mem)->clGetMemObjectInfo(mem, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    }
    return bytes;
}

static void after(struct call *call, struct value result, uint64_t size)
{
    const struct value *last = &call->arguments[call->count - 1];

    switch (call->action) {
    case DO_RETAIN:
        objects_retain(subject(call), site_of(call));
        break;
    case DO_CREATE_KERNELS:
    case DO_CREATE_DEVICES:
        for (size_t i = 0; i < size; i++)
            objects_create(handle(call->action == DO_CREATE_KERNELS ? TRACK_KERNEL : TRACK_DEVICE,
                                  element(pointer(call, call->count - 2), i)),
                           0, site_of(call));
        break;
    case DO_QUERY:
        lend_answer(call);
        break;
    case DO_MAP:
        objects_create((struct handle){TRACK_MAPPING, result.bits, bits(call, 1)}, size,
                       site_of(call));
        last--;
        break;
    case DO_UNMAP:
        objects_release((struct handle){TRACK_MAPPING, bits(call, 2), bits(call, 1)}, 0);
        break;
    case DO_SVM_MAP:
        objects_create(handle(TRACK_MAPPING, bits(call, 3)), size, site_of(call));
        break;
    case DO_SVM_UNMAP:
        objects_release(handle(TRACK_MAPPING, bits(call, 1)), 0);
        break;
    case DO_SVM_ALLOC:
    case DO_USM_ALLOC:
        objects_create(handle(call->action == DO_SVM_ALLOC ? TRACK_SVM : TRACK_USM, result.bits),
                       size, site_of(call));
        break;
    default:
        if (result.form == VALUE_HANDLE)
            objects_create(handle(result.type, result.bits), size, site_of(call));
    }
    if (last->form == VALUE_NEW_EVENT && last->bits) {
        const void *event = pointer(call, (unsigned)(last - call->arguments));
        objects_create(handle(TRACK_EVENT, element(event, 0)), 0, site_of(call));
    }
}

/* Records which driver made a context, the first time that it is seen. */
static void identify_driver(cl_context context)
{
    const cl_icd_dispatch *dispatch = dispatch_of(context);
    cl_device_id devices[64];
    cl_platform_id platform = NULL;

    int saved = enter();
    struct track_driver *driver = ledger_add_driver((uintptr_t)dispatch->clGetContextInfo);
    leave(saved);
    if (!driver ||
        dispatch->clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL) ||
        dispatch->clGetDeviceInfo(devices[0], CL_DEVICE_PLATFORM, sizeof(void *), &platform, NULL))
        return;
    dispatch->clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof driver->platform - 1,
                                driver->platform, NULL);
    dispatch->clGetDeviceInfo(devices[0], CL_DRIVER_VERSION, sizeof driver->version - 1,
                              driver->version, NULL);
}

void call_end(struct call *call, struct value result)
{
    if (!enabled || !value_is_success(result) || call->action == DO_RELEASE)
        return;
    int program_errno = errno;
    bool installable = attach_found_loader();
    if (installable && result.form == VALUE_HANDLE && result.type == TRACK_CONTEXT)
        identify_driver((cl_context)result.bits); /* NOLINT(performance-no-int-to-ptr) */
    uint64_t size = measure(call, result, installable);

    enter();
    after(call, result, size);
    leave(program_errno);
}
