"""Every source takes this one path to a `Subject`. A file is parsed once, unless it changes."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ..base.arguments import Option, flag
from ..base.errors import InputError
from ..base.files import located
from ..base.wording import named, printable, suggestion
from ..core.dataset import Dataset
from ..core.inputs import SHARED_ROLES, Input, Inputs, Role
from ..core.metric import digest_of
from ..core.rows import Rows
from ..core.source import InputFile, Source
from ..io.formats.files import Format, stamp
from ..io.joining import Join, JoinedTable
from ..io.roles import ColumnMatcher, Request, Roles
from ..io.sources import files_of, is_path, open_files
from ..io.stray_rows import refuse_stray_rows, refuse_total_among_numbers
from ..table.coding import objects
from ..table.column import Column, RowLocator
from ..table.containers import FrameTable, is_frame, library_of, to_column, to_tensor
from ..table.naming import THOUSANDS_MARKS
from ..table.row_order import refuse_shuffled_indexes
from ..table.table import ColumnTable, Table, check_length
from ..tasks import FOLDERS, every_task, find_task
from ..tasks.subject import Subject
from ..tasks.task import Task
from .context import Context

if TYPE_CHECKING:
    from ..engines.dataset import EngineDataset
    from ..engines.table import EngineTable

FILE_OPTIONS = {
    "truth": Option("text", "a second file that holds the labels"),
    "sep": Option("text", "the separator of a text file"),
    "decimal": Option("text", "the decimal mark", (".", ",")),
    "thousands": Option("text", "the mark that groups digits", THOUSANDS_MARKS),
    "encoding": Option("text", "the encoding of a text file that is not UTF-8"),
    "trust_rows": Option("flag", "take every row for data, even one that looks like totals"),
    "sheet": Option("text", "the sheet of a workbook"),
    "trust_ids": Option("flag", "pair rows by their ids, whatever other columns say"),
    "engine": Option("text", "scan files that do not fit in memory", ("duckdb",)),
}
_loaded: dict[Hashable, tuple[object, Subject]] = {}


def reading_keywords(*tasks: Task) -> dict[str, Option]:
    """Those of some tasks, or else of all."""
    chosen = tasks or every_task()
    return {
        "task": Option("text", "the kind of model", tuple(FOLDERS)),
        **{role.keyword: role.option for task in chosen for role in roles_of(task)},
        **{name: option for task in chosen for name, option in task.options.items()},
        **FILE_OPTIONS,
    }


def keywords_covering(names: Iterable[str], task: Task) -> dict[str, Option]:
    """A task's own keywords; or every task's, if some of the names are not among its own."""
    own = reading_keywords(task)
    return own if own.keys() >= set(names) else reading_keywords() | own


def read(
    source: Any,
    keywords: Mapping[str, Any],
    is_baseline: bool = False,
    opened: dict[Hashable, Table] | None = None,
) -> Subject:
    """Readings that share `opened` parse a file's columns once, whatever roles they give them."""
    task = find_task(keywords.get("task"))
    known = keywords_covering(keywords, task)
    if unknown := keywords.keys() - known.keys():
        keyword = min(unknown)
        hint = suggestion(keyword, known, named)
        raise TypeError(f"read_predictions takes no keyword {named(keyword)}.{hint}")
    given = {name: value for name, value in keywords.items() if value is not None}
    if is_path(given.get("truth")):
        given["truth"] = located(given["truth"])
    given = dict(task.spelled_out(given))
    flag(given.get("trust_ids", False), "trust_ids")
    options, request = options_of(task, given), Request(roles_of(task), given)
    how = {name: given[name] for name in Format.__struct_fields__ if name in given}
    written = Format(
        **how, named=request.header_keys, widest_blank_row=task.widest_blank_row(given)
    )
    formats = written, replace(written, role="y_true", encoding=None)
    source = located(source) if is_path(source) else source
    sources = [source, given["truth"]] if "truth" in given else [source]
    paths = [files_of(one) if is_path(one) else [] for one in sources]
    files = [[InputFile(path, stamp(path)) for path in some] for some in paths]
    data: Dataset
    if "engine" in given or any(map(_is_lazy, sources)):
        from ..engines.opening import open_table, surveyed

        lazy = list(map(partial(open_table, engine=given.get("engine")), sources, paths, formats))
        data = surveyed(lazy, request, partial(_survey, task, options), is_baseline)
        roles = data.roles
    else:
        # Hashing releases the interpreter, so it runs beside the parsing.
        with ThreadPoolExecutor(1) as pool:
            hashed = chain(*files) if Context.current().settings.digests else ()
            digests = pool.map(attrgetter("sha256"), hashed)
            tables = list(map(partial(_open, opened=opened), sources, paths, formats))
            _refuse_own_truth(files, tables)
            data, roles = _in_memory(task, tables, request, options, is_baseline)
            if not roles.names("ids") and given.get("ids") is not False:
                refuse_shuffled_indexes(dict(zip(("source", "truth"), sources, strict=False)))
            list(digests)  # Raises what the hashing did.
    about = Source(
        data.table.origin.name,
        given,
        roles.describe(),
        path=str(source) if files[0] else "",
        files=files[0],
        truth_files=files[1] if files[1:] else (),
        roles=roles.keywords(),
    )
    return Subject(task, data, about).at_threshold(given.get("threshold"))


def _is_lazy(source: object) -> bool:
    kinds = {
        (kind.__module__.partition(".")[0].lstrip("_"), kind.__name__)
        for kind in type(source).__mro__
    }
    engines = ("duckdb", "dask", "dask_expr", "pyspark")
    return any(package in engines or name == "LazyFrame" for package, name in kinds)


def _open(
    source: Any, files: Sequence[Path], written: Format, opened: dict[Hashable, Table] | None
) -> Table:
    if files:
        table = open_files(source, files, written)
        # The columns that were named only help to find the header.
        key = source, replace(written, named=frozenset()), *table.names
        return table if opened is None else opened.setdefault(key, table)
    if isinstance(source, Table):
        return source
    if written.role == "y_true" and hasattr(source, "iloc") and source.ndim == 1:
        source = source.to_frame("y_true")  # A series keeps its index.
    if is_frame(source) or isinstance(source, Mapping):
        return FrameTable(source, RowLocator("data frame" if written.role == "y_pred" else "truth"))
    if written.role == "y_true":
        column = to_column(source, "y_true", RowLocator("truth"))
        return ColumnTable([column], column.origin)
    raise InputError(
        f"read_predictions takes a path or a data frame, not a {type(source).__name__}. "
        "For arrays, use Predictions(y_true, y_pred)."
    )


def _refuse_own_truth(files: Sequence[Sequence[InputFile]], tables: Sequence[Table]) -> None:
    """A file with no header has its last column named for the role that it was opened in."""
    own, *truth = ([file.stamp for file in some] for some in files)
    if own and truth == [own] and tables[0].names != tables[1].names:
        raise InputError(
            f"{printable(tables[0].origin.name, 200)} is given as its own truth=, so every row "
            "would be right. Name the file of the true labels."
        )


def _survey(
    task: Task, options: Mapping[str, Any], table: "EngineTable", matcher: ColumnMatcher
) -> "EngineDataset":
    if table.parts:
        likely = task.find_roles(matcher, options, lambda name, _: table.sample(name))
        refuse_stray_rows(table, likely, task.roles[0], task.declared_names(options))
    return task.survey(table, matcher, options)


def _parsed(task: Task, inputs: Inputs, options: Mapping[str, Any]) -> Rows:
    inputs.check_lengths()
    rows = task.parse(inputs, options)
    refuse_total_among_numbers(inputs, task.roles[0])
    return rows


def _in_memory(
    task: Task,
    tables: Sequence[Table],
    request: Request,
    options: Mapping[str, Any],
    is_baseline: bool,
) -> tuple[Rows, Roles]:
    table, join = tables[0], None
    if len(tables) > 1:
        join = Join(tables[0], tables[1], request)
        # Today's labels may cover rows that an older model never saw.
        table, request = JoinedTable(join, labels_may_be_more=is_baseline), join.request
    matcher = ColumnMatcher(table, request)
    likely = task.find_roles(matcher, options, lambda name, _: table.sample(name))
    table.expect(likely.text, [*likely.numbers, *likely.spare])
    fetch = cache(table.column)
    roles = task.find_roles(matcher, options, fetch)
    table.expect(roles.text, roles.numbers)
    refuse_stray_rows(table, roles, task.roles[0], task.declared_names(options))
    rows = _parsed(task, roles.inputs(table, fetch), options)
    if join and not roles.names("y_pred"):
        join.refuse_disguised_predictions(table.column)
    return rows, roles


def of_arrays(task: Task, columns: Any, trust_ids: bool, **keywords: Any) -> Subject:
    options = options_of(task, keywords)
    inputs = _inputs_of_arrays(roles_of(task), keywords, columns)
    rows = _parsed(task, inputs, options)
    rows = replace(rows, origin=rows.table.origin)
    if keywords.get("ids") is False:
        options["ids"] = False
    if flag(trust_ids, "trust_ids"):
        options["trust_ids"] = True
    subject = Subject(task, rows, Source("predictions", options))
    return subject.at_threshold(options.get("threshold"))


def options_of(task: Task, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The task's options among some keywords, none of which may be only another task's."""
    given = {name for name, value in keywords.items() if value is not None and value is not False}
    for keyword in sorted(given.difference(reading_keywords(task))):
        for other in every_task():
            if keyword in reading_keywords(other):
                raise InputError(
                    f'{keyword}= is for task="{other.name}", and this is task="{task.name}". '
                    "Remove it, or name the task."
                )
    return {name: keywords[name] for name in task.options if keywords.get(name) is not None}


def roles_of(task: Task) -> tuple[Role, ...]:
    return (*task.roles, *SHARED_ROLES)


def load(source: Any, keywords: Mapping[str, Any], is_baseline: bool = False) -> Subject:
    """`read_predictions`, remembered. Relative paths must have been resolved."""
    truth = keywords.get("truth")
    if not is_path(source) or not (truth is None or is_path(truth)):
        return read(source, keywords, is_baseline)
    if (threshold := keywords.get("threshold")) is not None:
        return load(source, {**keywords, "threshold": None}, is_baseline).at_threshold(threshold)
    given = {name: value for name, value in keywords.items() if value is not None}
    key = Path(source).resolve(), is_baseline and truth is not None, digest_of(given)
    files = [path for one in (source, truth) if one for path in files_of(Path(one))]
    return remembered(key, files, lambda: read(source, keywords, is_baseline))


def remembered(key: Hashable, files: Sequence[Path], read_anew: Callable[[], Subject]) -> Subject:
    stamps = [(path, stamp(path)) for path in files]
    if key not in _loaded or _loaded[key][0] != stamps:
        _loaded[key] = stamps, read_anew()
    return _loaded[key][1]


def _inputs_of_arrays(roles: Sequence[Role], arrays: Mapping[str, Any], columns: Any) -> Inputs:
    given = {name: one for name, one in arrays.items() if one is not None and one is not False}
    if (main := roles[0].keyword) not in given:
        raise InputError(f"{main} is missing. Give it a value for every row.")
    further = dict(columns) if isinstance(columns, Mapping) else {"columns": columns}
    for value in given.values():
        further |= value if isinstance(value, Mapping) else {}
    refuse_shuffled_indexes(further | given)
    table = FrameTable({} if columns is None else columns, RowLocator("predictions"))
    filled = (role for role in roles if role.keyword in given)
    by_role = {role.keyword: _input_of(given[role.keyword], role) for role in filled}
    inputs = Inputs(table, by_role, trust_rows=flag(arrays.get("trust_rows", False), "trust_rows"))
    for name, length in table.lengths.items():
        check_length(f"column {named(name)}", length, inputs.size)
    return inputs


def _input_of(value: Any, role: Role) -> Input:
    if role.takes_sets and isinstance(value, list | tuple):
        if value and len(getattr(value[0], "shape", ())) == 2:
            raise InputError(
                f"{role.keyword} is a list of matrices, as predict_proba gives one for each label. "
                "Pass np.column_stack([p[:, 1] for p in that list]), or use "
                "Predictions.from_model. If these are batches, concatenate them."
            )
        return Input([to_column(objects(value), role.keyword, copy=False)])
    if role.takes_sets and not is_frame(value) and len(getattr(value, "shape", ())) == 2:
        return Input([], matrix=value)
    return Input(columns_of(value, role), list(value) if isinstance(value, Mapping) else None)


def columns_of(value: Any, role: Role) -> list[Column]:
    name = role.keyword
    if name == "ids" and hasattr(value, "levels"):
        value = value.to_frame(index=False)
    if role.takes_several and (is_frame(value) or (isinstance(value, Mapping) and value)):
        frame = value.reset_index(drop=True) if library_of(value) == "pandas" else value
        table = FrameTable(frame, RowLocator(name))
        if len(set(table.lengths.values())) != 1 or not any(table.lengths):
            raise InputError(f"{name} needs one or more named columns, all of the same length.")
        return [table.column(column) for column in table.lengths if column or role.takes_all]
    if role.takes_all:
        return [value if isinstance(value, Column) else to_tensor(value, name)]
    column = to_column(value, name, copy=not role.is_coded)
    if name == "ids" and column.array.ndim == 2:
        return [to_column(part, name) for part in column.array.T]
    return [column]
