/* SPDX-License-Identifier: MIT */
#include "tracker/checks/watch.h"

#include "tracker/checks/pieces.h"
#include "tracker/log/log.h"
#include "tracker/state/store.h"

/* The most pieces that take_over() examines. */
#define MOST_COMPARED 8

static struct list watches;
static struct list unmapped_watches;
static uint64_t last_serial;

static void end_watch(struct watch *watch)
{
    while (watch->pieces.first)
        piece_end((struct piece *)watch->pieces.first);
    list_remove(&watch->link);
    command_unfollow(&watch->follower);
    store_free(watch, sizeof *watch);
}

/* A watch that has lost all of its pieces lasts until its command is over. */
static void on_progress(struct follower *follower)
{
    struct watch *watch = (struct watch *)follower;
    bool is_over = watch_progress(watch) == COMMAND_OVER;

    for (struct link *link = watch->pieces.first, *next; link; link = next) {
        struct piece *piece = (struct piece *)link;
        next = link->next;
        if (is_over && piece->watched.kind != WATCH_UNMAPPED)
            piece_end(piece);
        else
            piece_update(piece);
    }
    if (is_over && !watch->pieces.first)
        end_watch(watch);
}

static struct watch *watch_of(const struct command *command)
{
    for (const struct link *link = command->followers.first; link; link = link->next) {
        struct follower *follower = CONTAINER_OF(link, struct follower, link);
        if (follower->on_progress == on_progress)
            return (struct watch *)follower;
    }
    return NULL;
}

/* The watch of the operation's command, which is created if need be. NULL if out of memory. */
static struct watch *watch_for(const struct operation *operation)
{
    struct watch *watch = watch_of(operation->command);

    if (watch || !(watch = store_new(sizeof *watch)))
        return watch;
    watch->serial = ++last_serial;
    watch->stack = operation->stack;
    watch->call = log_calls(operation->stack);
    list_append(&watches, &watch->link);
    command_follow(operation->command, &watch->follower, on_progress);
    return watch;
}

void watch_add(struct operation *operation, const struct extent *extent, struct watched watched)
{
    uint64_t rows = extent_row_count(extent);
    struct watch *watch = rows ? watch_for(operation) : NULL;

    if (!watch)
        return;
    if (rows > MOST_ROWS && watched.kind <= WATCH_SOURCE) {
        watch_miss(watch, "it has too many rows");
        watched.kind = WATCH_ALIAS;
    }
    if (watched.kind > WATCH_SOURCE)
        piece_add(watch, extent_span(extent), watched);
    for (uint64_t row = 0; watched.kind <= WATCH_SOURCE && row < rows; row++)
        piece_add(watch, extent_row(extent, row), watched);
    if (watched.kind == WATCH_UNMAPPED) {
        list_remove(&watch->link);
        list_append(&unmapped_watches, &watch->link);
    }
    operation->wants_finish = watch->must_finish;
}

static bool takes_over(const struct piece *piece, const struct piece *earlier)
{
    struct range range = range_of(&piece->placed);

    return earlier->watch != piece->watch && range_of(&earlier->placed).start == range.start &&
           range_of(&earlier->placed).end == range.end &&
           earlier->watched.is_written == piece->watched.is_written &&
           earlier->watched.is_map == piece->watched.is_map &&
           (piece->is_busy || !earlier->is_busy) &&
           command_is_before(earlier->watch->follower.command, piece->watch->follower.command);
}

/*
 * Frees an earlier command's piece for the same memory, so that a program that never waits needs no
 * more pieces than it has arrays. Not for a held command's piece: the earlier command may run while
 * the later is still held, or the later may be cancelled.
 */
static void take_over(const struct piece *piece)
{
    struct range start = range_at(range_of(&piece->placed).start, 1);
    struct piece *earlier = pieces_next(piece->watched.kind, NULL, start);

    for (unsigned tries = 1; earlier && !takes_over(piece, earlier); tries++)
        earlier = tries < MOST_COMPARED ? pieces_next(piece->watched.kind, earlier, start) : NULL;
    if (!earlier)
        return;
    struct watch *watch = earlier->watch;
    piece_free(earlier);
    if (!watch->pieces.first)
        end_watch(watch);
}

void watch_arm(struct operation *operation, bool is_trusted)
{
    const struct watch *watch = watch_of(operation->command);

    for (struct link *link = watch ? watch->pieces.first : NULL; link; link = link->next) {
        struct piece *piece = (struct piece *)link;
        if (is_trusted || piece->watched.kind > WATCH_SOURCE) {
            if (watch_progress(watch) != COMMAND_HELD)
                take_over(piece);
            piece_place(piece);
        }
    }
}

void watches_end_unmapped(void)
{
    while (unmapped_watches.first) {
        struct watch *watch = CONTAINER_OF(unmapped_watches.first, struct watch, link);
        for (struct link *link = watch->pieces.first, *next; link; link = next) {
            next = link->next;
            if (((struct piece *)link)->watched.kind == WATCH_UNMAPPED)
                piece_end((struct piece *)link);
        }
        list_remove(&watch->link);
        list_append(&watches, &watch->link);
        if (!watch->pieces.first)
            end_watch(watch);
    }
}

/* Visits the placed pieces of the commands that happen before `command`. */
static void each_piece_before(const struct command *command, void (*visit)(struct piece *piece))
{
    for (const struct link *each = watches.first; each; each = each->next) {
        struct watch *watch = CONTAINER_OF(each, struct watch, link);
        if (!command_is_before(watch->follower.command, command))
            continue;
        for (struct link *link = watch->pieces.first, *next; link; link = next) {
            next = link->next;
            if (((struct piece *)link)->is_placed)
                visit((struct piece *)link);
        }
    }
}

static void check_piece(struct piece *piece)
{
    if (piece->watched.kind <= WATCH_SOURCE)
        pieces_check(range_of(&piece->placed));
}

static void give_up_piece(struct piece *piece, const char *cause)
{
    enum watch_kind kind = piece->watched.kind;

    if (kind == WATCH_SOURCE || pieces_can_hide(kind))
        watch_miss(piece->watch, cause);
    check_piece(piece);
    piece_unplace(piece);
}

static void give_up_told_piece(struct piece *piece)
{
    give_up_piece(piece, "a later command could show its end to the program by other means");
}

void watches_give_up_before(const struct command *command)
{
    each_piece_before(command, give_up_told_piece);
}

void watches_give_up_maps(const struct operation *operation, struct range region)
{
    static const char cause[] = "another map has some of the same memory";

    for (struct piece *piece = NULL; (piece = pieces_next(WATCH_DESTINATION, piece, region));)
        if (piece->watched.is_map &&
            !command_is_before(piece->watch->follower.command, operation->command))
            give_up_piece(piece, cause);
    if (operation->command->progress == COMMAND_OVER || !pieces_can_hide(WATCH_DESTINATION))
        return;
    struct watch *watch = watch_for(operation);
    if (watch)
        watch_miss(watch, cause);
}

void watches_check_before(const struct command *command)
{
    each_piece_before(command, check_piece);
}

void watches_reset(void)
{
    watches = unmapped_watches = (struct list){0};
    pieces_reset();
}
