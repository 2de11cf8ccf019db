"""Policies by name."""

import difflib
import pkgutil
import runpy
from collections.abc import Callable, Iterable
from pathlib import Path

from recrawl.errors import UsageError
from recrawl.policy import baselines
from recrawl.policy.bayes import Bayes
from recrawl.policy.objectives import OBJECTIVES, Gain
from recrawl.policy.protocol import Policy

BASELINES: dict[str, Callable[[], Policy]] = {
    "uniform": baselines.Uniform,
    "proportional": baselines.Proportional,
    "cho": baselines.Cho,
    "nutch": baselines.Nutch,
    "stormcrawler": baselines.StormCrawler,
    "newsdiffs": baselines.NewsDiffs,
}
NAMES = ("bayes", *BASELINES)


def objective_named(name: str) -> Gain:
    if gain := OBJECTIVES.get(name.strip().lower()):
        return gain
    raise UsageError(f'"{name}" is not an objective. {_choices(name, OBJECTIVES)}')


def policy_of(policy: object, objective: str = "delay") -> Policy:
    """The policy of that name, or the object itself."""
    if isinstance(policy, str):
        return policy_named(policy, objective)
    if isinstance(policy, type):
        raise UsageError(f"give an object, {policy.__name__}(), and not its class")
    if not isinstance(policy, Policy):
        raise UsageError(
            f"expected a name, or an object with a method priority(self, pages, now), "
            f"not {policy!r}"
        )
    return policy


def policy_named(name: str, objective: str = "delay", also: Iterable[str] = ()) -> Policy:
    """A built-in policy, `file.py:Class` or `package.module:Class`. An error lists `also`."""
    gain, spelt = objective_named(objective), name.strip().lower()
    if spelt == "bayes":
        return Bayes(gain)
    if spelt in BASELINES:
        return BASELINES[spelt]()
    if ":" not in name:
        raise UsageError(
            f'"{name}" is not a policy. {_choices(name, [*NAMES, *also])}, '
            'or a class of your own as "my_policy.py:Class"'
        )
    return _imported(name.strip())


def _imported(path: str) -> Policy:
    file, _, name = path.rpartition(":")
    if file.endswith(".py") and not Path(file).is_file():
        raise UsageError(f"there is no file {file}: save the class {name} there")
    try:
        if not file.endswith(".py"):
            policy = pkgutil.resolve_name(path)()
        elif name in (defined := runpy.run_path(file)):
            policy = defined[name]()
        else:
            raise AttributeError(f"{file} defines no {name}")
    except ImportError as error:
        raise UsageError(
            f'cannot import the policy "{path}": {error}. '
            'Install what is missing, or name a file, like "my_policy.py:Class"'
        ) from error
    except Exception as error:  # the user's module can fail in any way
        raise UsageError(
            f'cannot create the policy "{path}": {type(error).__name__}: {error}'
        ) from error
    if not isinstance(policy, Policy):
        raise UsageError(f'"{path}" is not a policy: it needs a method priority(self, pages, now)')
    return policy


def _choices(name: str, names: Iterable[str]) -> str:
    names = list(names)
    close = difflib.get_close_matches(name.lower(), names, 1)
    return (f'Did you mean "{close[0]}"? ' if close else "") + f"Choose from {', '.join(names)}"
