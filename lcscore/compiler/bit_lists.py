"""The positions of a word's set bits, as a list."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.core.types import int64, none

from lcscore.compiler.instructions import count_bits, drop_lowest_bit, highest_bit, lowest_bit
from lcscore.compiler.kernels import cpu_has, inline
from lcscore.compiler.lanes import splat, store_vector
from lcscore.compiler.lowering import compiled_as
from lcscore.compiler.structs import Array
from lcscore.compiler.vectors import BLOCK, BLOCK_WORDS

BYTES = ir.VectorType(ir.IntType(8), 64)
BYTE_FLAGS = ir.VectorType(ir.IntType(1), 64)
# Elsewhere LLVM would imitate the instruction, one bit at a time.
COMPRESSES_BYTES = cpu_has("avx512vbmi2")


def _store_positions(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    found, size, word, offset, eighth = values
    kind = ir.FunctionType(BYTES, [BYTES, BYTE_FLAGS, BYTES])
    name = "llvm.experimental.vector.compress.v64i8"
    positions = BYTES(list(range(64)))
    compress = cgutils.get_or_insert_function(builder.module, kind, name)
    packed = builder.call(compress, [positions, builder.bitcast(word, BYTE_FLAGS), positions])
    eight = builder.extract_element(builder.bitcast(packed, BLOCK), eighth)
    eight = builder.zext(builder.bitcast(eight, ir.VectorType(BYTES.element, BLOCK_WORDS)), BLOCK)
    block = builder.add(eight, splat(builder, offset, BLOCK))
    return store_vector(context, builder, signature, [found, size, block])


@compiled_as(lambda array, *_: none(array, int64, int64, int64, int64), _store_positions)
def store_positions(found: Any, size: int, word: int, offset: int, eighth: int) -> None:
    """Those of the word's first eight set bits, or of a later eight."""
    raise NotImplementedError("plain Python lists one bit after another")


@inline
def list_bits(found: Array[int], size: int, word: int, offset: int) -> int:
    """Append each position plus `offset`, and give the new size. It may write 8 items past that.

    Writing a fixed number of items spares the CPU a loop whose length it cannot foresee.
    """
    count = count_bits(word)
    if COMPRESSES_BYTES:
        store_positions(found, size, word, offset, 0)
        listed = 8
        while listed < count:
            store_positions(found, size + listed, word, offset, listed >> 3)
            listed += 8
    else:
        at = size
        while True:
            for i in range(4):
                found[at + i] = offset + lowest_bit(word)
                word = drop_lowest_bit(word)
            at += 4
            if not word:
                break
    return size + count


@inline
def list_few_bits(found: Array[int], size: int, word: int, offset: int) -> int:
    """The same, for a word that has a set bit and seldom more than two."""
    count = count_bits(word)
    if COMPRESSES_BYTES or count > 2:
        return list_bits(found, size, word, offset)
    found[size], found[size + count - 1] = offset + lowest_bit(word), offset + highest_bit(word)
    return size + count
