"""An ordered table of named rules, of which the first that applies decides."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar, TypeVarTuple

Facts = TypeVarTuple("Facts")
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Decision(Generic[T]):
    result: T
    rule: str  # the name of the rule that gave it


class RuleTable(Generic[*Facts, T]):
    """Rules are tried in the order in which they were declared."""

    def __init__(self, otherwise: Decision[T]) -> None:
        self.rules: list[tuple[Callable[[*Facts], object], Decision[T]]] = []
        self.otherwise = otherwise

    def rule(
        self, name: str, result: T
    ) -> Callable[[Callable[[*Facts], object]], Callable[[*Facts], object]]:
        """Declare that `result` is the answer wherever the decorated test is true."""

        def declare(applies: Callable[[*Facts], object]) -> Callable[[*Facts], object]:
            self.rules.append((applies, Decision(result, name)))
            return applies

        return declare

    def decide(self, *facts: *Facts) -> Decision[T]:
        for applies, decision in self.rules:
            if applies(*facts):
                return decision
        return self.otherwise
