"""A data set as reports name it."""

import zlib

import numpy as np

from ..base.files import shown
from ..base.results import DataSummary
from ..core.dataset import Dataset
from ..core.rows import Rows
from ..io.formats.files import stamp
from ..reports.free_text import may_be_free_text
from ..tasks.classes.output import HasClasses
from .context import Context
from .subject import Subject


def describe(subject: Subject, context: Context) -> DataSummary:
    _, data, source = subject
    # The keys must agree between xdist workers, so they come from the contents.
    fingerprint = (
        data.cached("fingerprint", lambda: _fingerprint(data)) if context.is_reported else 0
    )
    family = f"{source.path or source.name}:{fingerprint:x}"
    files = [*source.files, *source.truth_files] if context.wants_digests else []
    # A digest that is taken after the file has changed would vouch for other rows.
    files = [file for file in files if file.is_hashed or stamp(file.path) == file.stamp]
    return DataSummary(
        key=f"{family}:{source.columns}:{source.title}",
        family=family,
        name=source.title,
        rows=data.size,
        columns=source.columns,
        source=source.path,
        truth=str(source.options["truth"]) if source.truth_files else "",
        sha256={shown(file.path): file.sha256 for file in files},
        free_text=data.cached("free text", lambda: _free_text(subject))
        if context.is_reported
        else {},
    )


def _free_text(subject: Subject) -> dict[str, bool]:
    output = subject.data.output
    if not isinstance(output, HasClasses):
        return {}
    names = output.classes.names
    suspects = [cls for cls, name in enumerate(names) if may_be_free_text(name)]
    # A stored baseline lists all its classes, wherever they came from.
    is_vouched = output.classes.declared and not subject.source.is_stored_baseline
    strays = set(output.only_predicted()) if suspects and not is_vouched else set()
    return {names[cls]: cls in strays for cls in suspects}


def _fingerprint(data: Dataset) -> int:
    arrays = list(data.output.contents())
    if isinstance(data, Rows) and data.all_mass.count is not None:
        arrays.append(data.all_mass.count)
    checksum = 0
    for array in arrays:
        checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
    return checksum
