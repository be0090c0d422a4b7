"""What is known of any output that has classes."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ...base.errors import InputError
from ...core.dataset import Output, Tallies
from .classes import Classes


class HasClasses(Output):
    if TYPE_CHECKING:  # A subclass may have this as a field.

        @property
        def classes(self) -> Classes: ...

    @property
    @abstractmethod
    def has_predictions(self) -> bool: ...

    @abstractmethod
    def only_predicted(self) -> Iterable[int]:
        """The classes that are among the given predictions, and not among the labels."""


def classes_output(data: Tallies) -> HasClasses:
    if not isinstance(data.output, HasClasses):
        raise InputError('Only task="classification" and task="multilabel" have classes.')
    return data.output
