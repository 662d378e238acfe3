# SPDX-License-Identifier: MIT
"""The part of `vgcl run --debug` that runs inside gdb.

The script sends requests of one letter, and vgcl answers each with a line of JSON. debugger.c is the
other side.
"""
import contextlib
import json
import os
import shlex
import signal
import socket
from typing import Any, Callable, Dict, List, Optional, Set

import gdb

Json = Dict[str, Any]

SOCKET_FD = 3
ATTACHED = b"a"  # the process may go on
FAULTS = b"f"  # the reply lists the user's faults so far, or is null if triage failed
TARGET = b"t"  # the reply describes the process
RELEASE = b"r"  # the run goes on after gdb has quit, unless KILL came first
KILL = b"k"  # the run ends with gdb

END_OF_REPORT = "__sanitizer_report_error_summary"

# A stack overflow has more frames than are worth unwinding.
MOST_FRAMES = 500


def quietly(command: str) -> str:
    return gdb.execute(command, to_string=True)


def set_notifications(wanted: bool) -> None:
    with contextlib.suppress(gdb.error):  # The setting is new in gdb 12.
        quietly(f"set suppress-cli-notifications {'off' if wanted else 'on'}")


def has_symbol(name: str) -> bool:
    # Not by a command, whose failure would bring the prompt back while the process runs.
    try:
        gdb.decode_line(name)
    except gdb.error:
        return False
    return True


def say(text: str) -> None:
    try:
        gdb.write(text)
    except UnicodeError:
        gdb.write(text.encode("ascii", "replace").decode())
    gdb.flush()


def frames_of(thread: gdb.InferiorThread) -> List[gdb.Frame]:
    thread.switch()
    frames: List[gdb.Frame] = []
    try:
        frame = gdb.newest_frame()
        while frame is not None and len(frames) < MOST_FRAMES:
            frames.append(frame)
            frame = frame.older()
    except gdb.error:
        pass  # The frames before a damaged one are still of use.
    return frames


def is_near(frame: gdb.Frame, place: Json) -> bool:
    """Whether the frame is in the place's source file or, without one, in its function."""
    if not place["line"]:
        return place["function"] is not None and frame.name() == place["function"]
    source = frame.find_sal().symtab
    return source is not None and os.path.basename(source.filename) == os.path.basename(place["file"])


def is_at(frame: gdb.Frame, place: Json) -> bool:
    return is_near(frame, place) and place["line"] in (0, frame.find_sal().line)


def select_frame(matches: Callable[[gdb.Frame], bool]) -> bool:
    """Selects the innermost match of the stopped thread, or else of another thread."""
    stopped = gdb.selected_thread()
    for thread in sorted(gdb.selected_inferior().threads(), key=lambda each: (each.num != stopped.num, each.num)):
        for frame in frames_of(thread):
            if matches(frame):
                frame.select()
                return True
    stopped.switch()
    return False


def select_users_frame(places: List[Json]) -> None:
    if places and select_frame(lambda frame: is_at(frame, places[0])):
        return
    if select_frame(lambda frame: any(is_near(frame, place) for place in places)):
        say("vgcl: the line to fix is no longer on the stack; this is the nearest frame of yours\n")
    else:
        say("vgcl: no line of this finding is on a stack that gdb can see\n")


class Hook(gdb.Breakpoint):
    """A hidden breakpoint, which stops if `decide` says so."""

    def __init__(self, function: str, decide: Callable[[], bool]) -> None:
        super().__init__(f"-qualified {function}", internal=True)
        self.silent = True
        self.decide = decide

    def stop(self) -> bool:
        return self.decide()


class Condition(gdb.Function):
    """A catchpoint for a signal, which stops if `decide` says so."""

    def __init__(self, name: str, decide: Callable[[], bool], silent: bool) -> None:
        super().__init__(f"_vgcl_{name.lower()}")
        self.decide = decide
        quietly(f"catch signal {name}")
        quietly(f"condition $bpnum $_vgcl_{name.lower()}()")
        if silent:
            quietly("commands $bpnum\nsilent\nend")

    def invoke(self) -> bool:
        return self.decide()


class Before(gdb.Command):
    """Runs `action` before one of gdb's commands."""

    def __init__(self, command: str, action: Callable[[], None]) -> None:
        super().__init__(f"vgcl-before-{command}", gdb.COMMAND_OBSCURE)
        self.action = action
        quietly(f"define hook-{command}\nvgcl-before-{command}\nend")

    def invoke(self, _argument: str, _from_tty: bool) -> None:
        self.action()


def refuse_restart() -> None:
    raise gdb.GdbError("vgcl: gdb cannot restart the program with its checks; quit, and run vgcl again")


class Session:
    def __init__(self) -> None:
        os.set_inheritable(SOCKET_FD, False)
        self.socket = socket.socket(fileno=SOCKET_FD)
        self.replies = self.socket.makefile("rb")
        self.target: Json = self.ask(TARGET)
        self.shown: Set[str] = set()
        self.new_faults: List[Json] = []
        self.memcheck_errors = ""
        self.is_exiting = False
        self.is_at_prompt = False
        self.has_stale_interrupt = False

    def ask(self, request: bytes) -> Any:
        # Ctrl-C between a request and its reply would put every later reply out of step.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            self.socket.sendall(request)
            return json.loads(self.replies.readline())
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def attach(self) -> None:
        for setting in ("print thread-events off", "print inferior-events off", "sysroot /"):
            quietly(f"set {setting}")
        set_notifications(False)
        if self.target["vgdb"]:
            self.attach_to_valgrind()
        else:
            self.attach_natively()
        set_notifications(True)
        Hook("vgcl_debug_stop", self.has_new_fault)
        Condition("SIGINT", self.is_fresh_interrupt, silent=False)
        Before("kill", self.before_kill)
        Before("quit", self.kill)
        Before("detach", self.before_detach)
        Before("run", refuse_restart)
        gdb.events.stop.connect(self.on_stop)
        gdb.events.cont.connect(self.on_continue)
        gdb.events.before_prompt.connect(self.quit_if_over)
        if hasattr(gdb.events, "gdb_exiting"):  # The end of input bypasses hook-quit.
            gdb.events.gdb_exiting.connect(lambda _: self.kill())
        self.ask(ATTACHED)

    def attach_natively(self) -> None:
        quietly(f"attach {self.target['pid']}")
        Hook("exit", self.note_exit)
        # The tracker calls its hook for most runtimes, but cannot see one that GCC linked statically.
        if not self.target["reports_seen"] and has_symbol(END_OF_REPORT):
            Hook(END_OF_REPORT, self.has_new_fault)

    def attach_to_valgrind(self) -> None:
        target = self.target
        vgdb = [target["vgdb"], f"--vgdb-prefix={target['vgdb_prefix']}", f"--pid={target['pid']}"]
        quietly(f"file {shlex.quote(target['executable'])}")
        quietly("target remote | exec " + " ".join(map(shlex.quote, vgdb)))
        quietly("monitor v.set vgdb-error 0")
        self.has_new_memcheck_error()
        Condition("SIGTRAP", lambda: self.has_new_memcheck_error() and self.has_new_fault(), silent=True)

    def has_new_memcheck_error(self) -> bool:
        """Steps and breakpoints raise SIGTRAP too, and are not worth a triage."""
        before = self.memcheck_errors
        self.memcheck_errors = quietly("monitor v.info n_errs_found").partition("n_errs_shown")[2]
        return self.memcheck_errors != before

    def has_new_fault(self) -> bool:
        faults = self.ask(FAULTS)
        if faults is None:
            say("vgcl: stopped at what may be a fault, as the logs could not be triaged\n")
            return True
        new = [fault for fault in faults if fault["key"] not in self.shown]
        self.shown.update(fault["key"] for fault in new)
        self.new_faults += new
        return bool(new)

    def note_exit(self) -> bool:
        self.is_exiting = has_symbol("__lsan_do_leak_check")
        return self.is_exiting

    def on_continue(self, _: gdb.ThreadEvent) -> None:
        """The process shares gdb's terminal, so Ctrl-C at the prompt has left it a SIGINT."""
        if self.is_at_prompt:
            self.is_at_prompt = False
            with open(f"/proc/{self.target['pid']}/status", "rb") as status:
                pending = next((int(row.split()[1], 16) for row in status if row.startswith(b"ShdPnd:")), 0)
            self.has_stale_interrupt = bool(pending & 1 << signal.SIGINT - 1)

    def is_fresh_interrupt(self) -> bool:
        is_stale, self.has_stale_interrupt = self.has_stale_interrupt, False
        return not is_stale

    def on_stop(self, _: gdb.StopEvent) -> None:
        self.is_at_prompt = True
        faults, self.new_faults = self.new_faults, []
        if not faults:
            return
        say("\n" + "\n".join(fault["text"] for fault in faults) + "\n")
        select_users_frame(faults[0]["places"])
        gdb.execute("frame")

    def quit_if_over(self) -> None:
        # LeakSanitizer uses ptrace itself, and so fails under a debugger.
        if self.is_exiting and gdb.selected_inferior().pid:
            quietly("detach")
        if not gdb.selected_inferior().pid:
            self.ask(RELEASE)
            gdb.execute("quit")

    def before_kill(self) -> None:
        self.ask(KILL)
        quietly("set confirm off")

    def kill(self) -> None:
        """gdb would detach instead, and the process would run on."""
        if gdb.selected_inferior().pid:
            quietly("kill")

    def before_detach(self) -> None:
        if self.target["vgdb"]:
            quietly(f"monitor {self.target['never_wait']}")


try:
    Session().attach()
except gdb.error as error:
    gdb.write(f"{error}\n", gdb.STDERR)
    quietly("set confirm off")
    gdb.execute("quit 1")
