"""The schedule file as one request finds it: whether it can be edited, and the posts that do."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import Response

from recrawl.config.editing.draft import Draft
from recrawl.config.editing.file import Edition, Outdated, ScheduleFile
from recrawl.config.settings import Schedule
from recrawl.errors import RecrawlError, UsageError
from recrawl.manage.saving import saving
from recrawl.web.calls import Call
from recrawl.web.manage.forms import Form

_NO_FILE = (
    "This server shows a data folder without its schedule file, which holds the settings, so "
    "nothing can be edited here. To edit, start `recrawl serve` with that file."
)
_LOOK_AGAIN = "Below are its present values with your changes on top: check them, and send it again"


class Desk:
    """The schedule file as one request finds it."""

    def __init__(self, call: Call) -> None:
        self.call = call
        room = call.room
        self._file = _file_at(room.file, room.is_shared) if room.file else None
        self.edition = self._file.read() if self._file else Edition("", {}, None, _NO_FILE)

    @property
    def obstacle(self) -> str | None:
        """Why the file's settings can be neither shown nor edited."""
        if self._file and self.edition.fault:
            name = self._file.path.name  # every page names the fault
            return f"Nothing can be edited here until {name} is mended in a text editor."
        return self.edition.fault

    @property
    def can_edit(self) -> bool:
        return not (self.obstacle or self.call.room.is_read_only)

    @property
    def file(self) -> ScheduleFile:
        """The file to edit. Refuses the request if there is an obstacle."""
        if self.obstacle or not self._file:
            raise HTTPException(409, self.obstacle)
        return self._file

    @property
    def schedule(self) -> Schedule:
        """The schedule that the file holds. Refuses the request if it holds none."""
        if not self.edition.schedule:
            raise HTTPException(409, self.obstacle or "There is no schedule yet: first add a site.")
        return self.edition.schedule

    @property
    def stamp(self) -> str:
        """The stamp of the edition from which the posted form was made."""
        return self.call.field("stamp")

    def page(self, template: str, status: int = 200, **values: object) -> Response:
        return self.call.page(template, status, desk=self, **values)

    def saving(self) -> AbstractContextManager[Draft]:
        """A draft to edit, which is saved unless the file has changed since the form was made."""
        return saving(self.file, self.stamp)

    def answer(
        self, template: str, form: Form, act: Callable[[], Response], **values: object
    ) -> Response:
        """Show a form or, for its post, call `act`. If that fails, show the form with the cause."""
        if self.call.request.method != "POST":
            return self.page(template, 200, form=form, **values)
        form.take(self.call)
        try:
            return act()
        except Outdated as error:
            form.causes[""], status = f"{error}. {_LOOK_AGAIN}", 409
        except RecrawlError as error:
            form.refuse(error)
            status = 400 if isinstance(error, UsageError) else 503
        return self.page(template, status, form=form, **values)


@cache
def _file_at(path: Path, is_shared: bool) -> ScheduleFile:
    """The one `ScheduleFile` that all requests share: it holds the lock and the stamps' key."""
    return ScheduleFile(path, is_shared=is_shared)
