import errno
import gc
import json
import os
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

import payload_fx as fx
from payload_fx.ledger import chain
from payload_fx.store import LedgerFile
from tests.ledger.support import NOON, answer, fault, lines_of, start, update, write


@pytest.fixture
def path(tmp_path):
    file = LedgerFile(tmp_path / "大 ledger.jsonl", clock=lambda: NOON)
    file.start({"a": "é"}).unwrap()
    put(file, a=1).unwrap()
    put(file, a="é").unwrap()
    return file.path


def put(file, **members):
    return file.append(lambda now: answer(now, update(**members)))


def test_the_file_holds_the_ledger(path):
    ledger, file = write(write(start({"a": "é"}), update(a=1)), update(a="é")), LedgerFile(path)
    assert path.read_bytes().decode() == "".join(line + "\n" for line in lines_of(ledger))
    assert file.read().unwrap() == ledger
    assert [step.unwrap().payload["a"] for step in file.replay()] == ["é", 1, "é"]
    assert file.payload(1).unwrap() == file.revert(2).unwrap()[1].payload == {"a": 1}
    assert file.verify(head=ledger.head, rejudge=True).unwrap().length == 4
    assert file.start({}).failure().code == "ledger_exists"
    assert file.start({}, exist_ok=True).unwrap() == {"a": 1}


def test_a_failure_leaves_no_ledger(tmp_path):
    file = LedgerFile(tmp_path / "ledger")
    assert put(file, a=1).failure().code == file.verify().failure().code == "missing_ledger"
    assert not list(tmp_path.iterdir())
    assert file.append(lambda now: answer(now, "prose"), start={}).failure()
    assert not file.path.exists()
    assert LedgerFile(tmp_path / "no" / "ledger").start({}).failure().code == "io_error"
    assert LedgerFile(tmp_path).verify().failure().code == "io_error"


def test_an_empty_file_can_be_started(tmp_path):
    file = LedgerFile(tmp_path / "ledger")
    file.path.touch()
    assert file.verify().failure().code == "empty_ledger"
    assert file.start(None).unwrap() == {}


@pytest.mark.parametrize("text", ['{"a": 1}', '{"a": 1}\n', "{", "notes\nmore", '{\n "format": 1\n}'])
def test_another_kind_of_file_is_left_alone(tmp_path, text):
    file = LedgerFile(tmp_path / "payload.json")
    file.path.write_text(text)
    assert fault(file.append(lambda now: answer(now, update(a=2)), start={})) == ("bad_entry", 0)
    assert file.path.read_text() == text


def test_a_line_torn_anywhere_is_reported(path):
    data = path.read_bytes()
    for cut in range(data.rindex(b"\n", 0, -1) + 2, len(data) - 1):
        path.write_bytes(data[:cut])
        assert fault(LedgerFile(path).verify()) == ("torn_line", 2)


def test_a_line_that_a_live_writer_finishes_is_not_torn(path):
    data = path.read_bytes()
    path.write_bytes(data[:-100])
    assert LedgerFile(path).verify(progress=lambda *_: finish(path, data)).unwrap().length == 2


def finish(path, data):
    with path.open("ab") as file:
        file.write(data[file.tell() :])


@pytest.mark.parametrize("zeros", [0, 50])
def test_a_torn_line_is_set_aside(path, zeros, caplog):
    file = LedgerFile(path)
    for turn in (1, 2):
        torn = path.read_bytes()[: 90 * turn] + bytes(zeros)
        path.write_bytes(path.read_bytes() + torn)
        caplog.clear()
        assert file.read().unwrap().head.length == 2 + turn and "torn" in caplog.text
        assert list(file.replay())[-1].failure().code == "torn_line"
        with file.transaction() as opened:
            transaction = opened.unwrap()
            transaction.record(answer(transaction.payload, update(a=turn)).unwrap()).unwrap()
        assert transaction.set_aside.name.endswith(f".torn-{turn}") and "was moved" in caplog.text
        assert transaction.set_aside.read_bytes() == torn
        assert file.verify().unwrap().length == 3 + turn
    if os.name == "posix":
        assert {other.stat().st_mode & 0o777 for other in path.parent.iterdir()} == {0o600}


@pytest.mark.parametrize(
    "damage",
    [lambda d: d.replace(b'"after":1', b'"after":2'), lambda d: d[:-20] + b"\n", lambda d: d[:-1] + b"x"],
)
def test_other_damage_is_never_repaired(path, damage):
    damaged = damage(path.read_bytes())
    path.write_bytes(damaged)
    assert put(LedgerFile(path), a=3).failure().code == "bad_hash"
    assert path.read_bytes() == damaged


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: b"\xef\xbb\xbf\r\n" + data.replace(b"\n", b" \n\n\t\n") + b" ",
        lambda data: data[:-1],
    ],
)
def test_harmless_resaving(path, resave):
    head = LedgerFile(path).verify().unwrap()
    path.write_bytes(resave(path.read_bytes()))
    first, second = LedgerFile(path), LedgerFile(path)
    assert first.verify().unwrap() == head
    assert first.payload().unwrap() and put(second, a=3).unwrap() and put(first, a=4).unwrap()
    assert second.verify(head=head).unwrap().length == 5


@pytest.mark.parametrize(
    ("resave", "cause"),
    [
        (lambda text: text.encode("utf-16"), "UTF-16"),
        (lambda text: text.encode("cp1252"), "not UTF-8"),
        (lambda text: text.replace("\n", "\r").encode(), "bare CR"),
        (lambda text: json.dumps(json.loads(text.splitlines()[0])).encode(), "reformatted"),
    ],
)
def test_harmful_resaving_is_named(path, resave, cause):
    path.write_bytes(resave(path.read_bytes().decode()))
    assert cause in LedgerFile(path).verify().failure().message


def test_a_failed_sync_is_not_acknowledged(path, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    file, data = LedgerFile(path), path.read_bytes()
    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", fail)
        assert put(file, a=3).failure().code == "io_error"
    assert path.read_bytes() == data
    assert put(file, a=3).unwrap()[0].number == 3


def test_an_open_writer_reads_only_what_others_appended(path, monkeypatch):
    file, read, read_entry = LedgerFile(path), [], chain.read_entry
    put(file, a=3).unwrap()
    theirs, _ = put(LedgerFile(path), b=1).unwrap()
    monkeypatch.setattr(chain, "read_entry", lambda line: read.append(line) or read_entry(line))
    assert put(file, a=4).unwrap()[1].payload == {"a": 4, "b": 1}
    assert read == [theirs.line.encode()]


def test_an_open_writer_notices_lost_entries(path):
    file, data = LedgerFile(path), path.read_bytes()
    put(file, a=3).unwrap()
    path.write_bytes(data)
    assert fault(put(file, a=4)) == ("ledger_changed", 3)
    path.unlink()
    assert file.start({}, exist_ok=True).failure().code == "missing_ledger"


def test_the_lock(path):
    link = path.with_name("link")
    link.symlink_to(path)
    with pytest.raises(KeyError), LedgerFile(path).transaction() as opened:
        assert put(LedgerFile(link, timeout=0.01), a=3).failure().code == "ledger_busy"
        assert LedgerFile(path).verify().unwrap() == opened.unwrap().head
        raise KeyError
    assert opened.unwrap().record(answer({"a": "é"}, update(a=3)).unwrap()).failure().code == "bad_option"
    assert put(LedgerFile(link, timeout=0), a=3).unwrap()


def test_a_writer_that_ignores_the_lock_is_not_overwritten(path):
    with LedgerFile(path).transaction() as opened:
        theirs = path.read_bytes() + b"theirs\n"
        path.write_bytes(theirs)
        assert (
            opened.unwrap().record(answer({"a": "é"}, update(a=3)).unwrap()).failure().code
            == "ledger_changed"
        )
    assert path.read_bytes() == theirs


def test_threads_share_one_object(path):
    file = LedgerFile(path)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: (put(file, **{f"k{n}": n}).unwrap(), file.payload().unwrap()), range(40)))
    assert len(file.payload().unwrap()) == 41


def test_a_signed_file(tmp_path):
    file = LedgerFile(tmp_path / "ledger", key="k")
    file.start({}).unwrap()
    assert put(LedgerFile(file.path), a=1).failure().code == "wrong_key"
    put(file, a=1).unwrap()
    assert fx.verify(LedgerFile(file.path).read().unwrap(), key="k").unwrap().length == 2


def test_verifying_streams(tmp_path):
    ledger = start({"n": -1})
    for n in range(300):
        ledger = write(ledger, update(n=n))
    path = tmp_path / "ledger"
    path.write_text("\n".join(lines_of(ledger)) + "\n")
    held, calls = [], 0

    def progress(done, size):
        nonlocal calls
        calls += 1
        if calls in (100, 300) or done == size:
            sys._clear_type_cache()  # It keeps a bounded number of the names that were looked up.
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])

    tracemalloc.start()
    try:
        assert LedgerFile(path).verify(rejudge=True, progress=progress).unwrap() == ledger.head
    finally:
        tracemalloc.stop()
    assert len(held) == 3 and held[1] - held[0] < 200 * 32, "less than one hash for each entry"


@pytest.mark.parametrize("blank", [b"\n", b" \r\n\r\n", b"\xef\xbb\xbf", b"\xef\xbb\xbf\r\n"])
def test_a_file_of_blank_lines_can_be_started(tmp_path, blank):
    (tmp_path / "blank").write_bytes(blank)
    assert fx.thaw(LedgerFile(tmp_path / "blank").start({"a": 1}).unwrap()) == {"a": 1}
    assert LedgerFile(tmp_path / "blank").verify().unwrap().length == 1


@pytest.mark.parametrize("options", [{"timeout": None}, {"timeout": "1"}, {"timeout": -1}, {"clock": None}])
def test_a_wrong_option_is_a_failure(tmp_path, options):
    LedgerFile(tmp_path / "sound").start({}).unwrap()
    file = LedgerFile(tmp_path / "sound", **options)
    results = [file.start({}), file.payload(), file.read(), file.revert(1), file.append(lambda _: None)]
    results.append(LedgerFile(tmp_path / "sound").verify(progress=True))
    assert {result.failure().code for result in results} == {"bad_option"}


def every_use(file):
    with file.transaction(start={}) as opened:
        results = [opened, *file.replay()]
    results += [file.start({}), file.payload(), file.payload(0), file.read(), file.verify(), file.revert(1)]
    return [*results, put(file, a=1), file.append(lambda now: answer(now, update(a=1)), start={})]


@pytest.mark.parametrize("name", ["a\0b", "a\0b/c", "a\ud800", b"bytes", None, 3])
def test_what_is_no_path_is_a_failure(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    results = every_use(LedgerFile(name))
    assert {result.failure().code for result in results} == {"bad_option"}
    assert all(str(result.failure()).isprintable() for result in results)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["", ".", "/"])
def test_a_folder_is_refused_and_gets_no_lock_file(tmp_path, monkeypatch, name):
    (tmp_path / "folder").mkdir()
    monkeypatch.chdir(tmp_path / "folder")
    assert {result.failure().code for result in every_use(LedgerFile(name))} == {"io_error"}
    assert [path.name for path in tmp_path.rglob("*")] == ["folder"]


@pytest.mark.skipif(os.name != "posix", reason="removes the working folder")
def test_a_working_folder_that_has_gone_is_a_failure(tmp_path, monkeypatch):
    (tmp_path / "folder").mkdir()
    monkeypatch.chdir(tmp_path / "folder")
    (tmp_path / "folder").rmdir()
    assert {result.failure().code for result in every_use(LedgerFile("ledger"))} == {"io_error"}


@pytest.mark.parametrize("timeout", [-1, float("nan"), "1", pytest.param(10**400, id="huge")])
def test_a_timeout_that_is_no_number_of_seconds_is_a_failure(tmp_path, timeout):
    assert put(LedgerFile(tmp_path / "ledger.jsonl", timeout=timeout), a=3).failure().code == "bad_option"
