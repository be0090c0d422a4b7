"""What is known of any output that has classes."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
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

    def class_names(self) -> Sequence[str]:
        return self.classes.names

    def free_text(self, is_suspect: Callable[[str], bool], is_stored: bool) -> dict[str, bool]:
        names = self.classes.names
        suspects = [cls for cls, name in enumerate(names) if is_suspect(name)]
        # A stored baseline lists all its classes, wherever they came from.
        is_vouched = self.classes.declared and not is_stored
        strays = set(self.only_predicted()) if suspects and not is_vouched else set()
        return {names[cls]: cls in strays for cls in suspects}


def classes_output(data: Tallies) -> HasClasses:
    if not isinstance(data.output, HasClasses):
        raise InputError('Only task="classification" and task="multilabel" have classes.')
    return data.output
