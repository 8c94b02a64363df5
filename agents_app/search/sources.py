"""The registry of tables whose rows can be found."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar

from django.db.models import Model, Q, QuerySet
from django.utils.functional import Promise

from agents_app.models import SearchEntry
from agents_app.plug_ins import Registry

Row = TypeVar("Row", bound=Model)


@dataclass(frozen=True)
class Document:
    kind: SearchEntry.Kind
    title: str
    """It is shown, and searched only for a file."""
    text: str
    link: str
    written_at: datetime
    agent_id: int | None = None
    job_id: int | None = None


class Source(ABC, Generic[Row]):
    """A table that is read in the order of its ids, so that writing to it costs nothing extra."""

    name: str
    label: str | Promise = ""
    """What a hit is called, if its kind does not say enough."""
    unsettled: Q | None = None
    """Rows whose text may still change. They are read again once this no longer holds."""

    @abstractmethod
    def rows(self) -> QuerySet[Row]: ...

    @abstractmethod
    def documents(self, row: Row) -> Iterable[Document]:
        """At most one of each kind."""

    def changes(self) -> QuerySet[Any, tuple[int, int]] | None:
        """If even a settled row can change: a log of that, as its own id and the row's."""
        return None


sources = Registry[Source[Any]]()

AnySource = TypeVar("AnySource", bound=Source[Any])


def register_source(source: type[AnySource]) -> type[AnySource]:
    sources.add(source(), source.name)
    return source
