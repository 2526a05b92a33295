import copy
import json
import os
import pickle
import random
import struct
import subprocess
import sys
import zlib

import pytest
from kept_snapshots import PAST, advance, subjects

import quantab
from quantab import AntiBayes, Fleet, SnapshotError, Stream, dumps, load, loads, save

SUBJECTS = list(subjects())
every_subject = pytest.mark.parametrize(
    ("fresh", "X", "y"), [rest for _, *rest in SUBJECTS], ids=[s[0] for s in SUBJECTS]
)
ROUNDS = int(os.environ.get("QUANTAB_FUZZ_ROUNDS", "120"))


def used(fresh, X, y):
    obj = copy.copy(fresh)
    advance(obj, X, y, 0, PAST)
    return obj


def take_apart(data):
    """By docs/snapshot-format.md, without the package's help."""
    magic, version, length, size = struct.unpack_from("<8sIQQ", data)
    assert (magic, version, length) == (b"\x89QTAB\r\n\x1a", 1, len(data))
    assert data[-4:] == struct.pack("<I", zlib.crc32(data[:-4]))
    return json.loads(data[28 : 28 + size]), bytearray(data[28 + size : -4])


def put_together(document, runs, version=1):
    text = document if isinstance(document, bytes) else json.dumps(document).encode()
    body = struct.pack("<8sIQQ", b"\x89QTAB\r\n\x1a", version, 32 + len(text) + len(runs), len(text)) + text + runs
    return body + struct.pack("<I", zlib.crc32(body))


@pytest.fixture
def stream():
    stream = Stream(AntiBayes())
    stream.classify("a", 1.0)
    stream.classify("b", 2.0)
    stream.label("a", "x")
    return stream


@every_subject
def test_every_way_of_copying_continues_alike(fresh, X, y, tmp_path):
    obj = used(fresh, X, y)
    save(obj, tmp_path / "state")
    twins = [
        load(tmp_path / "state"),
        loads(bytearray(dumps(obj))),
        copy.deepcopy(obj),
        pickle.loads(pickle.dumps(obj, 0)),
    ]
    expected = advance(obj, X, y, PAST, len(y))
    for twin in twins:
        assert type(twin) is type(obj)
        assert advance(twin, X, y, PAST, len(y)) == expected
        assert dumps(twin) == dumps(obj)


def test_the_same_history_gives_the_same_bytes_in_any_process():
    code = """if True:
        from kept_snapshots import advance, quantab, subjects
        for _, obj, X, y in subjects():
            advance(obj, X, y, 0, 99)
            print(quantab.dumps(obj))
    """
    path = os.pathsep.join([os.path.dirname(__file__), *sys.path])
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code], env={**os.environ, "PYTHONHASHSEED": seed, "PYTHONPATH": path}
        )
        for seed in ("1", "2")
    }
    assert len(outputs) == 1


class NamedStream(Stream):
    def __init__(self, name):
        super().__init__(AntiBayes())
        self.name = name


def test_a_subclass_survives_copying_and_is_saved_as_its_base():
    stream = NamedStream("orders")
    stream.classify(1, 1.0)
    twin = copy.deepcopy(stream)
    assert (type(twin), twin.name, twin.stats) == (NamedStream, "orders", stream.stats)
    assert type(loads(dumps(stream))) is Stream


def test_every_truncation_is_called_one(stream):
    data = dumps(stream)
    for size in range(len(data)):
        with pytest.raises(SnapshotError, match="truncated"):
            loads(data[:size])


def test_every_altered_byte_is_noticed(stream):
    data = dumps(stream)
    for place in range(len(data)):
        with pytest.raises(SnapshotError, match="altered" if place >= 20 else None):
            loads(data[:place] + bytes([data[place] ^ 0x10]) + data[place + 1 :])
    with pytest.raises(SnapshotError, match="altered"):
        loads(data + b"\n")


@pytest.mark.parametrize("content", [pickle.dumps([1] * 50), b"time,label\n", b"\0" * 100])
def test_a_foreign_file_is_called_one(content, tmp_path):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(SnapshotError, match="other: not a quantab snapshot"):
        load(tmp_path / "other")


def test_a_later_version_or_model_is_called_too_new(stream):
    document, runs = take_apart(dumps(stream))
    with pytest.raises(SnapshotError, match=r"too new.*version 2"):
        loads(put_together(document, runs, version=2))
    document["parameters"]["model"]["$kind"] = "Forest"
    with pytest.raises(SnapshotError, match=r"too new.*Forest"):
        loads(put_together(document, runs))


def test_a_later_parameter_is_called_too_new(stream):
    for place in (lambda root: root, lambda root: root["parameters"]["model"]):
        document, runs = take_apart(dumps(stream))
        place(document)["parameters"]["patience"] = 3
        with pytest.raises(SnapshotError, match=r"too new.*'patience'"):
            loads(put_together(document, runs))


def test_a_later_parameter_is_saved_only_once_it_is_set():
    class Later(AntiBayes):
        _later_defaults = {"patience": 0}  # noqa: RUF012

        def _parameters(self):
            return {**super()._parameters(), "patience": self.patience}

    model = Later()
    model.patience = 0
    assert dumps(model) == dumps(AntiBayes())
    model.patience = 3
    assert take_apart(dumps(model))[0]["parameters"]["patience"] == 3


def test_a_kind_does_not_depend_on_the_name_of_a_class():
    impostor = type("NearestMean", (AntiBayes,), {"__module__": "quantab.later"})
    assert dumps(impostor()) == dumps(AntiBayes())


def test_a_field_of_state_may_join_without_breaking_readers(stream):
    document, runs = take_apart(dumps(stream))
    document["state"]["later"] = {"$bytes": 3}
    assert dumps(loads(put_together(document, runs + b"new"))) == dumps(stream)


def test_only_our_objects_and_bytes_are_taken():
    with pytest.raises(TypeError, match="dict"):
        dumps({})
    with pytest.raises(TypeError, match="path"):
        loads("state.qtab")
    with pytest.raises(TypeError, match="loads"):
        load(dumps(AntiBayes()))
    assert issubclass(SnapshotError, ValueError)


@pytest.mark.parametrize(
    "document", [b"[" * 100_000, b"1", b'{"$kind":"Saved","parameters":{},"state":{}}', b"\xff", b"NaN"], ids=len
)
def test_nonsense_under_a_valid_checksum_is_refused(document):
    with pytest.raises(SnapshotError):
        loads(put_together(document, b""))


@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_a_small_file_cannot_demand_much_memory(tmp_path):
    document, runs = take_apart(
        dumps(used(Fleet(AntiBayes(), capacity=10**9, ttl=9, max_keys=10**9), *SUBJECTS[0][2:]))
    )
    (tmp_path / "roomy").write_bytes(put_together(document, runs))
    document["parameters"]["model"]["state"]["features"] = 100_000
    struct.pack_into("<q", runs, 0, 4096)
    (tmp_path / "greedy").write_bytes(put_together(document, runs))
    wide = Fleet(AntiBayes(), capacity=1)
    wide.classify(0, 0, [0.0] * 100_000)
    document, runs = take_apart(dumps(wide))
    start = document["parameters"]["model"]["state"]["state"]["$bytes"]  # the runs of labels are empty
    runs[start + 25 : start + 25] = b"".join(struct.pack("<Bqdq", 3, key, 0, 0) for key in range(1, 2000))
    document["state"]["cells"]["$bytes"] *= 2000
    (tmp_path / "wide").write_bytes(put_together(document, runs))
    code = """if True:
        import resource, quantab
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**25,) * 2)
        print(len(quantab.load("roomy")), len(quantab.load("wide")))
        quantab.load("greedy")
    """
    environment = {**os.environ, "PYTHONPATH": os.path.dirname(quantab.__path__[0])}
    result = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.stdout == "4 2000\n"
    assert "SnapshotError" in result.stderr.splitlines()[-1]


ODD_VALUES = [None, True, -1, 0, 1, 2, 3, 7, 4096, 100_000, 2**31, 2**62, 2**70, 0.5, 1e308, "", "rows", [], [1, 2], {}]
ODD_WORDS = [struct.pack("<d", value) for value in (float("nan"), float("inf"), -1e308, 1e308, 5e-324, -1.0)]
ODD_WORDS += [struct.pack(kind, value) for kind in ("<h", "<i", "<q") for value in (-2, -1, 0, 1, 2, 3, 5, 100, 32767)]


def fields(node):
    for name in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, name
        yield from fields(node[name])


def mutate(data, rng):
    document, runs = take_apart(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        if rng.random() < 0.25 or not runs:
            node, name = rng.choice(list(fields(document)))
            node[name] = copy.copy(rng.choice(ODD_VALUES))
        else:
            word = rng.choice(ODD_WORDS) if rng.random() < 0.7 else rng.randbytes(1)
            small = [place for place, byte in enumerate(runs[:4000]) if 0 < byte < 10] or [
                0
            ]  # counts, tags and indexes
            place = rng.choice(small) if rng.random() < 0.5 else rng.randrange(len(runs))
            runs[place : place + len(word)] = word[: len(runs) - place]
    return put_together(document, bytes(runs))


@every_subject
def test_a_fuzzed_snapshot_is_refused_or_safe_to_use(fresh, X, y):
    data, rng, loaded = dumps(used(fresh, X, y)), random.Random(0), 0
    for _ in range(ROUNDS):
        try:
            obj = loads(mutate(data, rng))
        except SnapshotError:
            continue
        loaded += 1
        try:
            advance(obj, X, y, PAST, PAST + 12)
        except (ValueError, TypeError):  # it may now be of another width, shift or timing
            continue
        loads(dumps(obj))
    assert 0 < loaded < ROUNDS
