"""Carrying out effects. This is the only code that changes anything because of a result."""

from collections.abc import Sequence
from dataclasses import dataclass

from recrawl import urls
from recrawl.crawl import effects as fx
from recrawl.crawl.frontier.frontier import Frontier
from recrawl.crawl.frontier.hosts import Hosts
from recrawl.crawl.holding import Holding
from recrawl.crawl.plan.planner import Planner
from recrawl.crawl.sites import ActiveSite, Sites
from recrawl.crawl.tally import Tally
from recrawl.detect.duplicates import index_keys
from recrawl.diff.significance.events import weighed
from recrawl.model.host import Host, RobotsFile
from recrawl.model.page import Page
from recrawl.model.records import Change, Notice, Outcome, Record, Visit
from recrawl.model.work import Task
from recrawl.store import simhashes
from recrawl.store.state import State


@dataclass(frozen=True)
class Applier:
    state: State
    sites: Sites
    hosts: Hosts
    planner: Planner
    frontier: Frontier
    holding: Holding
    tally: Tally

    def apply(self, effects: Sequence[fx.Effect]) -> None:
        """The store comes first, since it alone can be rolled back if a value is refused."""
        if not effects:
            return
        with self.state.savepoint():
            for effect in effects:
                self._store(effect)
        for effect in effects:
            self._steer(effect)

    def _store(self, effect: fx.Effect) -> None:
        state = self.state
        match effect:
            case Page():
                state.put(effect)
            case fx.Touch(page):
                state.put(page, log=False)
            case fx.Keep(page_id, body, content_type, memory, links):
                if body:
                    state.put_body(page_id, body, content_type)
                state.put_reading(page_id, memory, links)
            case fx.HandOver(from_id, to_id):
                state.hand_over(from_id, to_id)
            case fx.Index(page_id, simhash):
                simhashes.index(state, page_id, simhash, index_keys)
            case fx.Remember(topic, name, value):
                state.remember(topic, name, value, log=True)
            case fx.KeepRecipe(page, recipe):
                self.frontier.renders.keep(page, recipe)
            case RobotsFile():
                state.remember("robots", effect.origin, effect)
            case ActiveSite():
                state.remember("site", effect.name, effect.memo, log=True)
            case Change():
                state.log(weighed(effect))
            case Record():
                state.log(effect)

    def _steer(self, effect: fx.Effect) -> None:
        """Change what the run knows and what it will do next."""
        frontier, tally = self.frontier, self.tally
        match effect:
            case fx.Backlink():
                self.holding.add_backlink(effect)
            case Visit():
                page = self.state.page(effect.page_id)
                tally.count_visit(page, effect)
                if effect.outcome is Outcome.NEW and not page.provenance.backlog:
                    frontier.ledger.count_news(page.site)
            case Change():
                tally.events[effect.kind] += 1
            case Notice():
                tally.notices.append(effect.message)
            case Host():
                self.hosts.put(effect)
            case ActiveSite():
                self.sites[effect.name] = effect
            case fx.Learn(host, sightings):
                self.hosts.learn(host, sightings)
            case fx.Inform(page_id, news):
                self.planner.note(page_id, news)
            case fx.Count(key, page_id):
                self.holding.counts[key].add(page_id)
            case Task():
                frontier.resume(effect)
            case fx.Want(page, urgent):
                frontier.want(page, urgent=urgent)
            case fx.Found(site, host):
                frontier.found(site, host)
            case fx.Repeat(task):
                if not frontier.repeat(task):
                    self._steer(fx.Settled(task.page_id))
            case fx.Audit(page, issuer, outdated):
                frontier.audit(page, issuer, outdated)
            case fx.Forbidden(task):
                page = self.state.page(task.page_id)
                frontier.ledger.refund(page.site, task.purpose)
                if page.seed:
                    tally.fail(urls.host_of(page.url), f"robots.txt forbids {page.url}")
            case fx.Close(host, reason, tried):
                frontier.closed[host] = reason
                tally.fail(host, f"{host}: {reason}; a later run tries again", tried=tried)
            case fx.NoteRendering(page, rendering, at):
                frontier.renders.note(page, rendering, at)
            case fx.Companions(site, host, others):
                frontier.renders.note_companions(site, host, others)
            case fx.Hold():
                self.holding.hold(effect)
            case fx.Settled(page_id, text_hash):
                frontier.settled(self.state.page(page_id), text_hash)
                self.holding.settled(page_id)
