"""What is particular to a file: its links, its drafts, and writes that fail."""

import errno
import os
import stat
import threading
from unittest.mock import patch

import pytest

import payload_fx as fx
from payload_fx.problems import attempt
from payload_fx.store import FileStore, LedgerFile
from tests.session.support import opened
from tests.store.test_protocol import ID, add, line

pytestmark = pytest.mark.skipif(os.name != "posix", reason="locks the open file")


@pytest.fixture
def store(tmp_path):
    add(store := FileStore(tmp_path / "ledger"), [line(0)])
    return store


def test_a_reader_never_sees_a_line_that_is_taken_back(store, monkeypatch):
    seen = []
    reader = threading.Thread(target=lambda: seen.extend(store.lines(ID)))

    def fail(_):
        reader.start()
        reader.join(0.1)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    assert attempt(add, store, [line(1)]).failure().code == "io_error"
    reader.join()
    assert seen == [line(0)]


def test_writers_by_two_hard_links_do_not_overwrite_each_other(store, tmp_path, monkeypatch):
    os.link(tmp_path / "ledger", tmp_path / "link")
    results, write = [], os.write
    rival = threading.Thread(target=lambda: results.append(attempt(other.append, [line(1, by="rival")])))

    def slowly(descriptor, data):
        monkeypatch.undo()
        rival.start()
        rival.join(0.1)
        return write(descriptor, data)

    with store.writing(ID) as one, FileStore(tmp_path / "link").writing(ID) as other:
        monkeypatch.setattr(os, "write", slowly)
        one.append([line(1)])
        rival.join()
        assert attempt(one.rewrite, {}, []).failure().code == "io_error", "the link would keep the old bytes"
    assert results[0].failure().code == "ledger_changed"
    assert list(store.lines(ID)) == [line(0), line(1)]


def test_a_folder_that_cannot_be_synced_still_takes_a_ledger(tmp_path, monkeypatch):
    def sync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", sync)
    assert LedgerFile(tmp_path / "ledger").start({"a": 1}).unwrap() == {"a": 1}


def test_a_writer_does_not_wait_for_itself_for_ever(tmp_path):
    file = LedgerFile(tmp_path / "ledger", timeout=float("inf"))
    with file.transaction(start={}):
        appended = file.append(lambda now: fx.apply_agent_change_request(now, {}), start={})
    assert appended.failure().code == "ledger_busy"


def test_a_rewrite_destroys_torn_lines_and_keeps_the_files_mode(store, tmp_path):
    for number in 1, 2:
        with open(tmp_path / "ledger", "a") as file:
            file.write(line(number, text="Lovelace")[:-70])
        add(store, [line(1)] if number == 1 else [line(2)])
    (tmp_path / "ledger").chmod(0o640)
    assert len(list(tmp_path.glob("*.torn-*"))) == 2
    with store.writing(ID) as writer:
        writer.rewrite({}, [])
    assert sorted(os.listdir(tmp_path)) == ["ledger", "ledger.lock"]
    assert stat.S_IMODE((tmp_path / "ledger").stat().st_mode) == 0o640


def test_request_ids_are_found_as_other_writers_index_them_or_the_file_is_replaced(tmp_path):
    def find(store, request_id):
        with store.writing(ID) as writer:
            return writer.find(request_id)

    def lines(prefix):
        session = opened(None, {})
        for n in range(1, 31):
            session.edit(dict, by="ops", request_id=f"{prefix}{n}").unwrap()
        return list(session.store.lines(session.id))

    one, other, first = FileStore(path := tmp_path / "ledger"), FileStore(path), lines("a")
    with patch("payload_fx.store.file_cache._UNINDEXED_LINES", 7):
        for number, text in enumerate(first):
            add(one, [text])
            for store in [one, other] if number % 3 else [one]:
                assert [find(store, f"a{n}") for n in (number + 1, number, 1)] == [
                    None, number or None, 1 if number else None
                ]  # fmt: skip
        path.write_text("\n".join(lines("b")) + "\n")
        assert [[find(store, id) for id in ("a1", "a30", "b30")] for store in (one, other)] == [
            [None, None, 30]
        ] * 2
