"""numpy's .npz and .npy files, never with pickle."""

from pathlib import Path

import numpy as np

from ...base.errors import InputError
from ...base.wording import printable
from ...table.column import Column, RowLocator
from ...table.containers import FrameTable, to_column
from ...table.table import ColumnTable, Table
from .files import Format, open_seekable


def read_numpy(path: Path, name: str, written: Format) -> Table:
    try:
        with open_seekable(path) as stream:
            loaded = np.load(stream, allow_pickle=False)
            arrays = loaded if isinstance(loaded, np.ndarray) else dict(loaded)
    except ValueError:
        raise InputError(
            f"{printable(name)} is damaged, or holds pickled objects, which are never loaded since "
            "they can run code. Save text as array.astype(str)."
        ) from None
    origin = RowLocator(name)
    if isinstance(arrays, np.ndarray):
        if not arrays.dtype.names:
            cells = to_column(arrays, name, copy=False).array
            return ColumnTable([Column(written.role, cells, origin)], origin)
        arrays = {field: arrays[field] for field in arrays.dtype.names}
    return FrameTable({key: value for key, value in arrays.items() if value.ndim in (1, 2)}, origin)
