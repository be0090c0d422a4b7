"""The command line."""

import io
import json
import runpy
import sys
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..base.errors import InputError
from ..base.files import located, path_name
from ..base.wording import printable
from ..evaluation.reading import reading_keywords
from ..gate_files.schema import schema
from ..reports.files import ReportFile
from ..reports.html import require_libraries
from .history import history
from .init import GATE_FILE, init
from .renew import renew
from .show import show
from .tighten import tighten

_PREDICTIONS = "a predictions file, a glob or a folder"


def main(arguments: Sequence[str] | None = None) -> int:
    given = vars(_parser().parse_args(arguments))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _run(**given) or 0
    except (InputError, OSError) as error:
        print(f"modelquality: {printable(error, 4000)}", file=sys.stderr)
        if isinstance(error, InputError) and "=" in str(error) and given["run"] in (show, init):
            hint = "On the command line, a keyword such as pos_label= is --pos-label."
            print(hint, file=sys.stderr)
        return 2


def _run(
    run: Callable[..., int | None],
    modules: Sequence[str] = (),
    html: str | None = None,
    **arguments: Any,
) -> int | None:
    """With what several commands take. All other arguments are the command's own."""
    for module in map(located, modules):
        sys.path.insert(0, str(module.parent))  # As under pytest, it may import its neighbours.
        runpy.run_path(str(module))
    if run in (tighten, renew):
        arguments["path"] = _gate_file(arguments.get("path"))
    if not html:
        return run(**arguments)
    page = ReportFile("html", located(html))
    page.claim()
    require_libraries()
    run(page=page, **arguments)
    print(f"\nWrote {printable(html, 200)}")
    return None


def _gate_file(named: str | None) -> Path:
    usual = next(filter(Path.exists, [GATE_FILE, GATE_FILE.with_suffix(".yml")]), GATE_FILE)
    if not (path := located(named or usual)).is_file():
        name = path_name(path)
        raise InputError(f"There is no {name}. Name a gate file, or run `modelquality init` first.")
    return path


def _schema() -> None:
    print(json.dumps(schema(), indent=1))


def _parser() -> ArgumentParser:
    reading = ArgumentParser(add_help=False, argument_default=SUPPRESS)
    group = reading.add_argument_group(
        "reading, as in read_predictions",
        'A list is A,B, a mapping 0=A,1=B, and a range 1:5. A column may be "false" for none.',
    )
    for name, option in reading_keywords().items():
        flag = f"--{name.replace('_', '-')}"
        if option.kind == "flag":
            group.add_argument(flag, action="store_true", help=option.help)
        elif option.choices:
            group.add_argument(flag, choices=option.choices, help=option.help)
        else:
            metavar, convert = _BY_KIND[option.kind]
            group.add_argument(flag, metavar=metavar, type=convert, help=option.help)

    importing = ArgumentParser(add_help=False, argument_default=SUPPRESS)
    first = "first run a Python file that defines your own metrics, such as conftest.py"
    importing.add_argument("--import", dest="modules", action="append", metavar="FILE", help=first)

    parser = ArgumentParser(
        prog="modelquality", description="Look at predictions, gate them, and keep the gates tight."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Callable[..., Any], summary: str, *parents: ArgumentParser) -> ArgumentParser:
        name = run.__name__.lstrip("_")
        one = commands.add_parser(name, parents=parents, help=summary, description=summary)
        one.set_defaults(run=run)
        return one

    one = command(show, "print the usual metrics of a file", reading)
    one.add_argument("file", metavar="FILE", help=_PREDICTIONS)
    one.add_argument("--baseline", metavar="FILE", help="also compare with these predictions")
    for how in ("removed", "relabelled"):
        allowed = f"the baseline's rows that may be {how}: a number, or a share as 20%%"
        one.add_argument(f"--allow-{how}", metavar="ROWS", type=_numbers, help=allowed)
    one.add_argument("--broken", action="store_true", help="also print the first rows that broke")
    one.add_argument("--html", metavar="PATH", help="also write the HTML report")
    one = command(init, "write a modelquality.yaml that passes today", reading)
    runs = f"{_PREDICTIONS}; or three or more, each a run of the same recipe"
    one.add_argument("files", metavar="FILE", nargs="+", help=runs)
    scanned = "the columns in which a slice that got worse blocks, or false"
    one.add_argument("--scan", metavar="COLUMN", type=_columns, help=scanned)
    one.add_argument("--no-baseline", action="store_true", help="store no rows to compare with")
    one = command(tighten, "move a gate file's limits up to today's", importing)
    one.add_argument("path", metavar="FILE", nargs="?", help=f"by default, {GATE_FILE}")
    one.add_argument("--predictions", metavar="PATH", help="in place of the gate file's own")
    one = command(renew, "store new runs as a gate file's baseline", importing)
    one.add_argument("files", metavar="RUN", nargs="+", help="a file for each of its runs")
    one.add_argument("--gates", dest="path", metavar="FILE", help=f"by default, {GATE_FILE}")
    one = command(history, "print the metrics of a baseline at each commit")
    one.add_argument("baseline", metavar="BASELINE", help="a stored baseline in git")
    one.add_argument("--html", metavar="PATH", help="also write a page with a chart of each")
    command(_schema, "print a JSON Schema of gate files, for editors", importing)
    return parser


def _columns(text: str) -> Any:
    if text.lower() == "false":
        return False
    return text.split(",") if "," in text else text


def _names(text: str) -> list[str] | dict[str, str]:
    names = text.split(",")
    return dict(name.split("=", 1) for name in names) if all("=" in n for n in names) else names


def _numbers(text: str) -> Any:
    """Anything else, such as "skip" or "20%", is for its keyword to judge."""
    if isinstance(names := _names(text), dict):
        return {key: _numbers(value) for key, value in names.items()}
    with suppress(ValueError):
        return tuple(map(float, text.split(":"))) if ":" in text else float(text)
    return text


_BY_KIND: Mapping[str, tuple[str, Callable[[str], Any]]] = {
    "text": ("TEXT", str),
    "number": ("NUMBER", float),
    "numbers": ("NUMBER", _numbers),
    "amounts": ("NUMBER", _numbers),
    "names": ("A,B,C", _names),
    "columns": ("COLUMN", _columns),
}
