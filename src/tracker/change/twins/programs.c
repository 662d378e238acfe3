/* SPDX-License-Identifier: MIT */
#include "tracker/change/twins/programs.h"

#include "tracker/base/mode.h"
#include "tracker/state/objects.h"
#include "tracker/state/store.h"

#include <string.h>

/* The parameters of clCreateProgramWithBinary and of clLinkProgram. */
enum { BINARY_SIZES = 3, BINARIES };
enum { LINKED_PROGRAMS = 5 };

struct program {
    uint64_t key;
    unsigned holders; /* its kernels, and the program itself until that is released */
    bool is_released;
    bool has_source;
    struct message units;   /* its compilation units, for a later link; empty if unknown */
    struct list rewritings; /* the latest last */
};

static struct registry programs;

static struct rewriting *rewriting_at(const struct link *link)
{
    return CONTAINER_OF(link, struct rewriting, in_program);
}

struct program *program_hold(uintptr_t handle)
{
    if (!store_lock())
        return NULL;
    struct program *program = registry_get(&programs, key_of(handle));
    if (program)
        program->holders++;
    store_unlock();
    return program;
}

static void close_all(struct list *rewritings)
{
    for (struct rewriting *each; (each = rewriting_at(rewritings->first));) {
        list_remove(&each->in_program);
        rewriting_close(each);
    }
}

void program_drop(struct program *program)
{
    if (!program || !store_lock())
        return;
    bool is_last = --program->holders == 0;
    if (is_last && registry_get(&programs, program->key) == program)
        registry_put(&programs, program->key, NULL);
    store_unlock();
    if (!is_last)
        return;
    close_all(&program->rewritings);
    message_clear(&program->units);
    if (store_lock()) {
        store_free(program, sizeof *program);
        store_unlock();
    }
}

struct rewriting *program_rewriting(const struct program *program, uintptr_t device)
{
    if (!program || !store_lock())
        return NULL;
    struct rewriting *each = rewriting_at(program->rewritings.last);
    while (each && each->flipped_device != ~device)
        each = rewriting_at(each->in_program.previous);
    if (each)
        rewriting_hold(each);
    store_unlock();
    return each;
}

static struct program *add_program(uintptr_t handle, bool has_source)
{
    if (!store_lock())
        return NULL;
    struct program *program = store_new(sizeof *program);
    if (program) {
        *program = (struct program){.key = key_of(handle), .holders = 1, .has_source = has_source};
        registry_put(&programs, program->key, program);
    }
    store_unlock();
    return program;
}

static void add_rewriting(struct program *program, const struct target *target,
                          struct message reply, const struct call *open_call)
{
    struct rewriting *rewriting = rewriting_new(target, reply);

    if (!rewriting || !store_lock())
        return;
    rewriting->made_by = open_call;
    list_append(&program->rewritings, &rewriting->in_program);
    store_unlock();
}

/* The call's devices or, if it names none, all of the program's. Returns how many. */
static size_t list_targets(const struct call *call, uintptr_t handle, struct target *targets)
{
    struct target target = {.loader = &call->binding->loader};
    uintptr_t all[MOST_DEVICES] = {0};
    unsigned list = call_position(call, ROLE_HANDLES);
    size_t named = call_list_length(call, list);
    size_t count = 0;

    driver_ask(target.loader, ASK_PROGRAM, handle, CL_PROGRAM_CONTEXT, sizeof target.context,
               &target.context);
    driver_ask(target.loader, ASK_PROGRAM, handle, CL_PROGRAM_DEVICES, sizeof all, all);
    for (size_t i = 0; i < MOST_DEVICES && (target.device = all[i]); i++) {
        bool is_wanted = !named;
        for (size_t at = 0; at < named; at++)
            is_wanted |= call_element(call, list, at) == target.device;
        if (is_wanted)
            targets[count++] = target;
    }
    return count;
}

static void rewrite(struct program *program, uintptr_t handle, const struct call *call,
                    const struct message *units, const struct call *open_call)
{
    struct target targets[MOST_DEVICES];

    for (size_t i = 0, count = list_targets(call, handle, targets); i < count; i++)
        add_rewriting(program, &targets[i], request_rewriting(&targets[i], units), open_call);
}

static void keep_for_link(struct program *program, const struct call *call,
                          const struct message *unit)
{
    struct target targets[MOST_DEVICES];
    bool may_include = memmem(unit->bytes, unit->size, "include", strlen("include"));
    size_t count = may_include ? list_targets(call, (uintptr_t)call->arguments[0], targets) : 0;

    message_clear(&program->units);
    for (size_t i = 0; i < count; i++) {
        struct message reply = request_preprocessing(&targets[i], unit);
        message_append(&program->units, &reply);
        message_clear(&reply);
    }
    message_append(&program->units, unit);
}

/* Before the call, since its callback may already launch a kernel. */
static void begin_build(struct program *program, const struct call *call)
{
    struct message unit = {0};

    request_add_unit(&unit, call);
    if (call_id(call) == ENTRY_clBuildProgram)
        rewrite(program, (uintptr_t)call->arguments[0], call, &unit, call);
    else
        keep_for_link(program, call, &unit);
    message_clear(&unit);
}

static bool is_replaced(const struct rewriting *rewriting, const struct call *call)
{
    for (const struct link *link = rewriting->in_program.next; link; link = link->next)
        if (rewriting_at(link)->made_by == call &&
            rewriting_at(link)->flipped_device == rewriting->flipped_device)
            return true;
    return false;
}

static void end_build(struct program *program, const struct call *call)
{
    struct list ended = {0};

    if (!store_lock())
        return;
    for (struct rewriting *each = rewriting_at(program->rewritings.first), *next; each;
         each = next) {
        next = rewriting_at(each->in_program.next);
        if (call->succeeded ? is_replaced(each, call) : each->made_by == call) {
            list_remove(&each->in_program);
            list_append(&ended, &each->in_program);
        } else if (each->made_by == call) {
            each->made_by = NULL;
        }
    }
    store_unlock();
    close_all(&ended);
}

static void link_programs(struct program *linked, const struct call *call)
{
    const char *options = as_pointer(call_argument(call, ROLE_STRING));
    bool is_known = true;

    for (size_t i = 0; is_known && i < call_list_length(call, LINKED_PROGRAMS); i++) {
        struct program *input = program_hold(call_element(call, LINKED_PROGRAMS, i));
        if ((is_known = input && input->units.size))
            message_append(&linked->units, &input->units);
        program_drop(input);
    }
    if (is_known && options && strstr(options, "-create-library"))
        return;
    message_add(&linked->units, REWRITE_LINK_OPTIONS, options);
    if (is_known)
        rewrite(linked, (uintptr_t)call->result, call, &linked->units, NULL);
    message_clear(&linked->units);
}

static void recall_binaries(struct program *program, const struct call *call)
{
    unsigned list = call_position(call, ROLE_HANDLES);

    for (size_t i = 0; i < call_list_length(call, list); i++) {
        struct target target = {&call->binding->loader, (uintptr_t)call->arguments[0],
                                call_element(call, list, i)};
        struct binary binary = {as_pointer(call_element(call, BINARIES, i)),
                                call_element(call, BINARY_SIZES, i)};
        add_rewriting(program, &target, request_recall(binary), NULL);
    }
}

/*
 * Ties each binary to its rewriting, since the program gets the driver's own binaries and may load
 * them in a later run.
 */
static void remember_binaries(const struct program *program, const struct call *call)
{
    const struct loader *loader = &call->binding->loader;
    unsigned answer = call_position(call, ROLE_ANSWER);
    uintptr_t devices[MOST_DEVICES] = {0};
    size_t sizes[MOST_DEVICES] = {0};

    driver_ask(loader, ASK_PROGRAM, (uintptr_t)call->arguments[0], CL_PROGRAM_DEVICES,
               sizeof devices, devices);
    driver_ask(loader, ASK_PROGRAM, (uintptr_t)call->arguments[0], CL_PROGRAM_BINARY_SIZES,
               sizeof sizes, sizes);
    for (size_t i = 0; i < MOST_DEVICES && i < call->arguments[answer - 1] / sizeof(void *); i++) {
        struct rewriting *rewriting = program_rewriting(program, devices[i]);
        struct binary binary = {as_pointer(call_element(call, answer, i)), sizes[i]};
        if (rewriting && binary.bytes && binary.size)
            request_remember(binary, &rewriting->reply);
        rewriting_drop(rewriting);
    }
}

/* ---- The stage */

static bool builds(enum entry_id id)
{
    return id == ENTRY_clBuildProgram || id == ENTRY_clCompileProgram;
}

static bool wants(enum entry_id id)
{
    return mode_has(CHECK_BOUNDS) &&
           (builds(id) || entry_points[id].result.type == TYPE_PROGRAM ||
            entry_released_type(id) == TYPE_PROGRAM || id == ENTRY_clGetProgramInfo);
}

static void begin(struct call *call)
{
    struct handle handle = {TYPE_PROGRAM, (uintptr_t)call->arguments[0]};
    struct program *program = builds(call_id(call)) || call_has_role(call, ROLE_RELEASED)
                                  ? program_hold(handle.value)
                                  : NULL;

    if (program && builds(call_id(call)) && program->has_source)
        begin_build(program, call);
    else if (program && !builds(call_id(call)) && !objects_describe(handle).alive &&
             !__atomic_exchange_n(&program->is_released, true, __ATOMIC_RELAXED))
        program_drop(program);
    program_drop(program);
}

static void create(const struct call *call)
{
    struct program *program =
        add_program((uintptr_t)call->result, call_id(call) == ENTRY_clCreateProgramWithSource);

    if (program && call_id(call) == ENTRY_clCreateProgramWithBinary)
        recall_binaries(program, call);
    else if (program && call_id(call) == ENTRY_clLinkProgram && call->status == CL_SUCCESS)
        link_programs(program, call);
}

static void end(struct call *call)
{
    bool gives_binaries = call->succeeded && call_argument(call, ROLE_ANSWER) &&
                          call_argument(call, ROLE_PROPERTY) == CL_PROGRAM_BINARIES;
    struct program *program = builds(call_id(call)) || gives_binaries
                                  ? program_hold((uintptr_t)call->arguments[0])
                                  : NULL;

    if (call->succeeded && call->entry->result.type == TYPE_PROGRAM)
        create(call);
    else if (program && gives_binaries)
        remember_binaries(program, call);
    else if (program)
        end_build(program, call);
    program_drop(program);
}

const struct stage programs_stage = {
    .roles = ALL_ROLES, .wants = wants, .begin = begin, .commit = end, .abort = end};

void programs_reset(void)
{
    programs = (struct registry){0};
}
