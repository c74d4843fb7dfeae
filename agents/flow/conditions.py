"""Conditions on edges: functions of the state, or expressions that can only read it."""

import ast
from collections.abc import Callable
from typing import Any, cast

import simpleeval  # pyright: ignore[reportMissingTypeStubs]

from ...config.errors import ConfigError, describe
from .errors import FlowError
from .state import State

Condition = Callable[[State], Any]

_CONSTANTS = {"true": True, "false": False, "null": None}
_ALLOWED = (
    *(ast.Expression, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.Name, ast.Constant),
    *(ast.Attribute, ast.Subscript, ast.List, ast.Tuple, ast.Load, ast.boolop, ast.unaryop, ast.cmpop),
    *(ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod),
)


class _KeysForAttributes(ast.NodeTransformer):
    """`order.total` reads a key, and never an attribute of a Python object."""

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return ast.Subscript(self.visit(node.value), ast.Constant(node.attr), ast.Load())


def _equals(left: Any, right: Any) -> bool:
    if {type(left), type(right)} in ({str, int}, {str, float}):
        raise TypeError("text is compared with a number")
    return left == right


def _is_in(item: Any, items: Any) -> bool:
    if isinstance(items, list | tuple):
        return any(_equals(item, other) for other in cast(list[Any], items))
    return item in items


_STRICT_OPERATORS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: _equals,
    ast.NotEq: lambda left, right: not _equals(left, right),
    ast.In: _is_in,
    ast.NotIn: lambda item, items: not _is_in(item, items),
}


class Expression:
    def __init__(self, text: str) -> None:
        self.__name__ = text = text.strip()
        try:
            tree = ast.parse(text, mode="eval")
        except (SyntaxError, ValueError, RecursionError):
            raise ConfigError(
                f'the condition "{text}" is not an expression. Write it like: amount < 5 and plan == "pro"'
            ) from None
        if not all(isinstance(node, _ALLOWED) for node in ast.walk(tree)):
            raise ConfigError(
                f'the condition "{text}" may only compare and do arithmetic, with no calls. '
                'For more, name a function: "handlers::is_large".'
            )
        self.names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - {"state", *_CONSTANTS}
        self._tree = _KeysForAttributes().visit(tree.body)

    async def __call__(self, state: State) -> bool:
        return self.holds(state)

    def holds(self, state: State, is_strict: bool = False) -> bool:
        """Raises FlowError if it cannot be worked out. If `is_strict`, that includes `"5" != 5`."""
        library = cast(Any, simpleeval)
        evaluator = library.EvalWithCompoundTypes(names={"state": state} | state | _CONSTANTS)
        if is_strict:
            evaluator.operators = evaluator.operators | _STRICT_OPERATORS
        try:
            return bool(evaluator.eval(self.__name__, self._tree))
        except library.NameNotDefined as error:
            raise FlowError(
                f'the condition "{self.__name__}" reads "{error.name}", which is not in the state. '
                f"Set it first, or test for it: '{error.name}' in state and …"
            ) from None
        except Exception as error:
            raise FlowError(f'the condition "{self.__name__}" failed: {describe(error)}') from None
