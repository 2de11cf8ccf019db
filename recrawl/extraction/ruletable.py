"""An ordered table of named rules, of which the first that applies decides."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, ParamSpec, TypeVar

Facts = ParamSpec("Facts")
Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class Decision(Generic[Result]):
    result: Result
    rule: str  # the name of the rule that gave it


class RuleTable(Generic[Facts, Result]):
    """Rules are tried in the order in which they were declared."""

    def __init__(self, otherwise: Decision[Result]) -> None:
        self.rules: list[tuple[Callable[Facts, object], Decision[Result]]] = []
        self.otherwise = otherwise

    def rule(
        self, name: str, result: Result
    ) -> Callable[[Callable[Facts, object]], Callable[Facts, object]]:
        """Declare that `result` is the answer wherever the decorated test is true."""

        def declare(applies: Callable[Facts, object]) -> Callable[Facts, object]:
            self.rules.append((applies, Decision(result, name)))
            return applies

        return declare

    def decide(self, *facts: Facts.args, **named: Facts.kwargs) -> Decision[Result]:
        for applies, decision in self.rules:
            if applies(*facts, **named):
                return decision
        return self.otherwise
