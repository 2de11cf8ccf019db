"""The screens for sites, watch rules and deliveries. docs/web-settings.md describes them."""

from recrawl.web.manage import adding, quieting, rules, sites

ROUTES = [*sites.ROUTES, *adding.ROUTES, *rules.ROUTES, *quieting.ROUTES]
