/* SPDX-License-Identifier: MIT */
#include "cli/wrapper/logs.h"

#include "output/commands.h"
#include "util/array.h"
#include "util/text.h"

#include <unistd.h>

/* The findings that go in one process's file. */
struct share {
    const struct process *process;
    GPtrArray *findings;
};

struct job {
    const struct request *request;
    const struct report *report;
    const struct output_options *options;
    bool fails;
};

static const struct destination *destination_of_records(const struct request *request)
{
    return request->wants_xml ? &request->xml : &request->text;
}

static bool write_part(struct job *job, const struct valgrind_part *part,
                       const struct destination *destination, GError **error)
{
    struct valgrind_log *log =
        valgrind_log_new(job->report, job->options, &job->request->style, part);
    g_autoptr(GString) out = g_string_new(NULL);

    (job->request->wants_xml ? valgrind_xml_write : valgrind_text_write)(log, out);
    job->fails |= log->fails;
    valgrind_log_free(log);
    return destination_write(destination, out, error);
}

/* Valgrind runs the program in its own process, so callers expect the pid that they started. */
static bool write_main(struct job *job, const GPtrArray *findings, GError **error)
{
    struct valgrind_part part = valgrind_log_whole(job->report, findings);

    part.pid = (uint64_t)getpid();
    part.parent_pid = (uint64_t)getppid();
    return write_part(job, &part, destination_of_records(job->request), error);
}

static bool write_share(struct job *job, const struct share *share, GError **error)
{
    const struct process *process = share->process;
    const struct destination *pattern = destination_of_records(job->request);
    struct destination own = {.type = pattern->type, .name = pattern->name};
    struct valgrind_part part = {share->findings, process, process->pid, process->parent_pid,
                                 false};

    if (process->run && process->parent_pid == process->run->pid)
        part.parent_pid = (uint64_t)getpid();
    bool written =
        destination_open(&own, process->pid, error) && write_part(job, &part, &own, error);
    destination_close(&own);
    return written;
}

static void share_free(void *share)
{
    g_ptr_array_unref(((struct share *)share)->findings);
    g_free(share);
}

static struct share *share_of(GHashTable *shares, const struct process *process)
{
    struct share *share = g_hash_table_lookup(shares, &process->pid);

    if (!share) {
        share = g_memdup2(&(struct share){process, g_ptr_array_new()}, sizeof *share);
        g_hash_table_insert(shares, (void *)&process->pid, share);
    }
    return share;
}

/* A finding goes in the file of the first process that has it. */
static bool write_per_process(struct job *job, const GPtrArray *findings, GError **error)
{
    g_autoptr(GHashTable) shares =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, share_free);
    g_autoptr(GPtrArray) of_main = g_ptr_array_new();

    /* If one pid execs several programs, its file is attributed to the last. */
    FOR_EACH(const struct process, process, job->report->processes)
        if (process->memcheck.file && !process->is_tool && !process_is_main(process))
            share_of(shares, process)->process = process;
    FOR_EACH(struct finding, finding, findings) {
        g_autoptr(GPtrArray) processes = commands_processes(job->report, finding);
        const struct process *first = processes->len ? processes->pdata[0] : NULL;
        g_ptr_array_add(!first || process_is_main(first) ? of_main
                                                         : share_of(shares, first)->findings,
                        finding);
    }
    g_autoptr(GList) all = g_hash_table_get_values(shares);
    for (const GList *share = all; share; share = share->next)
        if (!write_share(job, share->data, error))
            return false;
    return write_main(job, of_main, error);
}

/* Beside XML, the text log has only what went wrong. */
static bool write_warnings(const struct job *job, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);

    FOR_EACH(const char, warning, job->report->warnings)
        text_line(out, "==%ld== vgcl: warning: %s", (long)getpid(), warning);
    return destination_write(&job->request->text, out, error);
}

static bool write_unfinished(const struct request *request, GError **error)
{
    struct report *report = report_new();
    struct job job = {request, report, &(struct output_options){0}, false};

    g_ptr_array_add(report->warnings, "the run has not finished, could not start, or was killed");
    bool written = write_main(&job, report->findings, error);
    report_free(report);
    return written;
}

bool wrapper_logs_open(struct request *request, GError **error)
{
    uint64_t pid = (uint64_t)getpid();

    return destination_open(&request->text, pid, error) &&
           (!request->wants_xml || destination_open(&request->xml, pid, error)) &&
           (!destination_of_records(request)->is_own_file || write_unfinished(request, error));
}

bool wrapper_logs_write(const struct request *request, const struct report *report,
                        const struct output_options *options, bool *fails, GError **error)
{
    g_autoptr(GPtrArray) findings = valgrind_log_select(report, options);
    struct job job = {request, report, options, false};
    bool written = (!request->wants_xml || write_warnings(&job, error)) &&
                   (destination_is_per_process(destination_of_records(request))
                        ? write_per_process(&job, findings, error)
                        : write_main(&job, findings, error));

    *fails = job.fails;
    return written;
}
