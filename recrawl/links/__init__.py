"""The links in a page, a feed or a sitemap. Pure."""
