"""The types that the functions of `recrawl` return, for annotations. Only recrawl makes them."""

from recrawl.api.extraction import Extraction
from recrawl.api.trials import RuleTrial
from recrawl.changes.events import PageEvent
from recrawl.changes.search import Hit
from recrawl.exchange.export import ExportReport
from recrawl.model.document import Detail, Edit, EditPlace, Finding
from recrawl.model.link import Link
from recrawl.model.report import RunReport
from recrawl.store.reader import Table

__all__ = [
    "Detail",
    "Edit",
    "EditPlace",
    "ExportReport",
    "Extraction",
    "Finding",
    "Hit",
    "Link",
    "PageEvent",
    "RuleTrial",
    "RunReport",
    "Table",
]
