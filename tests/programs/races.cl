// SPDX-License-Identifier: MIT
// Each kernel is correct while `bad` is 0, and for each other value up to its last case has one fault.
// "KERNEL N" marks the lines that the finding has. All run as 2 groups of 8.
#define GROUP 8
#define LOCAL CLK_LOCAL_MEM_FENCE
#define GLOBAL CLK_GLOBAL_MEM_FENCE
#define BARRIER_UNLESS(condition) if (!(condition)) barrier(LOCAL)

typedef struct { char tag; int count; float4 at; } Item;

void share(local int *tile, int l, int value)
{
    tile[l] = value; // tiles 1
}

kernel void tiles(global int *out, global const int *in, int bad)
{
    local int tile[GROUP], left[GROUP];
    local char bytes[GROUP];
    int l = get_local_id(0), sum = 0;
    share(tile, l, in[l]);
    bytes[l] = l;
    BARRIER_UNLESS(bad == 1);
    sum += tile[GROUP - 1 - l]; // tiles 1
    for (int turn = 0; turn < 2; turn++) {
        left[l] = turn + l; // tiles 2
        barrier(LOCAL);
        sum += left[(l + 1) % GROUP]; // tiles 2
        BARRIER_UNLESS(bad == 2);
    }
    bytes[l ^ (bad == 3 && l == 2)] = sum; // tiles 3
    out[get_global_id(0)] = sum + bytes[l];
}

kernel void stores(global int *out, global int *other, int bad)
{
    int i = get_global_id(0), l = get_local_id(0);
    global int4 *vectors = (global int4 *)(out + 32);
    global Item *items = (global Item *)(out + 48);
    out[16] = bad == 1 ? i == 11 : 7; // stores 1
    out[17 + get_group_id(0)] = 3 + (bad == 2 && i == 2); // stores 2
    if (i == 9 && bad == 2)
        out[18] = 3;
    if (i == 4)
        vectors->xy = 1; // stores 3
    if (i == 5 && bad != 3)
        vectors->hi = 2;
    if (i == 5 && bad == 3)
        vectors->odd = 2; // stores 3
    vstore2((int2)(i, i + 1 + (bad == 4)), 0, other + i); // stores 4
    if (i == 0)
        items[0].tag = 1; // stores 5
    if (i == 1)
        items[0].count = 2;
    if (i == 12)
        items[1] = items[bad == 5 ? 0 : 1]; // stores 5
    out[i] = l; // stores 6
    barrier(GLOBAL);
    other[32 + i] = out[i ^ (bad == 6 ? GROUP : 1)]; // stores 6
}

void add_float(global float *sum, float value)
{
    global int *word = (global int *)sum;
    int seen = as_int(*sum), old;
    do
        old = seen;
    while ((seen = atomic_cmpxchg(word, old, as_int(as_float(old) + value))) != old);
}

kernel void atomics(global int *out, global int *other, int bad)
{
    local int count;
    int i = get_global_id(0), l = get_local_id(0);
    if (i == 0 && bad == 1)
        out[0] = 0; // atomics 1
    if (l == 0)
        count = 0;
    barrier(LOCAL | GLOBAL);
    atomic_inc(out); // atomics 1
    atomic_add(&count, l); // atomics 2
    BARRIER_UNLESS(bad == 2);
    other[i] = count; // atomics 2
    add_float((global float *)out + 1, 1);
    int plain = out[bad == 3 ? 2 : 3]; // atomics 3
    other[i] += plain;
    if (i == 15)
        atomic_cmpxchg(out + 2, 2, 5); // atomics 3
}

kernel void volatiles(global int *out, volatile global int *flags, int bad)
{
    local int sums[GROUP];
    int l = get_local_id(0);
    volatile local int *warp = sums;
    sums[l] = 0;
    barrier(LOCAL);
    warp[l] += warp[(l + 1) % GROUP];
    if (flags[0] >= 0)
        flags[0] = 5;
    if (bad == 1)
        flags[1] = 0; // volatiles 1
    atomic_inc(flags + 1); // volatiles 1
    if (bad == 2)
        flags[2 + l]++; // volatiles 2
    int i = get_global_id(0), meant = out[0]; // vgcl: deliberate race
    if (i == 6 && bad == 3)
        out[1] = out[0]; // volatiles 3
    if (i == 7)
        out[0] = meant * 0; // volatiles 3
}

kernel void copies(global int *out, global const int *in, int bad)
{
    local int tile[GROUP], back[GROUP];
    int l = get_local_id(0), first = get_group_id(0) * GROUP, early = 0;
    event_t event = async_work_group_strided_copy(tile, in + first, GROUP, 2, 0); // copies 1
    if (bad == 1)
        early = tile[0]; // copies 1
    wait_group_events(1, &event);
    back[l] = tile[GROUP - 1 - l] + early; // copies 2
    BARRIER_UNLESS(bad == 2);
    event = async_work_group_copy(out + first, back, GROUP, 0); // copies 2
    wait_group_events(1, &event);
}

kernel void pipeline(global int *out, global const int *in, int bad)
{
    local int tiles[2][GROUP], small[4];
    int l = get_local_id(0), sum = 0;
    event_t event = async_work_group_copy(tiles[0], in, GROUP, 0);
    event_t one = async_work_group_copy(small, in, 1, 0); // pipeline 1
    if (bad != 1)
        wait_group_events(1, &one);
    for (int turn = 0; turn < 3 + bad; turn++) {
        wait_group_events(1, &event);
        if (turn < 2 + bad)
            event = async_work_group_copy(tiles[~turn & 1], in + GROUP * turn, GROUP, 0);
        sum += tiles[turn & 1][GROUP - 1 - l] + small[0]; // pipeline 1
        barrier(LOCAL);
    }
    if (bad == 1)
        wait_group_events(1, &one);
    out[get_global_id(0)] = sum;
}

void meet(void)
{
    barrier(LOCAL);
}

kernel void branches(global int *out, global const int *in, int bad)
{
    local int turns;
    int i = get_global_id(0), l = get_local_id(0);
    if (!l)
        turns = 2;
    if (bad != 1 || l < 3) // branches 1
        meet(); // branches 1
    for (int turn = bad == 2 ? l : 0; turn < turns; turn++) // branches 2
        barrier(LOCAL); // branches 2
    for (int turn = 0; turn < 3; turn++) {
        if (in[turn] == 1 || (bad == 3 && l == 5)) // branches 3
            continue;
        barrier(LOCAL); // branches 3
    }
    out[i]++;
}

kernel void returns(global int *out, global const int *in, int bad)
{
    int i = get_global_id(0), l = get_local_id(0);
    if (i >= (bad == 1 ? 13 : 16)) // returns 1
        return;
    if (in[l] < 0)
        return;
    barrier(LOCAL); // returns 1
    for (int at = 0; at < l; at++)
        if (in[at] == 2 && bad == 2) // returns 2
            return;
    barrier(LOCAL); // returns 2
    if (l > 5)
        return;
    out[i]++;
}

kernel void unset(global int *out, global const int *in, int bad)
{
    local Item items[GROUP], copied[GROUP];
    local float3 points[GROUP];
    local int count, first_only;
    int l = get_local_id(0), i = get_global_id(0);
    items[l].tag = l;
    items[l].at.xy = l;
    if (bad != 1)
        items[l].count = l;
    points[l].xy = 1;
    if (bad != 2)
        points[l].z = 2;
    if (!l && bad != 3)
        count = 0;
    if (!l && (!i || bad != 4))
        first_only = 1;
    copied[l] = items[l];
    barrier(LOCAL);
    Item item = copied[GROUP - 1 - l];
    float3 point = points[l]; // unset 2
    item.at.z = point.z;
    atomic_inc(&count); // unset 3
    out[i] = item.tag + item.at.y + item.at.z;
    out[i] += item.count; // unset 1
    out[i] += first_only; // unset 4
    items[l] = item;
    out[i] += bad == 6 ? items[l].at.w : items[l].at.z; // unset 6
    out[i] += items[l].at.x + (bad == 5 ? items[l].at.w : 0); // unset 5
}

kernel void inner_step(global int *out, local int *tile, int bad)
{
    int l = get_local_id(0);
    BARRIER_UNLESS(bad);
    out[get_global_id(0)] = tile[GROUP - 1 - l]; // nested 1
}

typedef struct { local int *cells; } View;

kernel void nested(global int *out, global const int *in, int bad)
{
    local int tile[GROUP];
    View view = {tile};
    view.cells[get_local_id(0)] = in[get_global_id(0)]; // nested 1
    inner_step(out, tile, bad);
}

kernel void breaks(global int *out, global const int *in, int bad)
{
    int l = get_local_id(0);
    for (int stride = GROUP / 2; stride; stride /= 2) {
        barrier(LOCAL); // breaks 1
        if (l >= stride + !bad * (stride - 1) * GROUP) // breaks 1
            break;
    }
}

kernel void counted(global int *out, global const int *in, int bad)
{
    int turns = 1;
    for (;; turns++)
        if (turns > (bad ? get_local_id(0) & 1 : 1))
            break;
    for (int turn = 0; turn < turns; turn++) // counted 1
        barrier(LOCAL); // counted 1
}

// test_races.py works out whether each seed has a race.
kernel void random(global int *cells, global int *sums, int seed)
{
    local int shared[2];
    int i = get_global_id(0), sum = 0;
    if (get_local_id(0) < 2)
        shared[get_local_id(0)] = 0;
    for (int step = 0; step < 6; step++) {
        uint dice = (seed * 96 + i * 6 + step + 1) * 2654435761u;
        dice = (dice ^ dice >> 15) * 2246822519u >> 12;
        int at = dice & 1, value = dice >> 1 & (seed & 1), action = (dice >> 2) % 128;
        if (step % 2 == 0)
            barrier(LOCAL | GLOBAL);
        if (seed & 2) {
            if (action < 12)
                sum += shared[at];
            else if (action < 17)
                shared[at] = value;
            else if (action < 20)
                atomic_inc(shared + at);
        } else if (action < 2) {
            sum += cells[at];
        } else if (action < 4) {
            cells[at] = value;
        } else if (action < 5) {
            atomic_inc(cells + at);
        }
    }
    sums[i] = sum;
}
