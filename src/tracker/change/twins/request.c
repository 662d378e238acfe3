/* SPDX-License-Identifier: MIT */
#include "tracker/change/twins/request.h"

#include "tracker/base/mode.h"
#include "tracker/change/twins/reply.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* The parameters that clCompileProgram has after its options. */
enum { HEADER_COUNT = 1, HEADERS, HEADER_NAMES };

static void add_answer(struct message *message, enum rewrite_tag tag, const struct loader *loader,
                       enum own_call own_call, uintptr_t handle, uint32_t property)
{
    size_t size = 0;

    DRIVER(loader, own_call, handle, property, 0, 0, (uintptr_t)&size);
    char *content = message_reserve(message, tag, size);
    if (content && size)
        driver_ask(loader, own_call, handle, property, size, content);
}

void request_add_unit(struct message *units, const struct call *call)
{
    const struct loader *loader = &call->binding->loader;
    unsigned options = call_position(call, ROLE_STRING);
    bool has_headers = call_id(call) == ENTRY_clCompileProgram &&
                       call->arguments[options + HEADERS] &&
                       call->arguments[options + HEADER_NAMES];
    char *directory = message_reserve(units, REWRITE_DIRECTORY, PATH_MAX);

    if (directory && !getcwd(directory, PATH_MAX))
        *directory = '/';
    message_add(units, REWRITE_OPTIONS, as_pointer(call->arguments[options]));
    for (size_t i = 0; has_headers && i < call->arguments[options + HEADER_COUNT]; i++) {
        message_add(units, REWRITE_HEADER_NAME,
                    as_pointer(call_element(call, options + HEADER_NAMES, i)));
        add_answer(units, REWRITE_HEADER, loader, ASK_PROGRAM,
                   call_element(call, options + HEADERS, i), CL_PROGRAM_SOURCE);
    }
    add_answer(units, REWRITE_SOURCE, loader, ASK_PROGRAM, (uintptr_t)call->arguments[0],
               CL_PROGRAM_SOURCE);
}

uintptr_t target_create_program(const struct target *target, const char *const *texts, size_t count)
{
    return (uintptr_t)DRIVER(target->loader, ASK_NEW_PROGRAM, target->context, count,
                             (uintptr_t)texts, 0, 0);
}

static void run_probe(const struct target *target, uintptr_t kernel, char *answer)
{
    const struct loader *loader = target->loader;
    uintptr_t queue =
        (uintptr_t)DRIVER(loader, ASK_NEW_QUEUE, target->context, target->device, 0, 0);
    uintptr_t buffer = (uintptr_t)DRIVER(loader, ASK_BUFFER, target->context, CL_MEM_COPY_HOST_PTR,
                                         REWRITE_PROBE_ROOM, (uintptr_t)answer, 0);
    size_t one = 1;

    if (queue && buffer &&
        !DRIVER(loader, ASK_SET_ARGUMENT, kernel, 0, sizeof buffer, (uintptr_t)&buffer) &&
        !DRIVER(loader, ASK_LAUNCH, queue, kernel, 1, 0, (uintptr_t)&one, (uintptr_t)&one, 0, 0, 0))
        DRIVER(loader, ASK_READ, queue, buffer, CL_TRUE, 0, REWRITE_PROBE_ROOM, (uintptr_t)answer,
               0, 0, 0);
    if (queue) {
        DRIVER(loader, ASK_FINISH, queue);
        DRIVER(loader, ASK_RELEASE_QUEUE, queue);
    }
    if (buffer)
        DRIVER(loader, ASK_RELEASE_MEM, buffer);
}

static bool answer_probe(int socket, const struct target *target, const struct message *probe)
{
    const struct loader *loader = target->loader;
    struct message reply = {0};
    char *answer = message_reserve(&reply, REWRITE_ANSWER, REWRITE_PROBE_ROOM);
    const char *source = message_at(probe, REWRITE_PROBE, 0);
    uintptr_t program = target_create_program(target, &source, 1);
    uintptr_t kernel = 0;

    if (program && !DRIVER(loader, ASK_BUILD, program, 1, (uintptr_t)&target->device,
                           (uintptr_t)message_at(probe, REWRITE_OPTIONS, 0), 0, 0))
        kernel =
            (uintptr_t)DRIVER(loader, ASK_NEW_KERNEL, program, (uintptr_t)REWRITE_PROBE_KERNEL, 0);
    if (kernel && answer)
        run_probe(target, kernel, answer);
    if (kernel)
        DRIVER(loader, ASK_RELEASE_KERNEL, kernel);
    if (program)
        DRIVER(loader, ASK_RELEASE_PROGRAM, program);
    bool is_sent = message_send(socket, &reply);
    message_clear(&reply);
    return is_sent;
}

struct message request_refusal(const char *reason)
{
    struct message reply = {0};

    message_add(&reply, REWRITE_REFUSAL, reason);
    return reply;
}

/* Sends and frees the request, and returns the reply. Only probes need `target` to be set. */
static struct message exchange(struct message *request, const struct target *target)
{
    struct message reply = {0};
    int socket = message_connect();
    bool is_sound = socket >= 0 && message_send(socket, request);

    while (is_sound && (is_sound = message_receive(socket, &reply) && reply_is_sound(&reply)) &&
           target && message_at(&reply, REWRITE_PROBE, 0))
        is_sound = answer_probe(socket, target, &reply);
    if (socket >= 0)
        close(socket);
    message_clear(request);
    if (is_sound)
        return reply;
    message_clear(&reply);
    return request_refusal(socket < 0 ? "the process cannot reach vgcl's rewriter"
                                      : "vgcl's rewriter gave no usable answer");
}

static void add_identity(struct message *request, const struct target *target)
{
    static const uint32_t properties[] = {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION,
                                          CL_DEVICE_OPENCL_C_VERSION, CL_DEVICE_EXTENSIONS};
    struct message parts = {0};
    cl_uint bits = 0;

    for (size_t i = 0; i < LENGTH(properties); i++)
        add_answer(&parts, REWRITE_DEVICE, target->loader, ASK_DEVICE, target->device,
                   properties[i]);
    char *identity = message_reserve(request, REWRITE_DEVICE, parts.size);
    for (size_t i = 0; identity && i < parts.size; i++)
        identity[i] = (char)(parts.bytes[i] ? parts.bytes[i] : ' ');
    message_clear(&parts);
    driver_ask(target->loader, ASK_DEVICE, target->device, CL_DEVICE_ADDRESS_BITS, sizeof bits,
               &bits);
    message_add(request, REWRITE_ADDRESS_BITS, bits == 32 ? "32" : "64");
}

struct message request_rewriting(const struct target *target, const struct message *units)
{
    struct message request = {0};

    add_identity(&request, target);
    message_append(&request, units);
    return exchange(&request, target);
}

struct message request_preprocessing(const struct target *target, const struct message *unit)
{
    struct message request = {0};

    add_identity(&request, target);
    message_add(&request, REWRITE_PREPROCESSED, NULL);
    message_append(&request, unit);
    return exchange(&request, target);
}

static struct message about_binary(struct binary binary)
{
    struct message request = {0};
    XXH128_hash_t hash = XXH3_128bits(binary.bytes, binary.size);
    char text[2 * sizeof hash + 1];

    snprintf(text, sizeof text, "%016llx%016llx", (unsigned long long)hash.high64,
             (unsigned long long)hash.low64);
    /* A binary may have padding that the driver has not initialised. */
    if (mode.under_valgrind)
        VALGRIND_MAKE_MEM_DEFINED(text, sizeof text);
    message_add(&request, REWRITE_BINARY, text);
    return request;
}

struct message request_recall(struct binary binary)
{
    struct message request = about_binary(binary);

    return exchange(&request, NULL);
}

void request_remember(struct binary binary, const struct message *reply)
{
    const char *key = message_at(reply, REWRITE_KEY, 0);

    if (!key)
        return;
    struct message request = about_binary(binary);
    message_add(&request, REWRITE_KEY, key);
    struct message nothing = exchange(&request, NULL);
    message_clear(&nothing);
}
