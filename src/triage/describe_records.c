/* SPDX-License-Identifier: MIT */
/* Describes a finding that rests on Memcheck's or a sanitizer's records alone. */
#include "triage/judgement.h"

#include "util/array.h"
#include "util/text.h"

static bool is_better_example(const struct record *record, const struct record *best)
{
    if (!record->tally.count != !best->tally.count)
        return record->tally.count;
    if (record->leak != best->leak)
        return record->leak < best->leak;
    return record->tally.bytes > best->tally.bytes;
}

static const char *summarise_leak(const GPtrArray *members, const struct judgement *example)
{
    static const char *const states[] = {"definitely lost", "indirectly lost", "possibly lost",
                                         "still reachable"};
    const struct finding *finding = example->finding;
    const struct tally *tally = &finding->tally;
    const char *state = states[g_bit_nth_lsf(example->record->leak, -1) & 3];

    if (example->edge.reason == EDGE_LIVE_CONTEXT)
        return intern_printf("a context is still alive, with %s of driver memory",
                             text_size(tally->bytes).text);
    FOR_EACH(const struct judgement, member, members)
        if (member->record->tally.count && member->record->leak != example->record->leak)
            state = finding->verdict <= VERDICT_SUSPECT && finding->listed ? "lost" : "not freed";
    return intern_printf("%s in %s block%s %s%s", text_size(tally->bytes).text,
                         text_count(tally->count).text, text_plural(tally->count), state,
                         example->view.role == ROLE_VENDOR ? " in the driver" : "");
}

static const char *summarise_error(const struct judgement *example)
{
    const struct record *record = example->record;
    const char *kernel = example->finding->kernel;

    if (is_argument_check(example))
        return intern_printf(record->fault == FAULT_UNINIT
                                 ? "an argument of %s is uninitialised"
                                 : "host memory given to %s is too short or not allocated",
                             example->view.api ? example->view.api : "an OpenCL call");
    return kernel ? intern_printf("%s in kernel %s", record->what, kernel) : intern(record->what);
}

/* Adds the members to the finding's tally, and returns the best member to show as an example. */
static const struct judgement *add_up(const GPtrArray *members, const struct judgement *example)
{
    struct tally *tally = &example->finding->tally;

    FOR_EACH(const struct judgement, member, members) {
        if (is_duplicate_evidence(member))
            continue;
        tally->count += member->record->tally.count;
        tally->bytes += record_bytes(member->record);
        tally->indirect_bytes += member->record->tally.indirect_bytes;
        example = is_better_example(member->record, example->record) ? member : example;
    }
    return example;
}

void describe_records(const struct triage *triage, const struct judgement *lead)
{
    struct finding *finding = lead->finding;
    const GPtrArray *members = members_of(triage, finding);
    const struct judgement *example = add_up(members, lead);
    const struct record *record = example->record;

    finding->kind = record->kind;
    finding->kind_name = record->kind_name;
    finding->kernel = record->leak ? NULL : kernel_name(example);
    finding->summary = record->leak ? summarise_leak(members, example) : summarise_error(example);
    finding->reason = example->reason;
    finding->advice = example->advice;
    finding->site = example->site;
    if (record->fault == FAULT_UNINIT ||
        (example->view.family && example->site != example->view.site))
        finding->identity.plain_site = example->view.site;
    finding->of_other_api = example->view.family != NULL;
    finding->vendor = example->view.vendor;
    finding->api = example->view.api;
    /* The count is 0 if all blocks were another process's, or freed after an early leak check. */
    finding->listed &= finding->tally.count > 0;
    show_stack(example, record->stack);
    /* An argument that was passed by value lies in the tracker's frame, which helps no one. */
    for (unsigned i = 0; i < record->detail_count; i++)
        if (record->details[i].stack || record->fault != FAULT_UNINIT ||
            !is_argument_check(example))
            show_related(example, relation_of_detail(&record->details[i]), record->details[i].text,
                         record->details[i].stack);
}
