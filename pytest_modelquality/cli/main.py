"""The command line."""

import io
import json
import runpy
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..base.errors import InputError
from ..base.files import located, path_name
from ..base.wording import printable
from ..evaluation.reading import reading_keywords
from ..gate_files.schema import schema
from .history import history
from .init import init
from .renew import renew
from .show import show
from .tighten import tighten

_GATE_FILE = Path("modelquality.yaml")
_PREDICTIONS = "a predictions file, a glob or a folder"


def main(arguments: Sequence[str] | None = None) -> int:
    given = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _run(given)
    except (InputError, OSError) as error:
        print(f"modelquality: {printable(error, 4000)}", file=sys.stderr)
        if (
            isinstance(error, InputError)
            and "=" in str(error)
            and given.command in ("show", "init")
        ):
            print(
                "On the command line, a keyword such as pos_label= is --pos-label.", file=sys.stderr
            )
        return 2


def _run(given: Namespace) -> int:
    _define_metrics(getattr(given, "modules", ()))
    match given.command:
        case "show":
            allowed = {key: getattr(given, key) for key in ("allow_removed", "allow_relabelled")}
            options = _reading_options(given)
            show(given.file, options, given.baseline, given.html, given.broken, allowed)
        case "init":
            options = _reading_options(given)
            init(given.files, options, _GATE_FILE, given.scan, not given.no_baseline)
        case "tighten":
            return tighten(_gate_file(given.file), given.predictions)
        case "renew":
            renew(_gate_file(given.gates), given.runs)
        case "history":
            history(located(given.baseline).resolve(), given.html)
        case "schema":
            print(json.dumps(schema(), indent=1))
    return 0


def _gate_file(named: str | None) -> Path:
    other = _GATE_FILE.with_suffix(".yml")
    usual = other if other.exists() and not _GATE_FILE.exists() else _GATE_FILE
    path = located(named or usual)
    if not path.is_file():
        name = path_name(path)
        raise InputError(f"There is no {name}. Name a gate file, or run `modelquality init` first.")
    return path


def _reading_options(given: Namespace) -> dict[str, Any]:
    return {
        name: value for name in reading_keywords() if (value := getattr(given, name)) is not None
    }


def _define_metrics(modules: Sequence[str]) -> None:
    """As under pytest, a file may import its neighbours."""
    for module in map(located, modules):
        sys.path.insert(0, str(module.parent))
        runpy.run_path(str(module))


def _parser() -> ArgumentParser:
    reading = ArgumentParser(add_help=False)
    group = reading.add_argument_group(
        "reading, as in read_predictions",
        'A list is A,B, a mapping 0=A,1=B, and a range 1:5. A column may be "false" for none.',
    )
    for name, option in reading_keywords().items():
        flag = f"--{name.replace('_', '-')}"
        if option.kind == "flag":
            group.add_argument(flag, action="store_true", default=None, help=option.help)
        elif option.choices:
            group.add_argument(flag, choices=option.choices, help=option.help)
        else:
            metavar, convert = _BY_KIND[option.kind]
            group.add_argument(flag, metavar=metavar, type=convert, help=option.help)

    importing = ArgumentParser(add_help=False)
    importing.add_argument(
        "--import",
        dest="modules",
        action="append",
        default=[],
        metavar="FILE",
        help="first run a Python file that defines your own metrics, such as conftest.py",
    )

    parser = ArgumentParser(
        prog="modelquality", description="Look at predictions, gate them, and keep the gates tight."
    )
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, *parents: ArgumentParser) -> ArgumentParser:
        return commands.add_parser(name, parents=parents, help=summary, description=summary)

    one = command("show", "print the usual metrics of a file", reading)
    one.add_argument("file", metavar="FILE", help=_PREDICTIONS)
    one.add_argument("--baseline", metavar="FILE", help="also compare with these predictions")
    for how in ("removed", "relabelled"):
        allowed = f"the baseline's rows that may be {how}: a number, or a share as 20%%"
        one.add_argument(f"--allow-{how}", metavar="ROWS", type=_rows, help=allowed)
    one.add_argument("--broken", action="store_true", help="also print the first rows that broke")
    one.add_argument("--html", metavar="PATH", help="also write the HTML report")
    one = command("init", "write a modelquality.yaml that passes today", reading)
    runs = f"{_PREDICTIONS}; or three or more, each a run of the same recipe"
    one.add_argument("files", metavar="FILE", nargs="+", help=runs)
    scanned = "the columns in which a slice that got worse blocks, or false"
    one.add_argument("--scan", metavar="COLUMN", type=_columns, help=scanned)
    one.add_argument("--no-baseline", action="store_true", help="store no rows to compare with")
    one = command("tighten", "move a gate file's limits up to today's", importing)
    one.add_argument("file", metavar="FILE", nargs="?", help=f"by default, {_GATE_FILE}")
    one.add_argument("--predictions", metavar="PATH", help="in place of the gate file's own")
    one = command("renew", "store new runs as a gate file's baseline", importing)
    one.add_argument("runs", metavar="RUN", nargs="+", help="a file for each of its runs")
    one.add_argument("--gates", metavar="FILE", help=f"by default, {_GATE_FILE}")
    one = command("history", "print the metrics of a baseline at each commit")
    one.add_argument("baseline", metavar="BASELINE", help="a stored baseline in git")
    one.add_argument("--html", metavar="PATH", help="also write a page with a chart of each")
    command("schema", "print a JSON Schema of gate files, for editors", importing)
    return parser


def _rows(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _columns(text: str) -> Any:
    if text.lower() == "false":
        return False
    return text.split(",") if "," in text else text


def _names(text: str) -> list[str] | dict[str, str]:
    names = text.split(",")
    return dict(name.split("=", 1) for name in names) if all("=" in n for n in names) else names


def _numbers(text: str) -> Any:
    if isinstance(names := _names(text), dict):
        return {key: _numbers(value) for key, value in names.items()}
    return tuple(map(float, text.split(":"))) if ":" in text else float(text)


def _amounts(text: str) -> Any:
    if isinstance(names := _names(text), dict):
        return {key: _amounts(value) for key, value in names.items()}
    return text if text.isalpha() else float(text)


_BY_KIND: Mapping[str, tuple[str, Callable[[str], Any]]] = {
    "text": ("TEXT", str),
    "number": ("NUMBER", float),
    "numbers": ("NUMBER", _numbers),
    "amounts": ("NUMBER", _amounts),
    "names": ("A,B,C", _names),
    "columns": ("COLUMN", _columns),
}
