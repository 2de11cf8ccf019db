"""One pass: take what is due, fetch, analyse, decide, commit."""
