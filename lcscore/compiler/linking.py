"""An accelerator: optimises a kernel and all that it calls once, as a whole.

numba would optimise and assemble every function alone, and again inside each of its callers, which
takes about three times as long. If this module cannot be imported, that is what happens.
"""

from types import SimpleNamespace
from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary

# These serve features that our own kernels do without, and take a third of the time to compile.
NEEDLESS_PASSES = {
    "WithLifting",
    "InlineClosureLikes",
    "RewriteSemanticConstants",
    "DeadBranchPrune",
    "MakeFunctionToJitFunction",
    "InlineInlinables",
    "FindLiterallyCalls",
    "LiteralUnroll",
    "LiteralPropagationSubPipelinePass",
    "InlineOverloads",
    "NopythonRewrites",
    "NoPythonSupportedFeatureValidation",
    "DumpParforDiagnostics",
}


class Part(JITCodeLibrary):
    """A function that is only ever linked into a `Whole`, which then links in its callees too."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        return self._final_module

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda name, environment: None)


class Whole(JITCodeLibrary):
    """A function that Python calls."""

    def finalize(self) -> None:
        self._exported = {f.name for f in self._final_module.functions if not f.is_declaration}
        for library in self._linking_libraries:  # the list grows as we go
            if isinstance(library, Part):
                callees = dict.fromkeys(library._linking_libraries)
                self._linking_libraries += [c for c in callees if c not in self._linking_libraries]
        super().finalize()

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if not function.is_declaration and function.name not in self._exported:
                function.linkage = "internal"
        options = binding.create_pipeline_tuning_options(speed_level=3)
        options.loop_vectorization = True  # of those loops that pipeline.py does not exempt
        builder = binding.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)
