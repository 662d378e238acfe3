/* SPDX-License-Identifier: MIT */
#include "supp/parse.h"

#include "input/memcheck/text_syntax.h"
#include "util/source.h"
#include "util/text.h"

#include <string.h>

#define LONGEST_LINE 51199
#define MOST_PROBLEMS 100000
#define MOST_ENTRIES 2000000
#define MOST_LINES 20000000
#define PLACEHOLDER_NAME "<insert_a_suppression_name_here>"

enum expecting { OPENING, NAME, KIND, EXTRA, FRAMES, CLOSING };

struct parser {
    struct supp_set *set;
    const char *file;
    unsigned line_number;
    enum expecting expecting;

    struct supp_rule rule;
    bool broken;
    bool stray_text; /* reported already, since the last entry */
    GString *comments;
    GPtrArray *rows;
    GPtrArray *frames;
};

G_GNUC_PRINTF(3, 4)
static void report(struct parser *parser, enum supp_severity severity, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);

    supp_set_problem(parser->set, parser->file, parser->line_number, severity, "%s", message);
    if (severity == SUPP_FATAL && parser->expecting != OPENING) {
        parser->broken = true;
        parser->expecting = CLOSING;
    }
}

static void add_rule(struct parser *parser)
{
    struct supp_rule *rule = g_memdup2(&parser->rule, sizeof *rule);

    if (parser->comments->len)
        rule->comments = g_string_chunk_insert(parser->set->strings, parser->comments->str);
    g_string_truncate(parser->comments, 0);
    rule->depth = parser->frames->len;
    rule->frames = g_memdup2(parser->frames->pdata, rule->depth * sizeof(void *));
    rule->row_count = parser->rows->len;
    rule->rows = g_memdup2(parser->rows->pdata, rule->row_count * sizeof(void *));
    g_ptr_array_add(parser->set->rules, rule);
}

static void begin_rule(struct parser *parser)
{
    parser->rule = (struct supp_rule){.file = parser->file, .line_number = parser->line_number};
    parser->broken = parser->stray_text = false;
    parser->expecting = NAME;
    g_ptr_array_set_size(parser->rows, 0);
    g_ptr_array_set_size(parser->frames, 0);
}

static void end_rule(struct parser *parser)
{
    bool only_dots = true;

    for (guint i = 0; i < MIN(parser->frames->len, DEFAULT_CALLERS); i++)
        only_dots &= ((struct supp_line *)parser->frames->pdata[i])->type == SUPP_DOTS;
    if (!parser->broken && parser->expecting <= KIND)
        report(parser, SUPP_FATAL, "the entry ends before its name and Tool:Kind line");
    else if (!parser->broken && parser->rule.kind && only_dots)
        report(parser, SUPP_FATAL, "the entry needs a fun:, obj: or src: line");
    if (!parser->broken)
        add_rule(parser);
    parser->expecting = OPENING;
}

static bool is_one_of(const char *word, const char *spaced_list)
{
    g_autofree char *spaced = g_strconcat(" ", word, " ", NULL);
    return *word && !strchr(word, ' ') && strstr(spaced_list, spaced);
}

static void read_other_tool(struct parser *parser, const char *tools)
{
    g_autofree char *lower = g_ascii_strdown(tools, -1);

    parser->expecting = CLOSING;
    if (strstr(lower, "memcheck"))
        report(parser, SUPP_WARNING,
               "Valgrind silently skips this entry: write 'Memcheck', with no spaces in the list");
    else if (is_one_of(tools, " fun obj src match-leak-kinds "))
        report(parser, SUPP_WARNING,
               "Valgrind silently skips this entry: its name is missing, or starts with '#'");
}

static void read_kind(struct parser *parser, const struct supp_line *line)
{
    static const char kinds[] = " Leak Cond Param Free Jump Overlap User Mempool CoreMem FishyValue"
                                " Addr1 Addr2 Addr4 Addr8 Addr16 Addr32"
                                " Value0 Value1 Value2 Value4 Value8 Value16 Value32 ";
    static const char newer_kinds[] =
        " ReallocZero BadAlign BadSize UnsafeZeroSize SizeMismatch AlignMismatch ";
    const char *colon = strchr(line->text, ':');

    if (!colon) {
        report(parser, SUPP_FATAL, "expected Tool:Kind, found '%.60s'", line->text);
        return;
    }
    const char *kind = colon + 1;
    g_autofree char *tools = g_strndup(line->text, (gsize)(colon - line->text));
    g_autofree char *listed = g_strconcat(",", tools, ",", NULL);
    bool core =
        strstr(listed, ",CoreError,") && is_one_of(kind, " FdBadClose FdNotClosed FdBadUse ");

    parser->rule.kind_line = line;
    if (!core && !strstr(listed, ",Memcheck,")) {
        read_other_tool(parser, tools);
        return;
    }
    if (is_one_of(kind, newer_kinds)) {
        report(parser, SUPP_WARNING, "Valgrind 3.19 refuses the whole file for the newer kind %s",
               kind);
    } else if (!core && !is_one_of(kind, kinds)) {
        report(parser, SUPP_FATAL, "Memcheck has no suppression kind '%.60s'", kind);
        return;
    }
    if (strcmp(kind, "Value0") == 0)
        kind = "Cond";
    else if (strcmp(kind, "UnsafeZeroSize") == 0)
        kind = "BadSize";
    parser->rule.kind = intern(kind);
    parser->rule.leak_kinds = LEAK_ALL;
    parser->expecting = is_one_of(kind, " Leak Param FishyValue ") ? EXTRA : FRAMES;
}

static bool parse_leak_kinds(const char *list, unsigned *kinds)
{
    g_auto(GStrv) words = g_strsplit(list + strspn(list, " \t"), ",", -1);
    unsigned count = 0;
    bool alone = false;

    *kinds = 0;
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        bool all = strcmp(*word, "all") == 0;
        bool none = strcmp(*word, "none") == 0;
        if (!all && !none && !leak_kind_parse(*word))
            return false;
        *kinds |= all ? LEAK_ALL : leak_kind_parse(*word);
        alone |= all || none;
        count++;
    }
    return alone ? count == 1 : count > 0;
}

static void read_frame(struct parser *parser, struct supp_line *line)
{
    if (line->type != SUPP_OTHER) {
        g_ptr_array_add(parser->frames, line);
    } else if (parser->frames->len < DEFAULT_CALLERS) {
        report(parser, SUPP_FATAL, "expected fun:, obj:, src:, '...' or '}', found '%.60s'",
               line->text);
    } else {
        report(parser, SUPP_WARNING,
               "'%.60s' is no frame: Valgrind ignores it and all up to the next '}', and refuses "
               "the file with --num-callers above %u",
               line->text, parser->frames->len);
        parser->expecting = CLOSING;
    }
}

static void read_extra(struct parser *parser, struct supp_line *line)
{
    static const char prefix[] = "match-leak-kinds:";
    struct supp_rule *rule = &parser->rule;

    parser->expecting = FRAMES;
    if (strcmp(rule->kind, "Leak") != 0) {
        rule->extra = intern(line->pattern);
        if (line->type == SUPP_OTHER)
            return;
        bool fishy = strcmp(rule->kind, "FishyValue") == 0;
        report(parser, SUPP_WARNING, "a %s entry needs a line such as %s here; without it %s",
               rule->kind, fishy ? "malloc(size)" : "write(buf)",
               fishy ? "Valgrind crashes on such an error" : "the entry never matches");
        rule->extra = intern(line->text);
        if (fishy)
            read_frame(parser, line);
    } else if (g_str_has_prefix(line->text, prefix)) {
        if (!parse_leak_kinds(line->text + strlen(prefix), &rule->leak_kinds))
            report(parser, SUPP_FATAL,
                   "leak kinds are all, none, or some of definite,indirect,possible,reachable "
                   "with no spaces");
    } else if (line->type == SUPP_SRC) {
        report(parser, SUPP_FATAL,
               "src: cannot follow Memcheck:Leak; put match-leak-kinds: between");
    } else {
        read_frame(parser, line);
    }
}

static void read_between_entries(struct parser *parser, const char *text)
{
    if (strcmp(text, "{") == 0) {
        begin_rule(parser);
    } else if (*text == '#' || (!*text && parser->comments->len)) {
        text_append_utf8(parser->comments, text, strlen(text));
        g_string_append_c(parser->comments, '\n');
    } else if (*text && !parser->stray_text) {
        report(parser, SUPP_FATAL, "expected '{' or a comment, found '%.60s'", text);
        parser->stray_text = true;
    }
}

static void read_row(struct parser *parser, const char *text)
{
    struct supp_line *line = supp_set_line(parser->set, text);

    if (parser->expecting == NAME && *text != '#') {
        parser->rule.name = line->type == SUPP_OTHER ? line->pattern : line->text;
        parser->expecting = KIND;
        return;
    }
    g_ptr_array_add(parser->rows, line);
    if (*text == '#')
        return;
    if (parser->expecting == FRAMES)
        read_frame(parser, line);
    else if (parser->expecting == KIND)
        read_kind(parser, line);
    else if (parser->expecting == EXTRA)
        read_extra(parser, line);
}

static void read_line(struct parser *parser, const char *text)
{
    if (parser->expecting == OPENING)
        read_between_entries(parser, text);
    else if (text[0] == '}' && !text[1])
        end_rule(parser);
    else if (text[0] == '{' && !text[1] && parser->broken)
        begin_rule(parser);
    else if (*text)
        read_row(parser, text);
}

/* Valgrind neither trims a last line that has no line break, nor looks for '#' in it. */
static void check_last_line(struct parser *parser, const char *start, const char *end)
{
    start += strspn(start, " \t\r");
    if (start < end && (*start == '#' || (*start == '}' && end - start > 1)))
        report(parser, SUPP_REPAIRED, "the last line needs a line break");
}

/* Counting is far quicker than reading line by line up to the limit. */
static bool has_too_many_lines(const char *text, size_t length)
{
    return length > MOST_LINES && text_count_line_breaks(text, length) > MOST_LINES;
}

void supp_read_text(struct supp_set *set, const char *name, char *text, size_t length)
{
    struct parser parser = {
        .set = set,
        .file = intern(name),
        .comments = g_string_new(NULL),
        .rows = g_ptr_array_new(),
        .frames = g_ptr_array_new(),
    };
    const char *nul = memchr(text, '\0', length);

    for (char *end, *limit = text + length; text < limit; text = end + 1) {
        parser.line_number++;
        if (!(end = memchr(text, '\n', (size_t)(limit - text))))
            check_last_line(&parser, text, end = limit);
        *end = '\0';
        if (nul && nul < end) {
            report(&parser, SUPP_FATAL, "a NUL byte; this is no suppression file");
            break;
        }
        if (set->problems->len > MOST_PROBLEMS || set->rules->len > MOST_ENTRIES ||
            set->lines->len > MOST_ENTRIES) {
            report(&parser, SUPP_FATAL,
                   "over the limit of %d entries or distinct lines, or %d faults", MOST_ENTRIES,
                   MOST_PROBLEMS);
            break;
        }
        bool long_line = end - text > LONGEST_LINE;
        text = text_trim(text);
        if (long_line && strlen(text) > LONGEST_LINE)
            report(&parser, SUPP_FATAL, "Valgrind aborts on a line of over %d bytes", LONGEST_LINE);
        /* If lines end in CR, a comment swallows all that follows, and Valgrind says nothing. */
        if (strchr(text, '\r') && (*text == '{' || (*text == '#' && strchr(text, '{')))) {
            report(&parser, SUPP_FATAL,
                   "a carriage return inside a line; end lines with a line feed");
            break;
        }
        read_line(&parser, text);
    }
    if (parser.expecting != OPENING && !parser.broken)
        report(&parser, SUPP_FATAL, "the file ends inside the entry of line %u",
               parser.rule.line_number);
    begin_rule(&parser);
    if (parser.comments->len)
        add_rule(&parser);

    g_string_free(parser.comments, TRUE);
    g_ptr_array_unref(parser.rows);
    g_ptr_array_unref(parser.frames);
}

/* The first line that is not a comment decides: in a suppression file, it is a brace. */
static bool is_log(char *text)
{
    struct text_marker marker;
    const char *start = text + strspn(text, " \t\r\n");

    while (*start == '#') {
        start += strcspn(start, "\n");
        start += strspn(start, " \t\r\n");
    }
    if (*start != '{')
        return text_find_marker(text, &marker) || strstr(text, PLACEHOLDER_NAME);
    return false;
}

/* Blanks all lines but those of generated entries, so line numbers still hold. */
static GString *extract_entries(char *text)
{
    GString *out = g_string_new(NULL);
    size_t prefix = 0; /* the width of what a CI job puts before each line */
    bool inside = false;

    text_strip_escapes(text);
    for (char *next; text; text = next) {
        struct text_marker marker;
        if ((next = strchr(text, '\n')))
            *next++ = '\0';
        size_t length = strlen(g_strchomp(text));
        size_t ahead = next ? strcspn(next, "\n") : 0;
        if (length && text[length - 1] == '{' && next &&
            g_strstr_len(next, (gssize)ahead, PLACEHOLDER_NAME)) {
            prefix = length - 1;
            inside = true;
        }
        if (inside && length > prefix && !text_find_marker(text, &marker)) {
            g_string_append(out, text + prefix);
            inside = strcmp(text + prefix, "}") != 0;
        }
        g_string_append_c(out, '\n');
    }
    return out;
}

static void read_log(struct supp_set *set, const struct source *source)
{
    g_autoptr(GString) entries = extract_entries(source->data);

    if (!strchr(entries->str, '{'))
        supp_set_problem(set, intern(source->name), 1, SUPP_FATAL,
                         "no suppressions in this log; it needs --gen-suppressions=all, as text");
    else
        supp_set_problem(set, intern(source->name), 1, SUPP_REPAIRED,
                         "this is a log, with suppressions inside it");
    supp_read_text(set, source->name, entries->str, entries->len);
}

bool supp_read_file(struct supp_set *set, const char *path, GError **error)
{
    struct source *source = source_open(path, error);

    if (!source)
        return false;
    if (source_read_all(source)) {
        const char *encoding = source->packed    ? "is packed with gzip"
                               : source->utf16   ? "is in UTF-16"
                               : source->had_bom ? "starts with a byte-order mark"
                                                 : NULL;
        if (encoding)
            supp_set_problem(set, intern(source->name), 1, SUPP_REPAIRED, "the file %s", encoding);
        if (has_too_many_lines(source->data, source->length))
            supp_set_problem(set, intern(source->name), 1, SUPP_FATAL, "over the limit of %d lines",
                             MOST_LINES);
        else if (is_log(source->data))
            read_log(set, source);
        else
            supp_read_text(set, source->name, source->data, source->length);
    }
    return source_close(source, error);
}
