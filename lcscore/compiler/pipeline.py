"""Our steps in numba's compiler: inlining as written, and a plugin's guards, lines and Ctrl-C."""

from functools import cache
from math import inf
from typing import Any

from numba.core import ir, types
from numba.core.callconv import CPUCallConv
from numba.core.cgutils import false_bit, int32_t
from numba.core.compiler import Compiler, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.cpu import CPUContext
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering

from lcscore.compiler.mistakes import mistake_in, note_place, poll_signals, refusal
from lcscore.compiler.syntax import is_users
from lcscore.errors import PluginError

try:
    import lcscore.compiler.linking as linking
except ImportError:
    linking = None  # type: ignore[assignment]


# Most loops here run a few times; preparing them for many costs more than it gains.
LONG_LOOP = [["llvm.loop.unroll.runtime.disable"], ["llvm.loop.interleave.count", int32_t(1)]]
SHORT_LOOP = [*LONG_LOOP, ["llvm.loop.vectorize.enable", false_bit]]


def _loop_options(module: Any, options: list[list[Any]]) -> Any:
    if not hasattr(module, "loop_options"):
        nodes = list(map(module.add_metadata, options))
        module.loop_options = module.add_metadata([nodes[0], *nodes])
        module.loop_options.operands = (module.loop_options, *nodes)  # LLVM wants it to name itself
    return module.loop_options


class _ErrorsWithLines(CPUCallConv):
    """Every way in which an error leaves a plugin's function."""

    def return_user_exc(self, builder: Any, *arguments: Any, **options: Any) -> None:
        note_place(self.context, builder)
        super().return_user_exc(builder, *arguments, **options)

    def return_dynamic_user_exc(self, builder: Any, *arguments: Any, **options: Any) -> None:
        note_place(self.context, builder)
        super().return_dynamic_user_exc(builder, *arguments, **options)

    def return_status_propagate(self, builder: Any, status: Any) -> None:
        note_place(self.context, builder)
        super().return_status_propagate(builder, status)

    def return_exc(self, builder: Any) -> None:
        note_place(self.context, builder)
        super().return_exc(builder)


class _ContextWithLines(CPUContext):
    call_conv = property(_ErrorsWithLines)


class _LowerAsWritten(Lower):
    """Keeps LLVM from inlining a `@kernel` and from unrolling loops, which would bloat the code."""

    def pre_lower(self) -> None:
        super().pre_lower()
        if self.flags.forceinline:  # numba leaves out the function that resumes a generator
            self.function.attributes.add("alwaysinline")
        elif "alwaysinline" not in self.function.attributes:
            self.function.attributes.add("noinline")

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        self.label = next(label for label, other in self.blocks.items() if other is block)

    def lower_inst(self, instruction: Any) -> None:
        super().lower_inst(instruction)
        if self.loops_back(instruction):
            is_long = hasattr(self.func_ir.func_id.func, "is_long")
            options = _loop_options(self.module, LONG_LOOP if is_long else SHORT_LOOP)
            self.builder.block.terminator.set_metadata("llvm.loop", options)

    def loops_back(self, instruction: Any) -> bool:
        targets = instruction.get_targets() if instruction.is_terminator else ()
        return bool(min(targets, default=inf) <= self.label)


class _LowerWithLines(_LowerAsWritten):
    def pre_lower(self) -> None:
        self.is_users = is_users(self.func_ir.func_id.func)
        if self.is_users:  # the context is this function's own copy
            self.context.__class__ = _ContextWithLines
            self.context.error_model.call_conv = self.context.call_conv
        super().pre_lower()

    def lower_inst(self, instruction: Any) -> None:
        self.builder.source = instruction.loc  # so that a bounds check can name its line
        if isinstance(instruction, ir.SetAttr):  # numba would convert the value without a word
            field = self.fndesc.calltypes[instruction].args[1]
            if field == types.int64 and self.typeof(instruction.value.name) == types.float64:
                raise refusal(
                    f"{instruction.attr} holds whole numbers: use int(), or a float field"
                )
            if self.is_users:
                self.guard_assignment(instruction)
        if self.loops_back(instruction) and self.may_not_end(instruction):
            poll_signals(self.context, self.builder)
        super().lower_inst(instruction)

    def may_not_end(self, jump: Any) -> bool:
        """Any loop of a plugin, and a `while` loop of a learner that works on a plugin's values."""
        if self.is_users:
            return True
        is_for = any(self.blocks[min(jump.get_targets())].find_exprs("iternext"))
        in_learner = self.fndesc.modname.startswith(("lcscore.learners", "lcscore.population"))
        # A generator's rounds are those of the loop that it serves.
        return bool(self.flags.boundscheck and in_learner and not (is_for or self.generator_info))

    def guard_assignment(self, assignment: Any) -> None:
        """The caller is the function's first argument, if that is a struct; else the owner."""
        owner_type, field_type = self.fndesc.calltypes[assignment].args
        if not hasattr(owner_type, "cls"):
            return
        owner, value = self.loadvar(assignment.target.name), assignment.value.name
        arguments = zip(self.fndesc.argtypes[:1], self.fnargs, strict=False)
        structs = (pair for pair in arguments if hasattr(pair[0], "cls"))
        caller_type, caller = next(structs, (owner_type, owner))
        if guard := owner_type.cls.guard_for(assignment.attr, caller_type.cls):
            context, kinds = self.context, (caller_type, owner_type, field_type)
            signature = guard._numba_type_.get_call_type(context.typing_context, kinds, {})
            value = context.cast(self.builder, self.loadvar(value), self.typeof(value), field_type)
            context.get_function(guard._numba_type_, signature)(
                self.builder, (caller, owner, value)
            )


@register_pass(mutates_CFG=True, analysis_only=False)
class _LoweringWithLines(NativeLowering):
    _name = "lowering_with_lines"
    lowering_class = _LowerWithLines


@cache
def pipeline_for(is_entry: bool) -> type[Compiler]:
    """`is_entry`: whether Python calls the function, and not only other kernels."""

    class Pipeline(Compiler):
        def define_pipelines(self) -> list[Any]:
            pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
            is_ours = not is_users(self.state.func_id.func)
            skipped = linking.NEEDLESS_PASSES if linking and is_ours else ()
            pipeline.passes = [
                (_LoweringWithLines if step is NativeLowering else step, description)
                for step, description in pipeline.passes
                if step.__name__ not in skipped
            ]
            pipeline.finalize()
            return [pipeline]

        def compile_extra(self, function: Any) -> Any:
            if linking:
                library = linking.Whole if is_entry else linking.Part
                self.state.library = library(self.state.targetctx.codegen(), function.__qualname__)
                self.state.library.enable_object_caching()
            try:
                return super().compile_extra(function)
            except Exception as error:
                if isinstance(error, PluginError) or not is_users(function):
                    raise
                raise mistake_in(function, error) from None

    return Pipeline
