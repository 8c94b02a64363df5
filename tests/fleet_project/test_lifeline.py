"""The lifeline's branch for macOS, forced on, with real processes and a stand-in for libproc."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil

# Each time that the stand-in is asked for a process's children, it leaves a file of that name.
LIFELINE = """
import ctypes, os, sys, types
import psutil
from agents_app.runtime import lifeline

all_pids = psutil.pids


def list_children(parent, pids, size):
    count = 0
    for pid in all_pids():
        try:
            if psutil.Process(pid).ppid() == parent:
                pids[count], count = pid, count + 1
        except psutil.Error:
            pass
    open(f"asked-{parent}", "w").close()
    return count


ctypes.CDLL = lambda name: types.SimpleNamespace(proc_listchildpids=list_children)
psutil.pids = psutil.process_iter = psutil.Process.children = lambda *_, **__: os._exit(99)
lifeline.ADOPTS_ORPHANS = False
child = os.spawnl(os.P_NOWAIT, sys.executable, sys.executable, "-S", "-c", sys.argv[1])
sys.argv[1:] = ["0", str(child)]
lifeline.main()
"""

# A process loses its parent, and only then starts one of its own, which ignores SIGTERM.
CHILD = """
import os, signal, time


def until(condition):
    while not condition():
        time.sleep(0.01)


def announce():
    until(lambda: os.path.exists(f"asked-{os.getpid()}"))
    os.write(1, b"%d\\n" % os.getpid())


signal.alarm(60)
os.register_at_fork(after_in_child=lambda: signal.alarm(60))
if os.fork() == 0:
    middle = os.getpid()
    if orphan := os.fork():
        until(lambda: os.path.exists(f"asked-{orphan}"))
        os._exit(0)
    os.setsid()
    until(lambda: os.getppid() != middle)
    if os.fork() == 0:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
announce()
time.sleep(60)
"""


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def test_kill_9_leaves_no_orphan_though_the_machines_processes_are_never_listed(tmp_path):
    with subprocess.Popen(["sleep", "60"], stdout=subprocess.PIPE) as parent:
        lifeline = subprocess.Popen(
            [sys.executable, "-c", LIFELINE, CHILD],
            stdin=parent.stdout,
            stdout=subprocess.PIPE,
            cwd=tmp_path,
        )
        try:
            family = [psutil.Process(int(lifeline.stdout.readline())) for _ in range(3)]
        finally:
            os.kill(parent.pid, signal.SIGKILL)
    deadline = time.monotonic() + 20
    while any(map(is_alive, family)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert list(filter(is_alive, family)) == []
    lifeline.communicate(timeout=20)
    assert lifeline.returncode == 128 + signal.SIGTERM
