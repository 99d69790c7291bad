"""Read from a submission's source whether the statement that failed is a check of the machine."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import TypeGuard

# What tells one machine from another.
_ASKS_ABOUT_GPU = re.compile(
    r"is_(cuda|cpu|hip|available|built|\w+_supported)|device|get_device\w*|device_count|cuda|hip"
    r"|cudnn|driver|which|get_current_target|CUDA_HOME|ROCM_HOME|__version__"
)
# What may fail for want of a library or a compiler.
_LOADS = re.compile(r"load|load_inline|load_library|import_module|CDLL|_compile_kernel|subprocess")
# These say where to put a tensor, and ask nothing.
_MOVES = ("to", "cuda", "cpu")


class Guards:
    def __init__(self, source: bytes) -> None:
        self._nodes = list(ast.walk(ast.parse(source)))
        self._parents = {
            child: node for node in self._nodes for child in ast.iter_child_nodes(node)
        }

    def raises(self, line: int) -> bool:
        """Whether the line raises an error in the submission's own words."""
        return any(isinstance(node, ast.Raise | ast.Assert) for node in self._statements(line))

    def checks_gpu(self, line: int) -> bool:
        """Whether a question about the GPU decides if the line raises."""
        return bool(self._conditions(line) & self._answers_about_gpu())

    def names_by_gpu(self) -> set[str]:
        """The names that are set in a branch which a question about the GPU decides."""
        answers = self._answers_about_gpu()
        branches = (node for node in self._nodes if isinstance(node, ast.If))
        return {
            name
            for branch in branches
            if _words([branch.test]) & answers
            for node in ast.walk(branch)
            for name in _binds(node)
        }

    def checks_optional(self, line: int) -> bool:
        """Whether it raises by the outcome of an import or a build whose failure was caught."""
        return bool(self._conditions(line) & self.optional_names())

    def optional_names(self) -> set[str]:
        """The names that are missing, None or False after such a failure."""
        names: set[str] = set()
        loaders = self._derived({word for word in self._all_words() if _LOADS.fullmatch(word)})
        for attempt in self._nodes:
            if isinstance(attempt, ast.Try) and attempt.handlers:
                tried = [node for statement in attempt.body for node in ast.walk(statement)]
                imports = any(isinstance(node, ast.alias) for node in tried)
                if imports or loaders & _words(attempt.body):
                    names.update(name for node in ast.walk(attempt) for name in _binds(node))
        return self._derived(names)

    def names_on(self, line: int) -> set[str]:
        return _words(self._statements(line))

    def _answers_about_gpu(self) -> set[str]:
        return self._derived(
            {word for word in self._all_words() if _ASKS_ABOUT_GPU.fullmatch(word)}
        )

    def _all_words(self) -> set[str]:
        return _words(self._nodes[:1])

    def _statements(self, line: int) -> list[ast.stmt]:
        """Those on the line that hold no other."""
        return [
            node
            for node in self._nodes
            if isinstance(node, ast.stmt)
            and not hasattr(node, "body")
            and node.lineno <= line <= (node.end_lineno or node.lineno)
        ]

    def _conditions(self, line: int) -> set[str]:
        """The words of an assertion, or of the `if` statements that lead to a `raise`."""
        tests: list[ast.AST] = []
        for statement in self._statements(line):
            if isinstance(statement, ast.Assert) and not isinstance(statement.test, ast.Constant):
                tests.append(statement.test)
            elif isinstance(statement, ast.Raise | ast.Assert):
                parent = self._parents[statement]
                if isinstance(parent, ast.If):
                    tests += self._chain(parent)
                else:
                    # A bare `raise` is reached when each `if …: return` before it was passed by.
                    siblings = ast.iter_child_nodes(parent)
                    tests += [node.test for node in siblings if _returns_early(node, line)]
        return _words(tests)

    def _chain(self, branch: ast.If) -> Iterator[ast.expr]:
        """Its test, and those of the branches before it if it is an `elif`."""
        yield branch.test
        parent = self._parents[branch]
        if isinstance(parent, ast.If) and parent.orelse == [branch]:
            yield from self._chain(parent)

    def _derived(self, words: set[str]) -> set[str]:
        """These, and every variable or function whose value comes from one. Scopes are ignored."""
        sources: list[tuple[set[str], set[str]]] = []
        for node in self._nodes:
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                targets = {name for part in ast.walk(node) for name in _binds(part)}
                sources.append((targets, _words([node.value])))
            elif isinstance(node, ast.FunctionDef):
                returns = [part for part in ast.walk(node) if isinstance(part, ast.Return)]
                sources.append(({node.name}, _words(returns)))
        found = set(words)
        while new := {name for names, used in sources if used & found for name in names} - found:
            found |= new
        return found


def _returns_early(node: ast.AST, line: int) -> TypeGuard[ast.If]:
    return isinstance(node, ast.If) and node.lineno < line and isinstance(node.body[-1], ast.Return)


def _binds(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(name, ast.Store()) | ast.Attribute(_, name, ast.Store()):
            return [name]
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.alias(name, alias):
            return [alias or name.partition(".")[0]]
    return []


def _words(nodes: Sequence[ast.AST]) -> set[str]:
    """The variables and attributes that the code reads, leaving out where tensors are put."""
    words, pending = set(), list(nodes)
    while pending:
        match node := pending.pop():
            case ast.keyword("device"):
                continue
            case ast.Call(ast.Attribute(tensor, method)) if method in _MOVES:
                pending.append(tensor)
                continue
            case ast.Name(word) | ast.Attribute(_, word):
                words.add(word)
            case ast.Constant(str(text)) if text.startswith("torch.cuda."):
                words.add("cuda")
        pending += ast.iter_child_nodes(node)
    return words
