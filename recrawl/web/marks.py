"""The forms that mark changes as read, star them, write a note on them, and undo that."""

from starlette.datastructures import QueryParams
from starlette.responses import Response

from recrawl.changes import marks
from recrawl.errors import UsageError
from recrawl.report.plain import counted
from recrawl.web.calls import Call, post, whole_number
from recrawl.web.filters import filter_of, passing

# What each button sets, and how that is told.
_ACTS = {
    "read": ("read", True, "Marked {} as read."),
    "unread": ("read", False, "Marked {} as unread."),
    "star": ("starred", True, "Starred {}."),
    "unstar": ("starred", False, "Took the star from {}."),
}


def _mark(call: Call) -> Response:
    act, seqs, data = call.field("act"), _chosen(call), call.room.data
    what = counted(len(seqs), "change")
    if act == "note":
        marking = marks.mark(data, seqs, note=call.field("note"))
        said = f"{'Saved the' if call.field('note').strip() else 'Took away the'} note on {what}."
    elif act in _ACTS:
        name, value, wording = _ACTS[act]
        read, starred = (value if name == each else None for each in ("read", "starred"))
        marking, said = marks.mark(data, seqs, read=read, starred=starred), wording.format(what)
    else:
        raise UsageError(f'"{act}" is no way to mark a change: use note, {", ".join(_ACTS)}')
    if call.wants_json:
        return call.json({"say": said, "undo": str(marking)})
    return call.redirect(call.field("back"), said, str(marking))


def _chosen(call: Call) -> list[int]:
    """The events ticked or, with `matching`, all that passed that filter when it was shown."""
    if "matching" not in call.form:
        return [whole_number(str(each), "seq") for each in call.form.getlist("seq")]
    if seqs := passing(call, filter_of(call, QueryParams(call.field("matching")))):
        return seqs
    raise UsageError("no change passes that filter any more")


def _undo(call: Call) -> Response:
    marks.undo(call.room.data, whole_number(call.field("marking"), "marking"))
    return call.redirect(call.field("back"), "Undone.")


ROUTES = [post("/marks", _mark), post("/marks/undo", _undo)]
