"""The edits that a browser can make to a schedule, on a copy of its text.

A message about one value begins with its key and a colon, as the loader's do.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from recrawl import textfiles, urls
from recrawl.config.editing import permitted
from recrawl.config.editing.source import TablePath, TomlSource, Value
from recrawl.config.load import ENCODING, parse_toml, schedule_of
from recrawl.config.muting import mutes
from recrawl.config.patterns import exactly, first_match
from recrawl.config.settings import Schedule, Site
from recrawl.config.watch import Watch
from recrawl.errors import UsageError

Values = Mapping[str, Value | None]  # by key; None leaves it to its default
IgnoreKey = Literal["ignore", "ignore_details"]


class Draft:
    """A schedule's text, and edits to it. Rules and deliveries are numbered from 1.

    When the interface `is_shared`, whatever gains an address is marked `public_only`.
    """

    def __init__(self, text: str, path: Path, *, is_shared: bool = False) -> None:
        self._source = TomlSource(text)
        self._path = path
        self._is_shared = is_shared
        self._parsed: tuple[str, dict[str, Any]] = ("", {})

    @property
    def text(self) -> str:
        return self._source.text

    @property
    def table(self) -> dict[str, Any]:
        """The text as plain values."""
        if (text := self.text) != self._parsed[0]:
            plain = textfiles.decode(text.encode(), ENCODING)
            self._parsed = text, parse_toml(plain, self._path)
        return self._parsed[1]

    def schedule(self) -> Schedule:
        """What the loader makes of the text. Raises UsageError if it would not load."""
        try:
            return schedule_of(self.table, self._path)
        except UsageError as error:
            raise UsageError(str(error).replace(f"{self._path}: ", "")) from None

    def change_top(self, values: Values) -> None:
        self._set((), values)

    def add_site(self, values: Values) -> str:
        """Add a site, and return its name. One that is given none gets a name that is free."""
        sites = self.schedule().sites if "site" in self.table else ()
        seeds = _seeds(values.get("url"))
        for site, seed in ((site, seed) for site in sites for seed in seeds if seed in site.seeds):
            raise UsageError(f"url: {seed} is watched already, as {site.name}")
        taken, host = {site.name for site in sites}, urls.site_of(seeds[0])
        if values.get("name") in taken:
            raise UsageError(f"name: another site is called {values['name']}")
        names = (f"{host} ({number})" if number > 1 else host for number in count(1))
        name = str(values.get("name") or next(each for each in names if each not in taken))
        ordered = {"url": None, "name": None, **values}
        self._add(
            (), "site", ordered | {"url": _few(seeds), "name": None if name == host else name}
        )
        return name

    def add_written(self, text: str) -> None:
        """Add a `[[site]]` table as it is written, with its comments and any `[[watch]]`."""
        added = TomlSource(text)
        for name, tables in parse_toml(text, self._path).items():
            if name not in ("site", "watch"):
                raise UsageError(f"{name}: this can be set only in the schedule file")
            for index, values in enumerate(tables):
                permitted.check(name, values, self._is_shared)
                if self._is_shared and name == "site":
                    added.set((name, index), "public_only", True)
        self._source.extend(added.text)

    def change_site(self, name: str, values: Values) -> str:
        """Change some keys of a site, and return its name. Whatever names it follows a new name."""
        path, site = self._site(name)
        values, seeds = dict(values), list(site.seeds)
        if "url" in values:
            seeds = _seeds(values["url"])
            # An address that stays keeps its spelling, and so its comment.
            written = {
                urls.parse_routed_seed(each): each for each in _listed(self._at(path)["url"])
            }
            values["url"] = _few([written.get(seed, seed) for seed in seeds])
        host = urls.site_of(seeds[0])
        if "name" not in values and not site.label and host != name:
            values["name"] = name  # under which its history is known
        new_name = str(values.get("name", name) or host)
        if new_name != name and any(each.name == new_name for each in self.schedule().sites):
            raise UsageError(f"name: another site is called {new_name}")
        if new_seeds := [seed for seed in seeds if seed not in site.seeds]:
            permitted.check_new_seeds(site, new_seeds)
        self._set(path, values)
        if new_seeds and self._is_shared:
            self._source.set(path, "public_only", True)
        if new_name != name:
            self._rename("watch", "sites", name, new_name)
            self._rename("deliver", "sites", name, new_name)
        return new_name

    def remove_site(self, name: str) -> None:
        """Remove a site, and the watch rules that are for it alone."""
        path, _ = self._site(name)
        if len(self.table["site"]) == 1:
            raise UsageError("a schedule needs a site: pause this one, or first add another")
        self._source.remove(path)
        self._rename("deliver", "sites", name, None)
        self._rename("watch", "sites", name, None)

    def remove_rule(self, site_name: str, number: int) -> None:
        """Remove one of a site's own rules, unless it holds a key that a browser may not set."""
        path, _ = self._site(site_name)
        if not 1 <= number <= len(rules := self._at(path).get("rule", ())):
            raise UsageError(f"{site_name} has no rule {number}")
        permitted.check("rule", dict.fromkeys(rules[number - 1]), is_shared=False)
        self._source.remove((*path, "rule", number - 1))

    def mute(self, site_name: str, url: str, muted: bool, former: Sequence[str] = ()) -> None:
        """Mute or unmute one page, leaving a rule for it only if it then needs one.

        `former` are the addresses that it has had.
        """
        path, _ = self._site(site_name)
        for rule in reversed(self._rules_for(path, url, *former)):
            if self._at(rule).keys() == {"match", "mute"}:
                self._source.remove(rule)
            else:
                self._source.set(rule, "mute", None)
        if mutes(self._site(site_name)[1], url, former) != muted:
            self._set_for_page(path, url, {"mute": muted})

    def ignore(self, site_name: str, key: IgnoreKey, value: str, url: str | None = None) -> None:
        """Add to what a site ignores, or to what its page at `url` does.

        A list replaces the one that it overrides, so each that is written holds that one too.
        """
        path, site = self._site(site_name)

        def plus(values: Sequence[str]) -> Values:
            return {key: _few(list(dict.fromkeys((*values, value))))}

        if url:
            return self._set_for_page(path, url, plus(getattr(site.options_for(url), key)))
        self._set(path, plus(getattr(site, key)))
        inherited = len(self.table.get("rule", ()))
        overriding = [
            (i, rule) for i, rule in enumerate(site.rules) if key in rule.model_fields_set
        ]
        own_matches = {rule.match for index, rule in overriding if index >= inherited}
        for index, rule in reversed(overriding):
            values = plus(getattr(rule, key))
            if index >= inherited:
                self._set((*path, "rule", index - inherited), values)
            elif rule.match not in own_matches:  # other sites must keep the top's rule as it is
                self._add(path, "rule", {"match": _few(list(rule.match)), **values}, first=True)
        return None

    def save_watch(self, number: int | None, values: Values) -> None:
        """Change a watch rule, or without a number add one. Deliveries follow a new name."""
        if number is None:
            return self._add((), "watch", values)
        path, before = self._numbered("watch", number), self._watch_names()
        self._set(path, values)
        with suppress(ValidationError):  # which the loader words better
            if (old := before[number - 1]) not in (after := self._watch_names()):
                self._rename("deliver", "watch", old, after[number - 1])
        return None

    def remove_watch(self, number: int) -> None:
        path, names = self._numbered("watch", number), self._watch_names()
        self._source.remove(path)
        if names.count(names[number - 1]) == 1:
            self._rename("deliver", "watch", names[number - 1], None)

    def save_delivery(self, number: int | None, values: Values) -> None:
        """Change a delivery, or without a number add one."""
        if number is None:
            return self._add((), "deliver", values)
        path = self._numbered("deliver", number)
        if "file" in self._at(path) and values.keys() & {"to", "format"}:
            raise UsageError("what is written to a file can be changed only in the schedule file")
        self._set(path, values)
        if "to" in values and self._is_shared:
            self._source.set(path, "public_only", True)
        return None

    def remove_delivery(self, number: int) -> None:
        self._source.remove(self._numbered("deliver", number))

    def _set(self, path: TablePath, values: Values) -> None:
        permitted.check(str(path[-2]) if path else "", values, self._is_shared)
        for key, value in values.items():
            self._source.set(path, key, value)

    def _add(self, parent: TablePath, name: str, values: Values, *, first: bool = False) -> None:
        permitted.check(name, values, self._is_shared)
        given = {key: value for key, value in values.items() if value is not None}
        if self._is_shared and name in ("site", "deliver"):
            given["public_only"] = True
        self._source.add(parent, name, given, first=first)

    def _at(self, path: TablePath) -> Any:
        found: Any = self.table
        for step in path:
            found = found[step]
        return found

    def _site(self, name: str) -> tuple[TablePath, Site]:
        for index, site in enumerate(self.schedule().sites):
            if site.name == name:
                return ("site", index), site
        raise UsageError(f"the schedule has no site called {name}")

    def _numbered(self, name: str, number: int) -> TablePath:
        if not 1 <= number <= len(self.table.get(name, ())):
            raise UsageError(f"the schedule has no {name} {number}")
        return name, number - 1

    def _rules_for(self, site: TablePath, *addresses: str) -> list[TablePath]:
        """The site's own rules that are for one of these addresses alone."""
        rules, alone = enumerate(self._at(site).get("rule", ())), [[exactly(x)] for x in addresses]
        return [(*site, "rule", i) for i, r in rules if _listed(r["match"]) in alone]

    def _set_for_page(self, site: TablePath, url: str, values: Values) -> None:
        """Set keys in a rule for one address, which no later rule of the site overrides."""
        if own := self._rules_for(site, url):
            later = self._at(site)["rule"][int(own[-1][-1]) + 1 :]
            rivals = (rule for rule in later if rule.keys() & values.keys())
            if not any(first_match(_listed(rule["match"]), url) for rule in rivals):
                return self._set(own[-1], values)
        return self._add(site, "rule", {"match": exactly(url), **values})

    def _rename(self, table: str, key: str, old: str, new: str | None) -> None:
        """Put `new` for `old` in a list of names. Empty, the list would stand for all of them."""
        for index, values in reversed(list(enumerate(self.table.get(table, ())))):
            if old not in (names := _listed(values.get(key, []))):
                continue
            if kept := [each for name in names if (each := new if name == old else name)]:
                self._set((table, index), {key: _few(list(dict.fromkeys(kept)))})
            elif table == "watch":
                self.remove_watch(index + 1)
            else:
                raise UsageError(f"delivery {index + 1} is for {old} alone: first change that")

    def _watch_names(self) -> list[str]:
        return [Watch.model_validate(each).name for each in self.table.get("watch", ())]


def _seeds(value: Value | None) -> list[str]:
    try:
        return list(dict.fromkeys(map(urls.parse_routed_seed, _listed(value or ""))))
    except UsageError as error:
        raise UsageError(f"url: {error}") from None


def _listed(value: Value) -> list[str]:
    return value if isinstance(value, list) else [str(value)]


def _few(values: list[str]) -> Value:
    """A list, or its only item, as people write it."""
    return values[0] if len(values) == 1 else values
