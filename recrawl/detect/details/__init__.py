"""Whether something changed beside a page's words, such as its byline or a link's target."""
