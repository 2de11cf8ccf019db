"""recrawl against Scrapy, and against itself at ten times the size. `make bench` runs it."""
