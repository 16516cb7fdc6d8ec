"""Compiles classes of plain Python to machine code, with numba. It knows nothing of classifiers.

These names are all that a learner or a problem needs, and docs/architecture.md explains the main
ones. The modules of SIMD instructions serve `conditions` and `population`.
"""

from lcscore.compiler.formulas import formula
from lcscore.compiler.instructions import larger, select
from lcscore.compiler.items import copy_item, prefetch
from lcscore.compiler.kernels import PLAIN_PYTHON, Function, Kernel, inline, kernel, long_loop
from lcscore.compiler.maths import exp, log, power
from lcscore.compiler.random import Normal, Random
from lcscore.compiler.structs import Array, Struct
from lcscore.compiler.syntax import is_users, stock_class
from lcscore.compiler.vectors import BLOCK_WORDS
