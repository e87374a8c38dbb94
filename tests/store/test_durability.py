import os
import random
import resource
import signal
import time
import traceback
from itertools import count

import pytest

from reviewtui.errors import StoreError
from reviewtui.records import Mark, Ref
from reviewtui.store.store import Store

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def mark(store, name, case="c1"):
    store.append([case], [Mark(ref=Ref("m1", 1, "h"), by="r1", criterion=name, met=True)])


def marks(folder, case="c1"):
    return Store(folder).read([case], ["reviews"])


def fork(work, *arguments):
    if pid := os.fork():
        return pid
    try:
        work(*arguments)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def exit_code(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def test_200_kills_in_mid_write_lose_no_acknowledged_mark(tmp_path):
    def keep_marking(turn, case, pipe):
        store = Store(tmp_path)
        for number in count():
            mark(store, f"{turn}-{number}", case)
            os.write(pipe, f"{turn}-{number}\n".encode())

    rng, acknowledged = random.Random(1), {}
    mark(Store(tmp_path), "loads the modules once, before the forks", "other")
    for turn in range(200):
        case = f"c{turn % 10}"
        reading, writing = os.pipe()
        pid = fork(keep_marking, turn, case, writing)
        os.close(writing)
        with os.fdopen(reading) as pipe:
            first = pipe.readline()
            time.sleep(rng.uniform(0, 0.004))
            os.kill(pid, signal.SIGKILL)
            assert exit_code(pid) == -signal.SIGKILL
            acknowledged.setdefault(case, set()).update((first + pipe.read()).split())
        assert acknowledged[case] <= {each.criterion for each in marks(tmp_path, case)}
    assert sum(map(len, acknowledged.values())) >= 200


def test_two_processes_at_once_lose_nothing(tmp_path):
    def mark_many(name):
        store = Store(tmp_path)
        for number in range(80):
            mark(store, f"{name}{number}")

    assert [exit_code(pid) for pid in [fork(mark_many, "a"), fork(mark_many, "b")]] == [0, 0]
    found = marks(tmp_path)
    assert {each.criterion for each in found} == {f"{name}{number}" for name in "ab" for number in range(80)}
    assert [each.n for each in found] == list(range(1, 161))


def test_a_write_that_runs_out_of_room_changes_nothing(tmp_path):
    # A file size limit stands in for a full disk, and binds root too.
    def mark_without_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        with pytest.raises(StoreError, match="Not saved"):
            mark(Store(tmp_path), "x" * 2000)

    mark(Store(tmp_path), "before")
    assert exit_code(fork(mark_without_room)) == 0
    mark(Store(tmp_path), "after")
    assert [each.criterion for each in marks(tmp_path)] == ["before", "after"]
