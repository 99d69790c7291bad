"""Put each interpreted kernel through the front end of Triton's compiler, which needs no GPU.

The interpreter runs any Python, such as `break` or an `if` on a block, and no GPU would.
"""

import ast
import inspect
import os
import re
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import triton.language as tl
from triton import knobs
from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, code_generator, make_backend
from triton.compiler.errors import CompilationError, CompileTimeAssertionFailure
from triton.runtime.interpreter import InterpretedFunction
from triton.runtime.jit import JITFunction, create_function_from_signature

from mirror.kernels.contestant.errors import mark_refused

_NVIDIA = (GPUTarget("cuda", 90, 32), GPUTarget("cuda", 100, 32))
_AMD = (GPUTarget("hip", "gfx942", 64), GPUTarget("hip", "gfx950", 64))
_REFUSALS = (CompilationError, AssertionError, KeyError, RuntimeError, TypeError, ValueError)
_TF32_PRODUCT = re.compile(r"tt\.dot .*inputPrecision = tf32\b.*: tensor<[\dx]+xf32> \*")
# Beside the interpreter, an aggregate loses its methods, and there is no target to ask about.
_NEEDS_GPU = re.compile(r"(?<=[._@])aggregate\b|\btarget_info\b")
# The interpreter patches these while a kernel runs, and leaves some of them patched.
_LANGUAGE = (tl, tl.core, tl.math, tl.tensor, tl.dtype, tl.core.tensor_descriptor_base)


class _Compiled(InterpretedFunction, JITFunction):  # type: ignore[misc]
    """What the compiler takes for a `JITFunction`, and an interpreted function can turn into."""


class CompilerCheck:
    """For the rest of this process. Make it before any kernel is interpreted."""

    def __init__(self, on_tf32: Callable[[], None]) -> None:
        """`on_tf32` is told of a product that a GPU would compute in TF32."""
        self._on_tf32 = on_tf32
        self._originals = [(owner, dict(vars(owner))) for owner in _LANGUAGE]
        #: For each interpreted function, the one that a GPU would have had.
        self._twins: dict[Any, Any] = {}
        self._binders: dict[Any, Any] = {}
        self._accepted: set[tuple[Any, str]] = set()
        modules = [module for name, module in sys.modules.items() if name.startswith("triton.")]
        for value in [value for module in modules for value in vars(module).values()]:
            if type(value) is InterpretedFunction and value not in self._twins:
                self._add(value)
        self._methods = {
            kernel.__name__: kernel for kernel in self._twins if kernel.__name__ in vars(tl.tensor)
        }
        self._watch()

    def _watch(self) -> None:
        create, run = InterpretedFunction.__init__, InterpretedFunction.run
        lock = threading.RLock()  # Both the check and the interpreter patch Triton's language.

        def create_with_twin(kernel: Any, /, *arguments: Any, **keywords: Any) -> None:
            create(kernel, *arguments, **keywords)
            self._add(kernel)

        def check_and_run(
            kernel: Any, /, *values: Any, grid: Any, warmup: bool, **named: Any
        ) -> Any:
            with lock:
                if kernel in self._twins:
                    self._check(kernel, values, named)
                return run(kernel, *values, grid=grid, warmup=warmup, **named)

        InterpretedFunction.__init__, InterpretedFunction.run = create_with_twin, check_and_run

    def _add(self, kernel: Any) -> None:
        with suppress(ValueError):  # Its source is in no file.
            self._twins[kernel] = JITFunction(kernel.fn, **kernel.kwargs)

    def _check(self, kernel: Any, values: tuple[Any, ...], named: dict[str, Any]) -> None:
        """Raises what a launch on a GPU would, unless some GPU takes the kernel."""
        if (key := (kernel, self._specialization(kernel, values, named))) in self._accepted:
            return
        refusals: list[Exception] = []
        with self._as_on_gpu():
            for target in (*_NVIDIA, *_AMD):
                try:
                    code = _front_end(kernel, target, values, named)
                except CompileTimeAssertionFailure:
                    return  # An autotuner would try another config. The interpreter raises it too.
                except _REFUSALS as error:
                    refusals.append(error)
                    continue
                if _TF32_PRODUCT.search(code):
                    self._on_tf32()
                break
        if len(refusals) == len(_NVIDIA + _AMD):
            if found := _NEEDS_GPU.search("".join(inspect.findsource(kernel.fn)[0])):
                raise RuntimeError(f"Triton compiles `{found[0]}` in full only on a GPU")
            raise mark_refused(refusals[0], self._place_of(refusals[0]))
        is_for_amd = os.environ.get("MIRROR_BOARD", "").startswith("amd")
        if target in _AMD and isinstance(refusals[0], CompilationError) and not is_for_amd:
            cause = str(refusals[0]).strip().splitlines()[-1]
            raise RuntimeError(f"Triton compiles it only for AMD's GPUs: {cause}")
        self._accepted.add(key)

    def _specialization(self, kernel: Any, values: tuple[Any, ...], named: dict[str, Any]) -> str:
        """Equal for launches that the front end takes alike."""
        if kernel not in self._binders:
            self._binders[kernel] = _binder(self._twins[kernel], make_backend(_NVIDIA[0]))
        try:
            _, arguments, options = self._binders[kernel](*values, **named)
        except TypeError:  # It may only be an interpreted function, given as an argument.
            return repr((values, named))
        # The front end only passes an argument's alignment on, so that makes no difference.
        return repr(([one if "constexpr" in one[0] else one[0] for one in arguments], options))

    @contextmanager
    def _as_on_gpu(self) -> Iterator[None]:
        """The compiler finds a kernel's helpers by their names, so each must change in place."""
        with ExitStack() as stack:
            for owner, originals in self._originals:
                for name, value in originals.items():
                    if vars(owner).get(name) is not value:
                        setattr(owner, name, value)
            for name, kernel in self._methods.items():
                stack.callback(setattr, tl.tensor, name, vars(tl.tensor)[name])
                setattr(tl.tensor, name, kernel)
            for kernel, twin in list(self._twins.items()):
                stack.callback(_become, kernel, InterpretedFunction, vars(kernel))
                _become(kernel, _Compiled, vars(twin))
            stack.enter_context(knobs.runtime.scope())
            knobs.runtime.interpret = False
            stack.enter_context(warnings.catch_warnings(action="ignore"))
            yield

    def _place_of(self, error: BaseException | None) -> list[tuple[str, int]]:
        """The file and line in each function that the compiler was in, the outermost first."""
        functions = {twin.src: twin.fn for twin in self._twins.values()}
        places = []
        while error:
            source, node = getattr(error, "src", ""), getattr(error, "node", None)
            if source in functions and isinstance(node, ast.stmt | ast.expr):
                lines, first = inspect.getsourcelines(function := functions[source])
                before = first - 1 + len(lines) - len(source.splitlines())  # With its decorators.
                places.append((function.__code__.co_filename, before + node.lineno))
            error = error.__cause__ or error.__context__
        return places


def _become(kernel: Any, kind: type, attributes: dict[str, Any]) -> None:
    kernel.__class__, kernel.__dict__ = kind, attributes


def _binder(kernel: Any, backend: Any) -> Any:
    return create_function_from_signature(kernel.signature, kernel.params, backend)


def _front_end(kernel: Any, target: Any, values: tuple[Any, ...], named: dict[str, Any]) -> str:
    """Triton's IR for this launch, by the steps of `JITFunction.run` and `triton.compile`."""
    backend = make_backend(target)
    bound = _binder(kernel, backend)(*values, **named)
    options, *launch = kernel._pack_args(backend, dict(named), *bound)
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    functions, modules = backend.get_codegen_implementation(options), backend.get_module_map()
    source = ASTSource(kernel, *launch)
    return str(code_generator.ast_to_ttir(kernel, source, context, options, functions, modules))
