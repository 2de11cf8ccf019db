"""A small news site on loopback, crawled through two weeks of an injected clock."""
