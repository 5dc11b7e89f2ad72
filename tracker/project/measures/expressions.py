"""Arithmetic that a person has typed. Projects are passed around, so it can never run code.

The text is refused unless it is numbers, names, five operators and a few functions, and simpleeval
then works it out. Every number is a float, so no power can grow without limit.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from tracker.errors import InputError

MAX_LENGTH = 300
MAX_DEPTH = 60

Function = Callable[..., Any]

OPERATORS: dict[type, Function] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
FUNCTIONS: dict[str, np.ufunc] = {
    **{name: getattr(np, name) for name in ("sqrt", "abs", "sign", "exp", "log", "log10", "hypot")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "tan2")},
    "ln": np.log,
    "min": np.minimum,
    "max": np.maximum,
}
_AS_PRINTED = str.maketrans({"^": "**", "²": "**2", "³": "**3", "·": "*", "×": "*", "−": "-"})


@dataclass(frozen=True, eq=False)
class Expression:
    source: str
    tree: ast.expr
    names: tuple[str, ...]  # in the order of their first use, without functions and pi

    def value(
        self,
        names: Mapping[str, Any],
        operators: Mapping[type, Function] = OPERATORS,
        functions: Mapping[str, Function] = FUNCTIONS,
    ) -> Any:
        """What cannot be worked out, as after dividing by zero, is NaN or infinite."""
        from simpleeval import SimpleEval

        evaluator = SimpleEval(operators, functions, {**names, "pi": np.float64(math.pi)})
        evaluator.nodes[ast.Constant] = lambda node: np.float64(node.value)
        with np.errstate(all="ignore"):
            return evaluator.eval(self.source, self.tree)

    def with_values(self, texts: Mapping[str, str]) -> str:
        """As it is printed, with these texts in place of their names."""

        def filled(match: re.Match[str]) -> str:
            text = texts.get(match[0], match[0])
            is_base = match.string[match.end() :].startswith(" **")
            return f"({text})" if text.startswith("-") and (match.start() or is_base) else text

        text = re.sub(r"\b[^\W\d]\w*", filled, ast.unparse(self.tree))
        return re.sub(r"\^2(?![\d.])", "²", text.replace(" ** ", "^")).replace(" * ", "·")


@lru_cache(256)
def parse(text: str) -> Expression:
    if len(text) > MAX_LENGTH:
        raise InputError(f"A formula has at most {MAX_LENGTH} characters, not {len(text):,}.")
    source = text.strip().translate(_AS_PRINTED)
    try:
        if not source.isprintable() or set(source) & set("#'\"\\"):
            raise SyntaxError
        tree = ast.parse(source, mode="eval").body
        names = _names(tree, 0)
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        raise InputError(
            f"The formula {text!r} cannot be read. It may have numbers, names, + - * / ** and "
            f"brackets, as in 0.5*m*speed**2, and the functions {', '.join(FUNCTIONS)}."
        ) from None
    return Expression(source, tree, tuple(name for name in dict.fromkeys(names) if name != "pi"))


def _names(node: ast.AST, depth: int) -> list[str]:
    """Raises SyntaxError for anything but arithmetic."""
    if depth > MAX_DEPTH:
        raise InputError(f"A formula can be at most {MAX_DEPTH} operations deep.")
    match node:
        case ast.Name(name) if name not in FUNCTIONS:
            return [name]
        case ast.Constant(int() | float() as number) if math.isfinite(number):
            return []
        case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
            parts = [operand]
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            parts = [left, right]
        case ast.Call(ast.Name(name), parts, []) if (
            name in FUNCTIONS and len(parts) == FUNCTIONS[name].nin
        ):
            pass
        case _:
            raise SyntaxError
    return [name for part in parts for name in _names(part, depth + 1)]
