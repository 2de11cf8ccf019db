"""One made-up story, with whatever stands beside its words."""

URL = "https://post.example/news/2026/03/12/ferry-deal"
HEADLINE = "Ferry deal sinks after late talks"
_SUBJECTS = ("The harbour board", "A union official", "The town clerk", "One shipowner", "Nobody")


def story(head="", byline="", inset="", after="", figure="forty", headline=HEADLINE, title=None):
    first, *rest = (
        f"<p>{subject} said on the quay that the winter sailings would go on as before, and that "
        f"the talks about the ferry would be taken up again once the accounts had been read.</p>"
        for subject in _SUBJECTS
    )
    return (
        f"<html><head><title>{title or f'{headline} | Post'}</title>{head}</head><body><main>"
        f'<article><h1>{headline}</h1><div class="byline">{byline}</div>{first}{inset}'
        f"{''.join(rest)}<p>Both sides agreed that {figure} workers would keep their posts until "
        f"the spring, when the matter returns to the board.</p></article>{after}</main>"
    )


def meta(name, content):
    return f'<meta name="{name}" content="{content}">'


def picture(address, more=""):
    return f'<figure><img src="{address}" {more}><figcaption>On the quay.</figcaption></figure>'


def linked(address):
    return (
        f'<p>The figures are set out in <a href="{address}">the report</a>, which the auditor '
        "finished in the autumn and which runs to ninety pages.</p>"
    )
