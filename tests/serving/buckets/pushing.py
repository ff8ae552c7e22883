"""Pushes and rollbacks that are killed, stall or race, under the eyes of TF Serving."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from cloud_storage.poller import TRIES, Poller
from cloud_storage.pushes import OUTPUT, processes, push, roll_back, write_export

from wergate.serving.release_store import ReleaseStore, ServedChangedError
from wergate.transforms.common import buckets, files, turns
from wergate.transforms.common.errors import BucketError, InputError

store = ReleaseStore(OUTPUT)
# The step from one write that is tried to the next.
EVERY = pytest.param(1, marks=pytest.mark.slow)


@pytest.fixture
def exports(tmp_path):
    return [write_export(tmp_path / name) for name in ("old", "new", "other")]


@pytest.fixture
def impatient(monkeypatch):
    """Whoever holds a turn is taken for dead at once."""
    monkeypatch.setattr(turns, "SILENT_SECONDS", 0)


def watched(bucket):
    poller = Poller(bucket, "asr/releases")
    bucket.after = poller.poll
    return poller


def starts_afresh(bucket):
    """Gives a function that puts the bucket back as it is now, and gives a poller of it."""
    objects = {name: bucket.read(name) for name in bucket.names()}

    def again():
        bucket.reset()
        for name, content in objects.items():
            bucket.put(name, content)
        return watched(bucket)

    return again


def killed_at(bucket, write, command, *arguments):
    """SIGKILL, in place of that write. False if the command makes fewer."""
    writes, child = count(1), processes.Process(target=command, args=arguments)

    def before(request):
        if request.writes and next(writes) >= write:
            child.kill()
            return 400
        return None

    bucket.before = before
    child.start()
    child.join()
    bucket.before = lambda _: None
    assert child.exitcode in (0, -9)
    return child.exitcode != 0


def require_settled(bucket, poller):
    """TF Serving, a new TF Serving and wergate all serve one whole release, and no litter lies."""
    poller.minute()
    assert not poller.broken
    assert poller.serving == Poller(bucket, "asr/releases").serving == store.served()
    store.verify(store.served())
    assert not [n for n in bucket.names() if ".incoming" in n or ".graphs" in n or "damaged" in n]


def test_only_one_of_two_creations_succeeds(bucket):
    """The emulator by itself takes both."""
    assert [buckets.create("gs://speech/a", text) for text in (b"1", b"2")] == [True, False]
    assert bucket.read("a") == b"1"


def test_the_poller_sees_a_plain_copy_go_wrong(bucket, exports):
    poller = watched(bucket)
    files.copy_tree(str(exports[0]), store.folder(1))
    assert set(poller.broken) == {1}


@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize("step", [2, EVERY])
def test_a_killed_push(bucket, exports, step):
    old, new, other = exports
    push(old, None)
    again, partial = starts_afresh(bucket), []
    for write in count(1, step):
        poller = again()
        if not killed_at(bucket, write, push, new, 1):
            break
        for _ in range(TRIES):  # so that it gives up on a partial version
            poller.minute()
        served, seen = store.served(), poller.wanted
        assert poller.serving == served
        partial.append(seen != served)
        assert push(other, served) > seen
        require_settled(bucket, poller)
        assert store.manifest(poller.serving)["model"] == "other"
    print(f"killed at {len(partial)} writes, {sum(partial)} with a partial version in sight")
    assert len(partial) >= 10
    assert any(partial)


@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize("step", [7, EVERY])
@pytest.mark.parametrize("back", [False, True], ids=["withdrawing", "bringing back"])
def test_a_killed_rollback(bucket, exports, back, step):
    for version, export in enumerate(exports):
        push(export, version or None)
    if back:
        roll_back(None)
    again, target = starts_afresh(bucket), 3 if back else 2
    for write in count(1, step):
        poller = again()
        if not killed_at(bucket, write, roll_back, target):
            break
        # The user repeats the command for as long as TF Serving has not followed.
        assert roll_back(None if not back and poller.serving == 3 else target) == target
        require_settled(bucket, poller)
        assert (store.served(), store.versions(withdrawn=True)) == (target, [] if back else [3])
        store.verify(3, withdrawn=not back)
    print(f"it ends within {write - 1} writes")
    assert write > 10


@pytest.mark.parametrize("rounds", [1, pytest.param(20, marks=pytest.mark.slow)])
def test_of_pushes_at_once_against_one_baseline_only_one_is_released(bucket, exports, rounds):
    push(exports[0], None)
    again = starts_afresh(bucket)
    for _ in range(rounds):
        poller, both = again(), threading.Barrier(2)
        creations = count()

        def together(request, both=both, creations=creations):
            if request.writes and next(creations) < 2:  # each has seen that the turn is free
                both.wait()

        bucket.before = together
        with ThreadPoolExecutor() as pool:
            pushes = {export.name: pool.submit(push, export, 1) for export in exports[1:]}
        [winner] = (name for name, done in pushes.items() if not done.exception())
        assert any(isinstance(done.exception(), ServedChangedError) for done in pushes.values())
        require_settled(bucket, poller)
        assert (store.versions(), store.manifest(2)["model"]) == ([1, 2], winner)


@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize("step", [7, EVERY])
@pytest.mark.parametrize("rival", ["push", "rollback"])
def test_a_push_that_stalls_and_is_overtaken_cannot_finish_later(bucket, exports, rival, step):
    old, new, other = exports
    push(old, push(old, None))
    again, overtaken = starts_afresh(bucket), 0
    for write in count(1, step):
        poller, writes = again(), count(1)
        stalled, awake = threading.Event(), threading.Event()

        def stall(request, write=write, writes=writes, stalled=stalled, awake=awake):
            if request.writes and next(writes) == write:
                stalled.set()
                awake.wait()

        bucket.before = stall
        with ThreadPoolExecutor() as pool:
            slow = pool.submit(push, new, 2)
            slow.add_done_callback(lambda _, stalled=stalled: stalled.set())
            stalled.wait()
            if slow.done():
                break
            try:
                expected = push(other, 2) if rival == "push" else roll_back(1)
            except ServedChangedError:  # the slow one's graph was there already
                expected = 3
            finally:
                awake.set()
        assert isinstance(slow.exception(), InputError | None)
        overtaken += bool(slow.exception())
        require_settled(bucket, poller)
        assert store.served() == expected
        assert [store.manifest(version)["replaces"] for version in store.versions()].count(2) <= 1
    assert overtaken


def test_a_push_that_the_bucket_refuses_midway_leaves_nothing_in_sight(bucket, exports):
    push(exports[0], None)
    poller = watched(bucket)
    bucket.before = lambda r: (
        403 if r.method == "POST" and r.name.endswith("/2/saved_model.pb") else 0
    )
    with pytest.raises(BucketError, match="access to the bucket"):
        push(exports[1], 1)
    require_settled(bucket, poller)
    assert push(exports[1], 1) == 3


def test_a_partial_version_of_unknown_origin_is_kept_out_of_sight(bucket, exports):
    """As a killed push of 0.1.0 leaves it. The console makes an object for each folder."""
    push(exports[0], None)
    for name in ("2/", "2/model.tflite", "2/.hidden"):
        bucket.put(f"asr/releases/{name}", b"")
    assert (store.clear_leftovers(), store.clear_leftovers()) == (True, False)
    assert Poller(bucket, "asr/releases").serving == 1
    assert bucket.names("asr/releases/damaged") == ["asr/releases/damaged/2/model.tflite"]
    assert push(exports[1], 1) == 3


def test_a_holder_that_lives_is_not_taken_for_dead(bucket, monkeypatch):
    monkeypatch.setattr(turns, "RENEW_SECONDS", 0.05)
    with turns.lease("gs://speech/run") as check:
        with pytest.raises(InputError, match="in use"), turns.lease("gs://speech/run", "in use"):
            pass
        check()
    with turns.lease("gs://speech/run", "in use"):
        assert bucket.names() == ["run.turns/2"]
