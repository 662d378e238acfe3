// SPDX-License-Identifier: MIT
// Each kernel is correct while `bad` is 0. Otherwise each line that ends in "// fault" is one.
// `out` and `in` have N ints, which count from 0, and there are GROUP work-items.
#define N 64
#define GROUP 8
#define AT(array, index) (*((array) + (index)))
#define ARGUMENTS global int *out, global const int *in, int bad

typedef struct { int cells[3]; float4 at; char tag; } Body;
typedef struct { int count; int data[1]; } Flexible;
typedef struct __attribute__((packed)) { char tag; int value; short more[2]; } Packed;
typedef struct { global const int *start; int *mine; } View;
typedef union { uchar bytes[4]; int words[4]; } Overlay;

constant int table[4] = {1, 2, 3, 4};
constant char greeting[] = "hello";

global const int *advance(global const int *from, int by);
int none(void) { return 0; }
int unused(global const int *values) { return *advance(values, none()); }

int fetch(global const int *values, int index)
{
    return AT(values, index); // fault: helpers
}

void fill(int window[4], int count)
{
    for (int j = 0; j < count; j++)
        window[j] = j; // fault: helpers
}

global const int *advance(global const int *from, int by)
{
    if (by < 0)
        return 0;
    return from + by;
}

// Its offsets are constant, so they are checked before its body.
__attribute__((overloadable)) int blend(int *to, global const Body *from, int const more[2], int wide)
{
    to[0] = from->cells[0] + from->cells[1] + from[1].cells[2] + (*from).tag;
    to[1] += more[0] + more[1] + *to;
    if (wide)
        to[2] = 1; // fault: helpers
    return to[1] + from[4].cells[0];
}

__attribute__((overloadable)) int blend(int value) { return value; }

kernel void expressions(ARGUMENTS)
{
    int i = get_global_id(0), sum = 0, last = N - 1 + bad;
    int4 fours;
    global int *end = out + N, *p = end, *q;
    global const int *jump = bad ? in + ((global const int *)out - in) : in;

    sum += in[last]; // fault: expressions
    sum += last[in]; // fault: expressions
    sum += *(in - bad); // fault: expressions
    sum += *jump; // fault: expressions
    sum += (i % 2 ? in : (global const int *)end - GROUP)[bad * N]; // fault: expressions
    sum += ((global const char *)in)[4 * N - 1 + bad]; // fault: expressions
    sum += *(global const int *)((size_t)in + 4 * last); // fault: expressions
    sum += as_int(as_float(in[last])); // fault: expressions
    sum += ((int4)in[last]).y + ((int2)(in[0], in[1])).y; // fault: expressions
    sum += vload4(0, in + ((int2)(1)).x).x + max((int2)(in[1]), (int2)(2)).y;
    (&fours)[0] = (int4)(in[last]); // fault: expressions
    sum += table[3 + bad] + greeting[5]; // fault: expressions
    sum += "abc"[3 + bad]; // fault: expressions
    sum += in[in[last - bad] + bad]; // fault: expressions
    sum += in[bad ? 0xffffffffU : 0]; // fault: expressions
    sum += sizeof in[2 * N] + sizeof(fetch(in, 2 * N)) + (&in[2 * N] > in) + none();
    q = bad ? 0 : out + GROUP;
    sum += *q; // fault: expressions
    p -= 1 + i - bad;
    *p++ = sum; // fault: expressions
    out[i + 2 * GROUP + bad * N] += sum; // fault: expressions
    sum += out[i + 3 * GROUP - bad * N]++; // fault: expressions
    sum += --out[i + 4 * GROUP + bad * N]; // fault: expressions
    sum += *(global const int *)((global const char *)in + 2 * bad); // fault: expressions
    out[i] = sum;
}

kernel void structures(ARGUMENTS)
{
    int i = get_global_id(0), sum = 0;
    global const Body *bodies = (global const Body *)in;
    global const Flexible *flexible = (global const Flexible *)in;
    global const Packed *packed = (global const Packed *)in;
    global int4 *fours = (global int4 *)out;
    Body mine = bodies[4 + bad]; // fault: structures
    int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    Overlay overlay = {.words = {1, 2, 3, 4}};
    global const int *cells = bodies->cells;

    sum += bodies[1].cells[2 + bad]; // fault: structures
    sum += bodies[5 + bad].cells[0]; // fault: structures
    sum += (bodies + 4 + bad)->tag; // fault: structures
    sum += cells[2 + bad]; // fault: structures
    sum += mine.cells[2 + bad]; // fault: structures
    sum += flexible->data[N - 2 + bad]; // fault: structures
    sum += packed[27 + bad].value + packed[i].more[i % 2]; // fault: structures
    sum += grid[0][5 + bad] + grid[i % 2][2]; // fault: structures
    sum += overlay.bytes[15 + bad]; // fault: structures
    sum += (&mine.tag)[0] + (int[]){1, 2}[1 + bad]; // fault: structures
    fours[8 + i + bad].y = sum; // fault: structures
    fours[8 + i + bad].zw += (int2)(sum, i); // fault: structures
    sum += fours[8 + i + bad].s3; // fault: structures
    out[i] = sum;
}

kernel void helpers(ARGUMENTS)
{
    int i = get_global_id(0), window[4] = {0}, other[2] = {7, 8};
    View view = {in + 1, other};
    global const int *held = in, **holder = &held;
    int sum = fetch(in, N - 1 + bad) + fetch(i % 2 ? in : in + 1, 0);

    fill(window, 4 + bad);
    sum += blend(window, (global const Body *)in, other, 1) + blend(1);
    sum += blend(other, (global const Body *)in, window, bad);
    sum += *advance(in, N - 1 + bad); // fault: helpers
    sum += *advance(in, -bad); // fault: helpers
    sum += view.start[bad ? 1000 * N : N - 2]; // fault: helpers
    sum += view.mine[bad ? 1000 * N : 1]; // fault: helpers
    *holder += 2;
    sum += held[bad ? -1000 * N : -2]; // fault: helpers
    out[i] = sum + window[in[i] % 4];
}

kernel void built_ins(ARGUMENTS)
{
    int i = get_global_id(0), sum = 0, exponents[2];
    local int tile[GROUP], counter[1];
    global const half *halves = (global const half *)in;

    counter[0] = 0;
    event_t event = async_work_group_copy(tile, in + N - GROUP + bad, GROUP, 0); // fault: built_ins
    wait_group_events(1, &event);
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += tile[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t *later = &event;
    *later = async_work_group_strided_copy(tile, in, GROUP, 9 + bad, 0); // fault: built_ins
    wait_group_events(1, later);
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += tile[i + bad]; // fault: built_ins
    sum += vload4(N / 4 - 1, in + bad).w; // fault: built_ins
    sum += vload3(20, in + 1 + bad).z; // fault: built_ins
    sum += vload_half(2 * N - 1 + bad, halves) > 0; // fault: built_ins
    sum += vloada_half3(N / 2 - 1 + bad, halves).x > 0; // fault: built_ins
    vstore2((int2)(sum, i), GROUP + i + bad * N, out); // fault: built_ins
    vstore_half_rtz(1.5f, N + i + bad * N, (global half *)out); // fault: built_ins
    atomic_add(&out[N - 1 + bad], i); // fault: built_ins
    atomic_inc(counter + bad); // fault: built_ins
    atomic_cmpxchg(out + N - 2 + 2 * bad, N - 2, 5); // fault: built_ins
    sum += frexp(8.0f, &exponents[1 + bad]) > 0; // fault: built_ins
    prefetch(in + 2 * N, 1);
    out[i] = sum + (bad ? 0 : exponents[1]);
}

kernel void loops(ARGUMENTS)
{
    int i = get_global_id(0), sum = 0, k;
    float product = 0.1f;
    global float *floats = (global float *)out + GROUP;

#pragma unroll 4
    for (int j = 0; j < N + bad; j++)
        sum += in[j]; // fault: loops
    for (k = 0; k <= 7; k += 1) {
        sum += in[N - 1 - bad - 9 * k]; // fault: loops
        if (k < 4)
            sum += table[k];
    }
    if (i)
        for (int j = 0; j < 2; j++)
            sum += in[j];
    else
        sum++;
#pragma unroll GROUP
    for (int j = 0; j < 4; j++)
        sum += in[j == 2 ? bad * N : j]; // fault: loops
    for (int j = 0; j < 4; j++) {
        j += bad * 2 * (j == 3);
        sum += in[j + N - 4]; // fault: loops
    }
    int cells[12] = {0};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column <= 4; column += 3) {
            cells[row * 4 + column] = cells[(row + column) % 12] + cells[k & 7] + cells[column / 2];
            if (bad)
                cells[row * 4 + column + 1]++; // fault: loops
            if (bad)
                sum += cells[row - column]; // fault: loops
        }
    sum += cells[i];
    int grid[4][3] = {{1, 2, 3}, {4, 5, 6}}, cube[2][2][2] = {{{7}}};
    /* No finding. Only the faulty run walks so, since rusticl then computes wrong sums. */
    if (bad)
        for (int j = 0; j < 12; j++)
            sum += grid[0][j];
    for (int j = 0; j < 3 + bad; j++)
        sum += grid[i & 1][j]; // fault: loops
    for (int j = 0; j < N; j++)
        if (j < 3)
            sum += grid[1][j] + (int)(&grid[2][i] - grid[2]);
    grid[2][i % 3 - bad] = sum; // fault: loops
    sum += cube[i / GROUP][1 + bad][i & 1]; // fault: loops
    k = 0;
    while (in[k] != N - 1 + bad) // fault: loops
        k++;
    floats[i] = 0.3f;
    for (int j = 1; j < 9; j++)
        floats[i] += product * (1.0f / (j + i));
    do
        switch (i) {
        case 1:
            sum += in[1];
        default:
            k--;
        }
    while (k > 60 && !bad);
    out[i] = sum + k;
}

typedef struct { char tag; char bytes[7]; union { int words[2]; char few[3]; }; int after; } Mixed;
int one(void), first(global const int *values);
int one(void) { return 1; }
int first(global const int *values) { return*values; }
Body made(int cell) { return (Body){{cell, cell + 1, cell + 2}}; }
__attribute__((pure, noinline)) global const int *second(global const int *values) { return values + 1; }
float halved(global float *cell) { return *cell *= 0.5f; }
#define QUOTED(x) #x
#define SPELT(x) QUOTED(x)

kernel void oddities(ARGUMENTS)
{
#pragma OPENCL FP_CONTRACT ON
    int i = get_global_id(0), sum = one() + first(in) + *second(in) + sizeof SPELT(CHAR_BIT), k = 0;
    uint length = bad ? 1 : N;
    global const Mixed *mixed = (global const Mixed *)in;
    global const int4 *fours = (global const int4 *)in;
    global float *floats = (global float *)out + GROUP + i;
    local int ping[GROUP], pong[GROUP];
    local int *both[2] = {ping, pong};
    View view = {mixed->words, 0};
    size_t address = (size_t)in;
    int4 four = 1;
    const int step = 0;

    for (int j = 0; j < length - 2; j++) {
        sum += in[j + 2]; // fault: oddities
        if (j > N)
            break;
    }
    for (int j = 0; j < 4; j++) {
        const int step = 21;
        sum += in[j * step + bad]; // fault: oddities
    }
    for (int j = 0; j < 4; j += in[1 + bad * N]) // fault: oddities
        sum += step;
    do{ sum += in[k++]; }while (k < 2);
    sum += *(global const int *)(bad ? mixed->bytes : mixed->bytes + 3); // fault: oddities
    sum += mixed->few[7 + bad]; // fault: oddities
    sum += view.start[1 + bad]; // fault: oddities
    both[i % 2][i + bad] = i; // fault: oddities
    sum += (fours + N / 4 - 1 + bad)->y; // fault: oddities
    sum += made(i).cells[2 + bad]; // fault: oddities
    sum += four[3 + bad]; // fault: oddities
    sum += in[0] ?: in[N - 1 + bad]; // fault: oddities
    sum += *(global const int *)(address + ((size_t)(out + 1) & 15));
    ((global Mixed *)out)[4 + i] = mixed[11 + bad]; // fault: oddities
    *floats = 0.3f;
    *floats += (float)(0.7f * halved(floats));
    out[i] = sum;
}

// The host makes each of these faults, by what it passes.
kernel void copy(global int *to, global const int *from, local int *stage)
{
    int i = get_global_id(0);

    stage[i] = // local
        from[i]; // from
    barrier(CLK_LOCAL_MEM_FENCE);
    to[i] = i ? stage[0] + 1 : 1; // to
}

kernel void inner(global int *to, int index)
{
    to[index] = -1; // fault: outer
}

kernel void outer(ARGUMENTS)
{
    inner(out + 2, N - 3 + bad - (int)get_global_id(0));
}
