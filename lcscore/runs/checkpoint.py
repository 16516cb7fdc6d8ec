"""A run's state as named arrays. It holds no address and no pickle, so any process can use it."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib.npyio import NpzFile

from lcscore.compiler.lowering import ArrayType, ChoiceType, StructType
from lcscore.compiler.structs import Struct, reachable
from lcscore.errors import InputError
from lcscore.runs.experiment import Experiment
from lcscore.runs.soundness import CHANGING, is_sound
from lcscore.stamp import code_digest

DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError),
    *(ArithmeticError, AttributeError, MemoryError, TypeError, ValueError),
)
LABEL_BYTES = 1024  # holds a label, or an array's header


class Standing(NamedTuple):
    trials_done: int
    trials: int
    performance: float  # in the last row of its curve


def can_save(experiment: Experiment) -> bool:
    """The state of a Gymnasium environment is not ours to see."""
    return experiment.problem.is_compiled


def save(experiment: Experiment, run_id: str) -> bytes:
    """Between two trials. The result is an .npz file."""
    recorder = experiment.recorder
    performances = [np.nan, *np.asarray(recorder.rows)["performance"][: recorder.row_count][-1:]]
    numbers = {
        "cpu_seconds": np.array(experiment.cpu_seconds),
        **{f"curves.{name}": np.array(row, float) for name, row in experiment.own_curves.items()},
        **{field.path: field.words for field in _fields(experiment)},
    }
    labels: dict[str, Any] = {
        "run_id": run_id,
        "code": code_digest(),
        "digest": _digest(run_id, numbers),
        "standing": [recorder.trial, recorder.trials, performances[-1]],
    }
    with io.BytesIO() as file:
        np.savez_compressed(file, **labels, **numbers)
        return file.getvalue()


def restore(experiment: Experiment, content: bytes, run_id: str) -> None:
    """Into a new experiment of the same run, which a refusal leaves as it was."""
    fields = list(_fields(experiment))
    saved = _read(content, run_id, experiment, fields)
    changing = [field for field in fields if field.may_change]
    built = [field.words.copy() for field in changing]
    for field in changing:
        field.words[...] = saved[field.path]
    curves = {name: saved[f"curves.{name}"].tolist() for name in experiment.own_curves}
    if not (
        all(np.array_equal(field.words, saved[field.path]) for field in fields)
        and all(len(curve) == experiment.recorder.row_count for curve in curves.values())
        and is_sound(experiment.learner, experiment.problem, experiment.recorder)
    ):
        for field, words in zip(changing, built, strict=True):
            field.words[...] = words
        raise InputError("no run can be in the state that it holds")
    experiment.own_curves, experiment.cpu_seconds = curves, float(saved["cpu_seconds"])


def standing(file: IO[bytes], run_id: str) -> Standing | None:
    """None if it is damaged, or this run will not go on from it. Little of the file is read."""
    try:
        with NpzFile(file) as arrays:
            _check_labels(arrays, run_id, LABEL_BYTES, ["standing"])
            trials_done, trials, performance = arrays["standing"].tolist()
        return Standing(int(trials_done), int(trials), float(performance))
    except DAMAGE:
        return None


class _Field(NamedTuple):
    path: str
    words: Any  # a view of its memory
    may_change: bool  # during a run


def _read(
    content: bytes, run_id: str, experiment: Experiment, fields: list[_Field]
) -> dict[str, Any]:
    """The numbers that were saved, in the shapes that this run's have."""
    curves = [f"curves.{name}" for name in experiment.own_curves]
    names = ["cpu_seconds", *curves, *(field.path for field in fields)]
    most_bytes = LABEL_BYTES + max(field.words.nbytes for field in fields)
    try:
        with NpzFile(io.BytesIO(content)) as file:
            _check_labels(file, run_id, most_bytes, ["digest", *names])
            saved = {name: file[name] for name in names}
            is_whole = file["digest"].item() == _digest(run_id, saved)
    except InputError:
        raise
    except DAMAGE:
        raise InputError("it is damaged") from None
    kinds = {field.path: (field.words.dtype, field.words.shape) for field in fields}
    kinds |= {name: (float, (saved[name].size,)) for name in curves} | {"cpu_seconds": (float, ())}
    if not is_whole or any((a.dtype, a.shape) != kinds[name] for name, a in saved.items()):
        raise InputError("it is damaged")
    return saved


def _check_labels(file: Any, run_id: str, most_bytes: int, to_read: list[str]) -> None:
    """Sizes come first, as a small file may unpack to more than memory holds."""

    def fits(name: str, size: int) -> bool:
        return file.zip.getinfo(f"{name}.npy").file_size <= size

    if not fits("code", LABEL_BYTES) or file["code"].item() != code_digest():
        raise InputError("other code wrote it")
    if not fits("run_id", LABEL_BYTES) or file["run_id"].item() != run_id:
        raise InputError("it is of another run")
    if not all(fits(name, most_bytes) for name in to_read):
        raise InputError("it is damaged")


def _digest(run_id: str, numbers: dict[str, Any]) -> str:
    """Ties the numbers to their run. The zip's own checksums pass a file that was saved anew."""
    digest = hashlib.sha256(run_id.encode())
    for array in numbers.values():
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _fields(experiment: Experiment) -> Iterator[_Field]:
    parts = experiment.parts()
    for path, struct in reachable(**parts):
        yield from _fields_of(path, struct, parts[path.partition(".")[0]].is_variant)


def _fields_of(path: str, struct: Struct, is_variant: bool) -> Iterator[_Field]:
    """Its numbers and arrays. A variant may change any number, and the arrays that it adds.

    Arrays that cannot be written are left out: a table's rows may be many.
    """
    words = np.frombuffer(struct, np.int64)  # type: ignore[call-overload]
    for field, (word, kind) in struct._fields.items():
        if isinstance(kind, StructType) or field.endswith("_address"):
            continue
        name, may_change = f"{path}.{field}", field in CHANGING or struct.stock_hint(field) is None
        if not isinstance(kind, ArrayType):
            is_word = isinstance(kind, ChoiceType)
            yield _Field(name, words[word : word + 1], not is_word and (may_change or is_variant))
        elif (value := getattr(struct, field)) is not None and value.flags.writeable:
            yield _Field(name, np.asarray(value).view(np.int64), may_change)
