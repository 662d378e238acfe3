/* SPDX-License-Identifier: MIT */
#include "tracker/state/clock.h"

#include "tracker/state/store.h"

#include <string.h>

#define FIRST_ROOM 4
#define SHORT_CLOCK 16

struct listed_lane {
    struct lane lane;
    struct link link;
};

static struct registry lanes_by_id;
static struct list lanes;
static uint64_t last_id;

/* The clock that is being built. A lane is in it if the lane has this stamp. */
static struct clock *building;
static uint64_t stamp;

/* When a long clock is queried twice in a row, its positions are cached in its lanes. */
static const struct clock *last_asked;
static bool is_noted;
static uint64_t lookup_stamp;

struct lane *lane_new(struct lane *queue)
{
    struct listed_lane *listed = store_new(sizeof *listed);

    if (!listed || !registry_put(&lanes_by_id, key_of(++last_id), listed)) {
        store_free(listed, sizeof *listed);
        return NULL;
    }
    listed->lane.id = last_id;
    listed->lane.references = 1;
    listed->lane.queue = queue ? lane_hold(queue) : &listed->lane;
    list_append(&lanes, &listed->link);
    return &listed->lane;
}

struct lane *lane_hold(struct lane *lane)
{
    if (lane)
        lane->references++;
    return lane;
}

void lane_drop(struct lane *lane)
{
    if (!lane || --lane->references)
        return;
    if (lane->queue != lane)
        lane_drop(lane->queue);
    registry_put(&lanes_by_id, key_of(lane->id), NULL);
    list_remove(&((struct listed_lane *)lane)->link);
    store_free(lane, sizeof(struct listed_lane));
}

struct lane *lane_next(const struct lane *lane)
{
    const struct link *next = lane ? ((const struct listed_lane *)lane)->link.next : lanes.first;

    return (struct lane *)CONTAINER_OF(next, struct listed_lane, link);
}

struct lane *tick_lane(const struct tick *tick)
{
    return registry_get(&lanes_by_id, key_of(tick->lane));
}

static size_t size_for(size_t room)
{
    return sizeof(struct clock) + room * sizeof(struct tick);
}

struct clock *clock_hold(struct clock *clock)
{
    if (clock)
        clock->references++;
    return clock;
}

void clock_drop(struct clock *clock)
{
    if (!clock || --clock->references)
        return;
    if (clock == last_asked)
        last_asked = NULL;
    store_free(clock, size_for(clock->room));
}

static bool note_in_lanes(const struct clock *clock)
{
    if (clock != last_asked) {
        last_asked = clock;
        return is_noted = false;
    }
    lookup_stamp += !is_noted;
    for (size_t i = 0; !is_noted && i < clock->count; i++) {
        struct lane *lane = tick_lane(&clock->ticks[i]);
        if (lane) {
            lane->lookup_stamp = lookup_stamp;
            lane->looked_up = clock->ticks[i].position;
        }
    }
    return is_noted = true;
}

static bool is_noted_at(const struct lane *lane, uint64_t position)
{
    return lane->lookup_stamp == lookup_stamp && lane->looked_up >= position;
}

bool clock_covers(const struct clock *clock, const struct lane *lane, uint64_t position)
{
    if (clock && clock->count > SHORT_CLOCK && note_in_lanes(clock))
        return is_noted_at(lane, position) || is_noted_at(lane->queue, position);
    for (size_t i = 0; clock && i < clock->count; i++)
        if ((clock->ticks[i].lane == lane->id || clock->ticks[i].lane == lane->queue->id) &&
            clock->ticks[i].position >= position)
            return true;
    return false;
}

void clock_begin(void)
{
    building = NULL;
    stamp++;
}

static bool make_room(void)
{
    if (building && building->count < building->room)
        return true;
    size_t room = building ? 2 * building->room : FIRST_ROOM;
    struct clock *grown = store_new(size_for(room));

    if (!grown)
        return false;
    if (building)
        memcpy(grown, building, size_for(building->count));
    clock_drop(building);
    grown->references = 1;
    grown->room = room;
    building = grown;
    return true;
}

void clock_add(struct lane *lane, uint64_t position)
{
    if (!lane || lane_has_reached(lane, position, LEVEL_OVER))
        return;
    if (lane->stamp == stamp) {
        if (building->ticks[lane->index].position < position)
            building->ticks[lane->index].position = position;
    } else if (make_room()) {
        lane->stamp = stamp;
        lane->index = building->count++;
        building->ticks[lane->index] = (struct tick){lane->id, position};
    }
}

void clock_add_all(const struct clock *clock)
{
    for (size_t i = 0; clock && i < clock->count; i++)
        clock_add(tick_lane(&clock->ticks[i]), clock->ticks[i].position);
}

bool clock_has_prefix(const struct lane *queue, uint64_t position)
{
    return position <= queue->reached[LEVEL_OVER] ||
           (queue->stamp == stamp && position <= building->ticks[queue->index].position);
}

bool clock_round_up(size_t most)
{
    size_t count = building && building->count > most ? building->count : 0;
    size_t chains = 0;

    for (size_t i = 0; i < count; i++) {
        const struct lane *lane = tick_lane(&building->ticks[i]);
        chains +=
            lane != lane->queue && !clock_has_prefix(lane->queue, building->ticks[i].position);
    }
    for (size_t i = 0; chains > most && i < count; i++)
        clock_add(tick_lane(&building->ticks[i])->queue, building->ticks[i].position);
    return chains > most;
}

static bool is_implied(const struct tick *tick, const struct lane *own, uint64_t prefix)
{
    const struct lane *queue = tick_lane(tick)->queue;

    return (queue == own && tick->position <= prefix) ||
           (queue->id != tick->lane && queue->stamp == stamp &&
            tick->position <= building->ticks[queue->index].position);
}

struct clock *clock_end(const struct lane *own, uint64_t prefix)
{
    size_t kept = 0;

    for (size_t i = 0; building && i < building->count; i++) {
        struct tick tick = building->ticks[i];
        struct lane *lane = tick_lane(&tick);
        if (is_implied(&tick, own, prefix)) {
            lane->stamp = 0;
            continue;
        }
        lane->index = kept;
        building->ticks[kept++] = tick;
    }
    if (!building || !kept) {
        clock_drop(building);
        return NULL;
    }
    building->count = kept;
    return building;
}

void clocks_reset(void)
{
    lanes_by_id = (struct registry){0};
    lanes = (struct list){0};
    last_asked = NULL;
}
