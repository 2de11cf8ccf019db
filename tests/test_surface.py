"""The public surface, held to the promises in surface.txt.

To record what is new: `python tests/test_surface.py`, and read the diff.
"""

import dataclasses
import inspect
import re
import tempfile
from enum import Enum, EnumType
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer

import recrawl
from recrawl.cli.main import app
from recrawl.config.settings import Rule, RunOptions, Site, SiteOptions
from recrawl.config.watch import Delivery, Watch
from recrawl.store.folder import open_folder
from recrawl.store.views import public_macros, public_views
from recrawl.web.app import ROUTES

SNAPSHOT = Path(__file__).with_name("surface.txt")
DOCS = Path(__file__).parents[1] / "docs"
MODULES = ("recrawl", "recrawl.results", "recrawl.sim")
MADE_BY_USERS = {"Crawler", "Rules", "Setup"}
INTERNAL_PARAMETERS = {"recrawl.compare": {"host"}}
# These classes also serve recrawl itself, so only some of their attributes are promised.
PROMISED_OF = {
    "Schedule": "data",
    "Finding": "changed reason edit details",
    "Link": "url text nofollow published_at modified_at",
    "Trace": "urls appears_at changes end caveat",
    "Pages": "url weight born_at last_visit_at waited_s revisits changes last_change_at "
    "rate_per_day expected_changes change_chance interval_s",
}
TABLES = [
    ("", RunOptions),
    ("", SiteOptions),
    ("site.", Site),
    ("rule.", Rule),
    ("watch.", Watch),
    ("deliver.", Delivery),
]


def spelt(annotation):
    """Without the modules that types live in, which may change, or NumPy's own spelling."""
    text = re.sub(r"\b(?:\w+\.)+(?=\w)|'(?=[A-Za-z].*')|(?<=\w)'", "", annotation)
    array = r"(?:ndarray\[(?:tuple\[[^]]*\]|Any), dtype|NDArray)\[(\w+?)_?\]\]?"
    return re.sub(array, r"array[\1]", text)


def type_name(annotation):
    return spelt(inspect.formatannotation(annotation))


def parameter_text(parameter):
    stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
    default = parameter.default
    shown = "Rules()" if default == recrawl.Rules() else repr(default)
    optional = "" if default is parameter.empty else f" = {shown}"
    return f"{stars}{parameter.name}: {type_name(parameter.annotation)}{optional}"


def callable_lines(path, function):
    """Each keyword has a line of its own, so that a further one is an addition."""
    signature = inspect.signature(function)
    hidden = {"self", *INTERNAL_PARAMETERS.get(path, ())}
    parameters = [each for each in signature.parameters.values() if each.name not in hidden]
    keywords = [each for each in parameters if each.kind is each.KEYWORD_ONLY]
    others = ", ".join(parameter_text(each) for each in parameters if each not in keywords)
    returns = "" if inspect.isclass(function) else f" -> {type_name(signature.return_annotation)}"
    yield f"{path}({others}){returns}"
    yield from (f"{path}(*, {parameter_text(each)})" for each in keywords)


def field_types(cls):
    if dataclasses.is_dataclass(cls):
        return {field.name: field.type for field in dataclasses.fields(cls)}
    return {name: field.annotation for name, field in getattr(cls, "model_fields", {}).items()}


def members(cls):
    if issubclass(cls, Enum):
        return list(cls.__members__)
    if cls.__name__ in PROMISED_OF:
        return PROMISED_OF[cls.__name__].split()
    return [name for name in dict.fromkeys([*field_types(cls), *vars(cls)]) if name[0] != "_"]


def class_lines(path, cls):
    is_error = issubclass(cls, Exception)
    bases = f"({', '.join(base.__name__ for base in cls.__bases__)})" if is_error else ""
    yield f"class {path}{bases}"
    if cls.__name__ in MADE_BY_USERS:
        yield from callable_lines(path, cls)
    for name in members(cls):
        if name in field_types(cls):
            yield f"{path}.{name}: {type_name(field_types(cls)[name])}"
        elif isinstance(member := getattr(cls, name), Enum):
            yield f"{path}.{name} = {member.value!r}"
        elif isinstance(member, property | cached_property):
            getter = member.fget if isinstance(member, property) else member.func
            yield f"{path}.{name}: {type_name(inspect.signature(getter).return_annotation)}"
        else:
            yield from callable_lines(f"{path}.{name}", member)


def public_objects():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            yield f"{module.__name__}.{name}", getattr(module, name)


def python_lines():
    for path, value in public_objects():
        if inspect.isclass(value):
            yield from class_lines(path, value)
        elif callable(value):
            yield from callable_lines(path, value)
        else:
            yield f"{path}: {type(value).__name__}"


def command_lines():
    main = typer.main.get_command(app)
    for path, command in {"recrawl": main, **main.commands}.items():
        path, arguments = path if command is main else f"recrawl {path}", 0
        yield path
        for each in command.params:
            is_argument = each.param_type_name == "argument"
            arguments += is_argument
            traits = {
                "required": each.required,
                "several": each.multiple or each.nargs == -1,
                "takes a value": not is_argument and not each.is_flag,
                f"default {each.default}": not each.required and each.default is not None,
            }
            about = ", ".join(trait for trait, holds in traits.items() if holds) or "optional"
            for name in [f"argument {arguments}"] if is_argument else each.opts:
                yield f"{path} {name}: {about}"
            for choice in choices(inspect.get_annotations(command.callback).get(each.name)):
                yield f"{path} {each.opts[0]} {choice}"


def choices(annotation):
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    if isinstance(annotation, EnumType):
        return [member.value for member in annotation]
    return [choice for part in get_args(annotation) for choice in choices(part)]


def key_lines():
    """Durations are in seconds, and sizes in bytes."""
    for prefix, table in TABLES:
        for name, field in table.model_fields.items():
            key, default = prefix + (field.alias or name), field.default
            unset = "required" if field.is_required() else "optional"
            has_default = not field.is_required() and default not in (None, (), {}, "")
            yield f"{key}: {f'default {default}' if has_default else unset}"
            yield from (f'{key} = "{choice}"' for choice in choices(field.annotation))


def route_lines():
    """The API, and the addresses that last."""
    lasting = re.compile(r"/(api/.*|feed\.atom|search|changes/\{seq\}|pages/.*\})?")
    for route in ROUTES:
        if lasting.fullmatch(route.path):
            yield f"{'POST' if 'POST' in route.methods else 'GET'} {route.path}"


def column_lines():
    with tempfile.TemporaryDirectory() as data:
        with open_folder(Path(data)) as folder:
            folder.flush()
        for view in (*public_views(), *public_macros()):
            call = re.sub(r"(?<=[( ])\w+(?=[,)])", "NULL", view.name)
            for column, kind, *_ in recrawl.query(data, f"DESCRIBE FROM {call}").rows:
                yield f"{view.name}.{column}: {kind}"


@cache
def surface():
    parts = {
        "python": python_lines,
        "command": command_lines,
        "schedule": key_lines,
        "route": route_lines,
        "sql": column_lines,
    }
    return [f"{part:8} {line}" for part, lines in parts.items() for line in lines()]


def promised():
    return SNAPSHOT.read_text(encoding="utf-8").splitlines()


def test_no_promise_is_broken():
    broken = [line for line in promised() if line not in surface()]
    assert not broken, "\n".join(["Users rely on these, which are gone or have changed:", *broken])


def test_all_that_is_public_is_recorded():
    new = sorted(set(surface()) - set(promised()))
    advice = "These are new. To promise them for good, run `python tests/test_surface.py`:"
    assert not new, "\n".join([advice, *new])


def test_every_route_of_the_api_is_in_the_guide():
    guide = (DOCS / "web.md").read_text("utf-8")
    assert [line for line in route_lines() if "/api/" in line and f"`{line}`" not in guide] == []


def test_every_python_name_and_attribute_is_in_the_guides():
    guides = "".join((DOCS / f"{page}.md").read_text("utf-8") for page in ("python", "simulation"))
    names = set()
    for path, value in public_objects():
        names |= {path.rpartition(".")[2], *(members(value) if inspect.isclass(value) else ())}
    assert [name for name in names if not re.search(rf"(`|def ){name}\b", guides)] == []


if __name__ == "__main__":
    SNAPSHOT.write_text("".join(f"{line}\n" for line in surface()), encoding="utf-8")
