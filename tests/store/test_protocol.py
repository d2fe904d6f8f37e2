"""What every store must do. The lines are only shaped like entries, since a store judges none."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from payload_fx.problems import attempt
from payload_fx.store import FileStore, MemoryStore, open_store

ID = "case 7"


def line(number, **fields):
    label = {"number": number, "kind": "host", "id": ID, "reader": 1, "request_id": None}
    fields = {"format": "payload_fx ledger", "version": 2, **label, **fields, "hash": f"{number:064}"}
    return json.dumps(fields, separators=(",", ":"), ensure_ascii=False)


def add(store, lines, id=ID):
    with store.writing(id, create=True) as writer:
        writer.append(lines)


def code(function, *args):
    return attempt(function, *args).failure().code


@pytest.fixture
def store(where):
    store = open_store(where).unwrap()
    yield store
    store.close()


def test_lines_come_back_from_any_entry(store):
    lines = [line(n, text="é\0\u2028" + "x" * (20_000 if n in (0, 250) else n)) for n in range(450)]
    add(store, lines[:1])
    add(store, lines[1:])
    for start in [*range(0, 450, 37), 1, 250, 251, 449, 450, 999]:
        assert list(store.lines(ID, start)) == lines[start:]
    with store.writing(ID) as writer:
        assert list(writer.lines(10)) == lines[10:]
    assert store.ids() == [ID]


def test_looking_for_a_ledger_creates_nothing(store, tmp_path):
    assert code(lambda: list(store.lines(ID))) == code(store.writing(ID).__enter__) == "missing_ledger"
    assert store.snapshot(ID) is None
    assert not list(tmp_path.iterdir())
    with store.writing(ID, create=True) as writer:
        assert list(writer.lines()) == []
    assert code(lambda: list(store.lines(ID))) == "missing_ledger"


def test_ledgers_of_one_store_are_apart(store):
    if isinstance(store, FileStore):
        add(store, [line(0)])
        assert list(store.lines("any other")) == [line(0)]
        return
    for id in "b", "a'; --":
        add(store, [line(0, request_id=id)], id)
    assert store.ids() == ["a'; --", "b"]
    with store.writing("b") as writer:
        assert (writer.find("b"), writer.find("a'; --")) == (0, None)
    assert {code(add, store, [line(0)], id) for id in ("", "a\0", "x" * 201, 7)} == {"bad_option"}


def test_a_request_is_found_by_its_id_and_by_no_lookalike(store):
    names = [f'"{n}"\0é' for n in range(100)]
    add(store, [line(0, reply={"request_id": "inner"}, text='"request_id":"quoted"')])
    for number, name in enumerate(names, 1):
        with store.writing(ID) as writer:
            assert writer.find(name) is None
            writer.append([line(number, request_id=name)])
    with store.writing(ID) as writer:
        assert [writer.find(name) for name in names] == list(range(1, 101))
        assert writer.find("inner") is writer.find("quoted") is None


def test_snapshots(store):
    add(store, [line(n) for n in range(9)])
    with store.writing(ID) as writer:
        writer.keep("three")
        writer.keep("six")
        assert writer.snapshot() == "six"
    assert store.snapshot(ID) == "six"


def test_a_rewrite_leaves_no_old_byte(store, tmp_path):
    secret = "Lovelace"
    add(store, [line(n, request_id=str(n), text=secret * 900 * (n % 2)) for n in range(40)])
    with store.writing(ID) as writer:
        writer.keep(secret)
        assert writer.find("1") == 1
    lines = [line(n, request_id=str(n), text="") for n in range(41)]
    with store.writing(ID) as writer:
        writer.rewrite({n: lines[n] for n in range(1, 40, 2)}, lines[40:])
    assert list(store.lines(ID)) == lines and store.snapshot(ID) is None
    with store.writing(ID) as writer:
        assert (writer.find("1"), writer.find("40")) == (1, 40)
    assert not [path for path in tmp_path.iterdir() if secret.encode() in path.read_bytes()]


def test_a_reader_never_gets_a_mix_of_old_and_rewritten_lines(store):
    old = [line(n, text="old") for n in range(450)]
    add(store, old)
    reading = store.lines(ID)
    first = next(reading)
    with store.writing(ID) as writer:
        writer.rewrite({0: line(0), 449: line(449)}, [line(450)])
    rest = attempt(list, reading)
    assert (
        rest.map(lambda lines: [first, *lines] == old).value_or(False)
        or rest.failure().code == "ledger_changed"
    )


def test_the_lock_admits_one_writer_and_any_reader(store, where):
    if isinstance(store, MemoryStore):
        store = where = MemoryStore(timeout=0.02)
    add(store, [line(0)])
    impatient = open_store(where, timeout=0.02).unwrap()
    with pytest.raises(KeyError), store.writing(ID):
        assert code(add, impatient, [line(1)]) == "ledger_busy"
        assert list(impatient.lines(ID)) == [line(0)]
        raise KeyError
    add(impatient, [line(1)])
    impatient.close()


def test_threads_that_create_one_ledger_at_once_lose_nothing(where):
    def count(_):
        store = open_store(where).unwrap()
        for _ in range(5):
            with store.writing(ID, create=True) as writer:
                writer.append([line(len(list(writer.lines())))])
        store.close()
        return store

    with ThreadPoolExecutor(4) as pool:
        store, *_ = pool.map(count, range(4))
    assert list(store.lines(ID)) == [line(n) for n in range(20)]
    store.close()
