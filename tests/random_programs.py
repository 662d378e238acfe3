# SPDX-License-Identifier: MIT
"""Seeded random OpenCL programs, as C. Each seed makes one function, with no fault or with one.

The generator keeps a naive model of its own: for each command, the set of all that come before it.
"""
import random
from dataclasses import dataclass, field

SIZES = (64, 4096, 4096, 20000, 600000)
BUFFER_BYTES = max(SIZES)
QUEUES = ("queue", "second", "loose")
STEPS = 40

PROLOGUE = """\
#include "session.h"
#include <sched.h>
#include <semaphore.h>
static cl_command_queue second, loose;
static cl_kernel kernel;
static const size_t work = COUNT;
static unsigned long total;
static volatile unsigned char sink;
static sem_t called;
static void use(const unsigned char *bytes, size_t count)
{
    for (size_t i = 0; i < count; i += 1 + i / 64)
        if (bytes[i] & 1)
            total = total * 31 + bytes[i];
}
static void CL_CALLBACK post(cl_event event, cl_int status, void *data) { sem_post(&called); }
static void poll_event(cl_event event)
{
    for (cl_int status = CL_QUEUED; status != CL_COMPLETE; sched_yield())
        CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, &status, NULL));
}
static cl_mem new_buffer(size_t size)
{
    void *content = memset(malloc(size), 3, size);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, content, NULL);
    free(content);
    return buffer;
}
"""

EPILOGUE = """\
static void all(void)
{
    cl_program program = build_program();
    kernel = clCreateKernel(program, "inc", NULL);
    second = clCreateCommandQueue(context, device, 0, NULL);
    loose = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    REQUIRE(second && loose && !sem_init(&called, 0, 0));
    CALLS
    printf("total %lx\\n", total);
    CHECK(clReleaseKernel(kernel) | clReleaseProgram(program));
    CHECK(clReleaseCommandQueue(second) | clReleaseCommandQueue(loose));
}
int main(void)
{
    return run_case((struct test_case[]){{"", all}}, 2, (char *[]){"", ""});
}
"""


@dataclass
class Use:
    """Bytes of a host array or of a buffer that a command reads or writes."""
    name: str
    rows: list[range]
    writes: bool

    def meets(self, other: "Use") -> bool:
        return self.name == other.name and (self.writes or other.writes) and any(
            a.start < b.stop and b.start < a.stop for a in self.rows for b in other.rows)


@dataclass(eq=False)
class Command:
    event: str
    queue: str
    line: int
    uses: list[Use]
    is_barrier: bool
    is_exact: bool  # the tracker knows its bytes as well as this model does
    before: set["Command"] = field(default_factory=set)
    gates: set[str] = field(default_factory=set)  # that could hold it, were its queue run in order


@dataclass
class Fault:
    line: int
    commands: set[int]  # the lines of those that had the byte


class Function:
    def __init__(self, seed: int, lines: list[str], faults: tuple[str, ...], use_gates: bool):
        self.chance = random.Random(seed)
        self.lines = lines
        self.faults = faults
        self.use_gates = use_gates
        self.fault: Fault | None = None
        self.may_race = False
        self.arrays = {f"a{n}": self.chance.choice(SIZES) for n in range(3)}
        self.commands: list[Command] = []
        self.over: set[Command] = set()
        self.closed: set[str] = set()
        self.events: list[str] = []
        self.write(f"case_{seed}")

    def say(self, line: str) -> None:
        self.lines.append(f"    {line}")

    def write(self, name: str) -> None:
        self.lines += [f"static void {name}(void)", "{"]
        heap = [array for array in self.arrays if self.declare(array)]
        self.say(f"cl_mem b0 = new_buffer({BUFFER_BYTES}), b1 = new_buffer({BUFFER_BYTES});")
        steps = [self.transfer] * 5 + [self.rectangle, self.on_device, self.fence, self.map, self.learn,
                                       self.open_gate, *[self.touch] * 4]
        for _ in range(STEPS):
            self.chance.choice(steps)()
        self.may_race = self.faults == ("race",)
        while self.may_race and not self.fault:
            self.chance.choice(steps)()
        while self.faults and not self.fault and not self.make_fault():
            self.transfer()
        for _ in range(STEPS // 4):
            self.chance.choice(steps)()
        self.open(self.closed)
        self.say("CHECK(clFinish(queue) | clFinish(second) | clFinish(loose));")
        self.lines += [f"    use({array}, {size});" for array, size in self.arrays.items()]
        self.lines += [f"    free({array});" for array in heap]
        self.lines += [f"    CHECK(clReleaseEvent({event}));" for event in self.events]
        self.lines += ["    CHECK(clReleaseMemObject(b0) | clReleaseMemObject(b1));", "}"]

    def declare(self, array: str) -> bool:
        storage = self.chance.choice(("heap", "heap", "static", ""))
        # Compilers give a sanitizer no check for a constant index into a named array.
        self.say(f"unsigned char *{array} = calloc(1, {self.arrays[array]});" if storage == "heap" else
                 f"{storage} unsigned char {array}_[{self.arrays[array]}] = {{0}}, *{array} = {array}_;")
        return storage == "heap"

    # ---- Commands

    def new_event(self) -> str:
        self.events.append(f"e{len(self.events)}")
        self.say(f"cl_event {self.events[-1]};")
        return self.events[-1]

    def open(self, gates: set[str]) -> None:
        for gate in sorted(gates & self.closed):
            self.say(f"CHECK(clSetUserEventStatus({gate}, CL_COMPLETE));")
        self.closed = self.closed - gates

    def open_gate(self) -> None:
        self.open(set(self.chance.sample(sorted(self.closed), min(1, len(self.closed)))))

    def enqueue(self, call: str, uses: list[Use], blocks: bool = False, fence: str = "") -> Command:
        """`call` has {queue} and {events} in it. The command waits for all that it could race with."""
        queue = self.chance.choice(QUEUES)
        waited = [each for each in self.commands if each not in self.over and self.chance.random() < 0.03]
        earlier = [each for each in self.commands if each.queue == queue]
        is_gated = self.use_gates and not blocks and not fence and self.chance.random() < 0.12
        command = Command(self.new_event(), queue, 0, uses, fence == "barrier",
                          not any(word in call for word in ("Kernel", "Map", "Unmap")))
        needed = []

        def follow(others: list[Command]) -> None:
            command.before.update(others, *(other.before for other in others))
        follow(waited + [each for each in earlier if queue != "loose" or each.is_barrier or (fence and not waited)])
        for other in reversed(self.commands):
            if other not in self.over | command.before and any(a.meets(b) for a in uses for b in other.uses):
                needed.append(other)
                follow([other])
        command.gates.update(*(each.gates for each in waited + needed + earlier))
        dropped = None if is_gated else self.choose_race(command, needed)
        events = [each.event for each in waited + needed if each is not dropped]
        if is_gated:
            events.append(self.new_event())
            self.say(f"{events[-1]} = clCreateUserEvent(context, NULL);")
            command.gates.add(events[-1])
            self.closed.add(events[-1])
        if blocks:
            self.prepare_wait(command.gates)
        listed = f"{len(events)}, (cl_event[]){{{', '.join(events)}}}" if events else "0, NULL"
        self.say(call.format(queue=queue, events=f"{listed}, &{command.event}"))
        command.line = len(self.lines)
        self.commands.append(command)
        if dropped:
            self.fault = Fault(command.line, {dropped.line})
        if blocks:
            self.over |= command.before | {command}
        return command

    def choose_race(self, command: Command, needed: list[Command]) -> Command | None:
        """A wait to leave out. The model keeps it, so the rest of the function relies on it too."""
        exact = [other for other in needed if other.is_exact]
        if self.may_race and not self.fault and exact and command.is_exact and not command.gates & self.closed:
            return self.chance.choice(exact)
        return None

    def span(self, size: int) -> range:
        start = self.chance.choice((0, 0, self.chance.randrange(size)))
        return range(start, self.chance.choice((size, self.chance.randint(start + 1, size))))

    def sides(self) -> tuple[str, str, bool, bool]:
        return (self.chance.choice(list(self.arrays)), self.chance.choice(("b0", "b1")),
                self.chance.random() < 0.5, self.chance.random() < 0.12)

    def transfer(self) -> None:
        array, buffer, reads, blocks = self.sides()
        host = self.span(self.arrays[array])
        at = self.chance.randint(0, BUFFER_BYTES - len(host))
        self.enqueue(f"CHECK(clEnqueue{'Read' if reads else 'Write'}Buffer({{queue}}, {buffer}, {blocks:d}, {at}, "
                     f"{len(host)}, {array} + {host.start}, {{events}}));",
                     [Use(array, [host], reads), Use(buffer, [range(at, at + len(host))], not reads)], blocks)

    def rectangle(self) -> None:
        array, buffer, reads, blocks = self.sides()
        rows = self.chance.randint(2, 8)
        pitch = self.chance.randint(2, self.arrays[array] // rows)
        width = self.chance.randint(1, pitch)
        x = self.chance.randint(0, pitch - width)
        triples = ", ".join("(size_t[]){{%d, %d, %d}}" % each for each in ((0, 0, 0), (x, 0, 0), (width, rows, 1)))
        self.enqueue(f"CHECK(clEnqueue{'Read' if reads else 'Write'}BufferRect({{queue}}, {buffer}, {blocks:d}, "
                     f"{triples}, 0, 0, {pitch}, 0, {array}, {{events}}));",
                     [Use(array, [range(n * pitch + x, n * pitch + x + width) for n in range(rows)], reads),
                      Use(buffer, [range(width * rows)], not reads)], blocks)

    def on_device(self) -> None:
        source, target = self.chance.sample(("b0", "b1"), 2)
        part = self.span(BUFFER_BYTES)
        if self.chance.random() < 0.5:
            self.say(f"CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &{target}));")
            self.enqueue("CHECK(clEnqueueNDRangeKernel({queue}, kernel, 1, NULL, &work, NULL, {events}));",
                         [Use(target, [range(BUFFER_BYTES)], True)])
        else:
            self.enqueue(f"CHECK(clEnqueueCopyBuffer({{queue}}, {source}, {target}, {part.start}, {part.start}, "
                         f"{len(part)}, {{events}}));", [Use(source, [part], False), Use(target, [part], True)])

    def fence(self) -> None:
        kind = self.chance.choice(("marker", "barrier"))
        self.enqueue(f"CHECK(clEnqueue{kind.title()}WithWaitList({{queue}}, {{events}}));", [], fence=kind)

    def map(self) -> None:
        buffer, blocks = self.chance.choice(("b0", "b1")), self.chance.random() < 0.5
        part, view = self.span(BUFFER_BYTES), f"v{len(self.lines)}"
        whole = [Use(buffer, [range(BUFFER_BYTES)], True)]
        command = self.enqueue(f"unsigned char *{view} = clEnqueueMapBuffer({{queue}}, {buffer}, {blocks:d}, "
                               f"CL_MAP_READ | CL_MAP_WRITE, {part.start}, {len(part)}, {{events}}, NULL);", whole, blocks)
        if not blocks and "map" in self.faults and not self.fault and self.chance.random() < 0.2:
            self.say(f"sink = {view}[{self.chance.randrange(len(part))}];")
            self.fault = Fault(len(self.lines), {command.line})
        self.wait_for(command)
        self.say(f"use({view}, {len(part)}), {view}[{self.chance.randrange(len(part))}] += 5;")
        self.enqueue(f"CHECK(clEnqueueUnmapMemObject({{queue}}, {buffer}, {view}, {{events}}));", whole)

    # ---- What the host learns and does

    def prepare_wait(self, gates: set[str]) -> None:
        self.open(gates)
        for queue in QUEUES:
            if not any(each.gates & self.closed for each in self.commands if each.queue == queue):
                self.say(f"CHECK(clFlush({queue}));")

    def wait_for(self, command: Command) -> None:
        self.prepare_wait(self.closed if self.chance.random() < 0.3 else command.gates)
        ways = [f"CHECK(clWaitForEvents(1, &{command.event}));"]
        if not self.closed:
            ways += [f"poll_event({command.event});",
                     f"CHECK(clSetEventCallback({command.event}, CL_COMPLETE, post, NULL) | sem_wait(&called));"]
        self.say(self.chance.choice(ways))
        self.over |= command.before | {command}

    def learn(self) -> None:
        if self.commands and self.chance.random() < 0.7:
            self.wait_for(self.chance.choice(self.commands))
            return
        queue = self.chance.choice(QUEUES)
        finished = [each for each in self.commands if each.queue == queue]
        self.prepare_wait(set().union(*(each.gates for each in finished)))
        self.say(f"CHECK(clFinish({queue}));")
        self.over.update(finished, *(each.before for each in finished))

    def in_flight(self) -> list[tuple[Command, Use]]:
        return [(command, use) for command in self.commands if command not in self.over
                for use in command.uses if use.name in self.arrays]

    def holders(self, access: Use) -> set[int]:
        return {command.line for command, use in self.in_flight() if use.meets(access)}

    def touch(self) -> None:
        """Uses a byte that is free, and if possible one at the edge of what is not."""
        array, writes = self.chance.choice(list(self.arrays)), self.chance.random() < 0.5
        places = [at for _, use in self.in_flight() if use.name == array
                  for row in use.rows for at in (row.start - 1, row.start, row.stop - 1, row.stop)]
        free = [at for at in [*places, self.chance.randrange(self.arrays[array])]
                if 0 <= at < self.arrays[array] and not self.holders(Use(array, [range(at, at + 1)], writes))]
        if free:
            at = self.chance.choice(free)
            self.say(f"{array}[{at}] += 7;" if writes else f"use({array} + {at}, 1);")

    def make_fault(self) -> bool:
        """Returns whether the function has its fault now."""
        kind = self.chance.choice(self.faults)
        uses = [use for _, use in self.in_flight() if kind != "map" and use.writes == (kind != "write-source")]
        if not self.fault and uses:
            use = self.chance.choice(uses)
            row = self.chance.choice(use.rows)
            at = self.chance.choice((row[0], row[-1], self.chance.choice(row), self.chance.choice(row)))
            access = Use(use.name, [range(at, at + 1)], kind != "read-destination")
            self.say(f"{use.name}[{at}] = 0xe0 | (unsigned char)~sink;" if access.writes else f"sink = {use.name}[{at}];")
            self.fault = Fault(len(self.lines), self.holders(access))
        return self.fault is not None


def generate(seeds: range, faults: tuple[str, ...] = (), use_gates: bool = True) -> tuple[str, list[Fault]]:
    """A program that needs tests/programs/session.h, and the fault of each function if `faults` names any kinds.

    The kind "race", which goes with no other, is one wait that is left out of a wait list.
    """
    lines = PROLOGUE.splitlines()
    functions = [Function(seed, lines, faults, use_gates) for seed in seeds]
    lines.append(EPILOGUE.replace("CALLS", " ".join(f"case_{seed}();" for seed in seeds)))
    return "\n".join(lines), [function.fault for function in functions if function.fault]
