/* SPDX-License-Identifier: MIT */
#include "tracker/change/twins/twins.h"

#include "tracker/base/memory.h"
#include "tracker/base/mode.h"
#include "tracker/change/twins/programs.h"
#include "tracker/state/objects.h"
#include "tracker/state/store.h"

#include <string.h>
#include <sys/mman.h>

#define SMALL_VALUE 128

/* The parameters of clSetKernelArg() and its like. Calls that set a pointer have only three. */
enum { KERNEL, NUMBER, SIZE_OR_POINTER, VALUE, PARAMETERS };

/* A recorded call that set a kernel's argument or execution info, to be repeated on the twin. */
struct setting {
    struct link link; /* the first member */
    enum entry_id entry;
    any_function target;
    uint64_t number;
    uint64_t flipped_size_or_pointer;
    size_t length; /* of the value; 0 if there is none */
    unsigned char flipped_value[];
};

/* One of the program's kernels. */
struct original {
    uint64_t key;
    struct program *program;
    struct list settings;
    bool is_declared;

    /* A twin that no thread is using, and its rewriting; or 0 and NULL. */
    uintptr_t flipped_idle;
    struct rewriting *idle_of;
};

static struct registry originals;
static struct registry settings; /* by key_of_setting() */

static uint64_t key_of_setting(const struct original *original, bool is_argument, uint64_t number)
{
    return key_add(original->key, 2 * number + is_argument);
}

static uint64_t own_key(const struct original *original, const struct setting *setting)
{
    return key_of_setting(original,
                          entry_points[setting->entry].roles & ROLE_BIT(ROLE_ARGUMENT_INDEX),
                          setting->number);
}

static void flip(unsigned char *to, const unsigned char *from, size_t size)
{
    while (size--)
        to[size] = (unsigned char)~from[size];
}

static struct original *find(uintptr_t kernel)
{
    if (!store_lock())
        return NULL;
    struct original *original = registry_get(&originals, key_of(kernel));
    store_unlock();
    return original;
}

/* ---- Settings. The caller holds the store's lock. */

static void remove_setting(const struct original *original, struct setting *setting)
{
    if (!setting)
        return;
    registry_put(&settings, own_key(original, setting), NULL);
    list_remove(&setting->link);
    store_free(setting, sizeof *setting + setting->length);
}

/* Replaces any earlier setting of the same thing. The caller fills in the value. */
static struct setting *add_setting(struct original *original, const struct setting *model)
{
    struct setting *setting = store_new(sizeof *setting + model->length);

    remove_setting(original, registry_get(&settings, own_key(original, model)));
    if (setting) {
        *setting = *model;
        list_append(&original->settings, &setting->link);
        registry_put(&settings, own_key(original, model), setting);
    }
    return setting;
}

static void record_setting(const struct call *call)
{
    const uint64_t *arguments = call->arguments;
    const void *value = call->entry->count > VALUE ? as_pointer(arguments[VALUE]) : NULL;
    struct setting model = {.entry = call_id(call),
                            .target = call->binding->target,
                            .number = arguments[NUMBER],
                            .flipped_size_or_pointer = ~arguments[SIZE_OR_POINTER],
                            .length = value ? (size_t)arguments[SIZE_OR_POINTER] : 0};
    struct original *original = registry_get(&originals, key_of(arguments[KERNEL]));
    struct setting *setting = original ? add_setting(original, &model) : NULL;

    if (setting && value)
        flip(setting->flipped_value, value, model.length);
}

static void clone_settings(struct original *clone, const struct original *original)
{
    for (const struct link *link = original->settings.first; link; link = link->next) {
        const struct setting *model = (const struct setting *)link;
        struct setting *setting = add_setting(clone, model);
        if (setting)
            memcpy(setting->flipped_value, model->flipped_value, model->length);
    }
}

/* ---- Twins */

/* Needs no lock: the specification forbids changing a kernel while another thread launches it. */
bool twin_copy_settings(const struct twin *twin)
{
    bool works = true;

    for (const struct link *link = twin->original->settings.first; works && link;
         link = link->next) {
        const struct setting *setting = (const struct setting *)link;
        _Alignas(max_align_t) unsigned char small[SMALL_VALUE];
        unsigned char *value = setting->length > sizeof small ? memory_map(setting->length) : small;
        if (!value)
            return false;
        flip(value, setting->flipped_value, setting->length);
        works = driver_repeat(setting->entry, setting->target,
                              (const uint64_t[PARAMETERS]){
                                  twin->kernel, setting->number, ~setting->flipped_size_or_pointer,
                                  setting->length ? (uintptr_t)value : 0}) == CL_SUCCESS;
        if (value != small)
            munmap(value, setting->length);
    }
    return works;
}

struct argument_value twin_argument(const struct twin *twin, uint32_t index)
{
    struct argument_value value = {ARGUMENT_UNSET, 0, 0};

    if (!store_lock())
        return value;
    const struct setting *setting =
        registry_get(&settings, key_of_setting(twin->original, true, index));
    if (setting && entry_points[setting->entry].count <= VALUE)
        value = (struct argument_value){ARGUMENT_POINTER, 0, ~setting->flipped_size_or_pointer};
    else if (setting)
        value = (struct argument_value){ARGUMENT_BYTES, ~setting->flipped_size_or_pointer, 0};
    if (setting && setting->length == sizeof value.word)
        flip((unsigned char *)&value.word, setting->flipped_value, sizeof value.word);
    store_unlock();
    return value;
}

/* Swaps `*twin` with the kernel's idle twin. Either may be empty. */
static void swap_idle(struct original *original, struct twin *twin)
{
    if (!store_lock())
        return;
    struct twin idle = {.kernel = original->idle_of ? ~original->flipped_idle : 0,
                        .rewriting = original->idle_of};
    original->flipped_idle = ~twin->kernel;
    original->idle_of = twin->rewriting;
    store_unlock();
    *twin = idle;
}

static void discard(const struct twin *twin)
{
    if (twin->kernel)
        DRIVER(twin->rewriting->loader, ASK_RELEASE_KERNEL, twin->kernel);
    rewriting_drop(twin->rewriting);
}

static struct rewriting *rewriting_for(const struct original *original, const struct call *call)
{
    uintptr_t device = 0;

    driver_ask(&call->binding->loader, ASK_QUEUE, (uintptr_t)call->arguments[0], CL_QUEUE_DEVICE,
               sizeof device, &device);
    return program_rewriting(original->program, device);
}

/*
 * The launched kernel's record, or NULL if the kernel or the queue is unknown, and so may be
 * invalid.
 */
static struct original *launched_by(const struct call *call)
{
    return objects_describe((struct handle){TYPE_QUEUE, (uintptr_t)call->arguments[0]}).serial
               ? find((uintptr_t)call_argument(call, ROLE_LAUNCHED))
               : NULL;
}

static const struct rewrite_field *describe_kernel(const struct rewriting *rewriting, log_id name)
{
    return name ? reply_kernel(&rewriting->reply, log_content(name)) : NULL;
}

bool twin_take(struct twin *twin, const struct call *call, log_id *reason)
{
    struct original *original = launched_by(call);
    struct rewriting *rewriting = original ? rewriting_for(original, call) : NULL;
    struct twin idle = {0};
    log_id name = call->operation.kernel;

    if (!rewriting) {
        *reason = log_text(original ? "it has no source, as with SPIR-V or a link of binaries"
                                    : "its creation was not seen, or it has been released");
        return false;
    }
    swap_idle(original, &idle);
    *twin = (struct twin){0, rewriting, describe_kernel(rewriting, name), original};
    if (idle.rewriting == rewriting) {
        twin->kernel = idle.kernel;
        idle.kernel = 0;
    }
    discard(&idle);
    uintptr_t program = twin->kernel ? 0 : rewriting_twin(rewriting, reason);
    if (program && twin->description)
        twin->kernel = (uintptr_t)DRIVER(rewriting->loader, ASK_NEW_KERNEL, program,
                                         (uintptr_t)log_content(name), 0);
    if (twin->kernel)
        return true;
    if (program)
        *reason = log_text("the rewritten program lacks it");
    discard(twin);
    return false;
}

void twin_give_back(const struct twin *twin)
{
    struct twin other = *twin;

    swap_idle(twin->original, &other);
    discard(&other);
}

/* ---- The stage */

static enum direction direction_of(const struct rewrite_parameter *parameter,
                                   enum direction declared)
{
    if (parameter->kind != REWRITE_BUFFER && parameter->kind != REWRITE_IMAGE)
        return declared;
    if (parameter->uses & (REWRITE_WRITES | REWRITE_MAY_WRITE))
        return parameter->uses & REWRITE_WRITES ? DIRECTION_OUT : declared;
    return parameter->uses ? DIRECTION_IN : DIRECTION_NONE;
}

__attribute__((noinline)) static void declare(uintptr_t kernel, const struct rewriting *rewriting)
{
    struct kernel_facts facts = kernels_facts(kernel);
    const struct rewrite_field *field = describe_kernel(rewriting, facts.name);
    struct signature signature = {0};

    if (!field)
        return;
    while (signature.count < MOST_DECLARATIONS &&
           (field = reply_next_part(&rewriting->reply, field, REWRITE_PARAMETER))) {
        const struct rewrite_parameter *parameter = (const void *)rewrite_content(field);
        struct declaration declaration = signature_at(facts.signature, signature.count);
        declaration.name = *parameter->name ? log_text(parameter->name) : 0;
        declaration.direction = (uint16_t)direction_of(parameter, declaration.direction);
        signature.declarations[signature.count++] = declaration;
    }
    facts.signature = signature_intern(&signature);
    kernels_set_facts(kernel, facts);
}

static void begin_launch(const struct call *call)
{
    struct original *original = launched_by(call);

    if (!original || __atomic_load_n(&original->is_declared, __ATOMIC_ACQUIRE))
        return;
    struct rewriting *rewriting = rewriting_for(original, call);
    if (rewriting)
        declare((uintptr_t)call_argument(call, ROLE_LAUNCHED), rewriting);
    __atomic_store_n(&original->is_declared, true, __ATOMIC_RELEASE);
    rewriting_drop(rewriting);
}

static void forget(uintptr_t kernel)
{
    struct original *original = find(kernel);
    struct twin idle = {0};

    if (!original)
        return;
    swap_idle(original, &idle);
    discard(&idle);
    program_drop(original->program);
    if (!store_lock())
        return;
    while (original->settings.first)
        remove_setting(original, (struct setting *)original->settings.first);
    registry_put(&originals, original->key, NULL);
    store_free(original, sizeof *original);
    store_unlock();
}

static void add_original(const struct call *call, uintptr_t kernel)
{
    uintptr_t handle = 0;

    forget(kernel);
    driver_ask(&call->binding->loader, ASK_KERNEL, kernel, CL_KERNEL_PROGRAM, sizeof handle,
               &handle);
    struct program *program = program_hold(handle);
    if (!store_lock())
        return;
    struct original *original = store_new(sizeof *original);
    const struct original *model = call_id(call) == ENTRY_clCloneKernel
                                       ? registry_get(&originals, key_of(call->arguments[KERNEL]))
                                       : NULL;
    if (original) {
        *original = (struct original){.key = key_of(kernel), .program = program};
        registry_put(&originals, original->key, original);
    }
    if (original && model)
        clone_settings(original, model);
    store_unlock();
}

static void add_all(const struct call *call)
{
    unsigned list = call_position(call, ROLE_NEW_LIST);
    size_t count = 0;

    if (call->arguments[list])
        driver_ask(&call->binding->loader, ASK_PROGRAM, (uintptr_t)call->arguments[0],
                   CL_PROGRAM_NUM_KERNELS, sizeof count, &count);
    for (size_t i = 0; i < count && i < call_list_length(call, list); i++)
        add_original(call, call_element(call, list, i));
}

static bool sets(enum entry_id id)
{
    return (entry_points[id].roles & ROLE_BIT(ROLE_ARGUMENT_INDEX)) ||
           (entry_traits[id] & TRAIT_WIDENS_KERNEL);
}

static bool wants(enum entry_id id)
{
    return mode_has(CHECK_BOUNDS) &&
           (sets(id) || entry_points[id].result.type == TYPE_KERNEL ||
            id == ENTRY_clCreateKernelsInProgram || entry_released_type(id) == TYPE_KERNEL ||
            (entry_points[id].roles & ROLE_BIT(ROLE_LAUNCHED)));
}

static void begin(struct call *call)
{
    struct handle kernel = {TYPE_KERNEL, (uintptr_t)call->arguments[KERNEL]};

    if (call_has_role(call, ROLE_LAUNCHED))
        begin_launch(call);
    else if (call_has_role(call, ROLE_RELEASED) && !objects_describe(kernel).alive)
        forget(kernel.value);
}

static void commit(struct call *call)
{
    if (call->entry->result.type == TYPE_KERNEL) {
        add_original(call, (uintptr_t)call->result);
    } else if (call_has_role(call, ROLE_NEW_LIST)) {
        add_all(call);
    } else if (sets(call_id(call)) && store_lock()) {
        record_setting(call);
        store_unlock();
    }
}

const struct stage twins_stage = {
    .roles = ALL_ROLES, .wants = wants, .begin = begin, .commit = commit};

void twins_reset(void)
{
    originals = settings = (struct registry){0};
}
