/* SPDX-License-Identifier: MIT */
/*
 * Under Valgrind, logs which lines launch which kernels on which buffers. A CPU driver runs a
 * kernel in its own thread, so Memcheck's stack for a fault in the kernel shows none of this.
 */
#include "tracker/base/mode.h"
#include "tracker/checks/observer.h"
#include "tracker/log/log.h"
#include "tracker/state/kernels.h"
#include "tracker/state/store.h"

#include <valgrind/valgrind.h>

/* A launch counter that has been incremented since the program last waited. */
struct recent {
    struct link link;
    log_id counter;
};

static struct list recent;
static struct registry recent_by_counter;
static unsigned errors_before;

static void count_launch(struct track_subject subject, const struct track_example *example)
{
    log_id counter = log_counter(subject);
    struct recent *entry = NULL;

    log_count(counter, 1, 0);
    if (example)
        log_set_example(counter, example);
    if (!recent.first)
        errors_before = VALGRIND_COUNT_ERRORS;
    if (!counter || registry_get(&recent_by_counter, key_of(counter)) ||
        !(entry = store_new(sizeof *entry)))
        return;
    entry->counter = counter;
    list_append(&recent, &entry->link);
    registry_put(&recent_by_counter, key_of(counter), entry);
}

static void note_launch(const struct operation *operation)
{
    struct track_subject launch = {
        .measure = TRACK_LAUNCH, .stack = operation->stack, .detail = operation->kernel};

    if (!operation->access_count)
        count_launch(launch, NULL);
    FOR_EACH_ACCESS(access, operation) {
        if (!access->view)
            continue;
        launch.created = access->view->created;
        launch.released = access->view->first_use;
        launch.number = (int32_t)access->argument;
        count_launch(launch, &(struct track_example){
                                 .buffer_size = access->view->size,
                                 .argument_name =
                                     signature_at(operation->signature, access->argument).name});
    }
}

/* Before the call, as some drivers run the kernel inside it. */
static void before(struct operation *operation)
{
    if (!mode.under_valgrind || !operation->command)
        return;
    FOR_EACH_ACCESS(access, operation)
        if (access->view && !access->view->first_use)
            access->view->first_use = operation->stack;
    if (operation->kind == OPERATION_LAUNCH)
        note_launch(operation);
}

static void after(struct operation *operation)
{
    if (!operation->has_waited || !operation->has_succeeded || !recent.first)
        return;
    bool had_errors = VALGRIND_COUNT_ERRORS != errors_before;
    for (struct recent *entry; (entry = (struct recent *)recent.first);) {
        ((struct track_counter *)log_content(entry->counter))->bytes += had_errors;
        registry_put(&recent_by_counter, key_of(entry->counter), NULL);
        list_remove(&entry->link);
        store_free(entry, sizeof *entry);
    }
}

static void reset(void)
{
    recent = (struct list){0};
    recent_by_counter = (struct registry){0};
}

const struct observer launches_observer = {.before = before, .after = after, .reset = reset};
