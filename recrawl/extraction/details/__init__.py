"""Read what stands beside a page's words: its byline, date, title, pictures, embeds and links."""
