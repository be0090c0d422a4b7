import errno
import os
import stat
from pathlib import Path

import pytest

import pytest_modelquality as mq
from pytest_modelquality import InputError
from pytest_modelquality.base.files import install, installing, located
from pytest_modelquality.cli.main import main


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_a_replaced_file_keeps_its_mode(folder):
    (folder / "a").chmod(0o640)
    install(b"new", folder / "a")
    assert contents(folder) == {"a": b"new"}
    assert stat.S_IMODE((folder / "a").stat().st_mode) == 0o640


def test_an_interruption_brings_the_old_files_back(folder):
    with pytest.raises(KeyboardInterrupt), installing({folder / "a": b"1", folder / "b": b"2"}):
        raise KeyboardInterrupt
    assert contents(folder) == {"a": b"old"}


def test_a_disk_that_fills_at_the_second_file_changes_neither(folder, monkeypatch):
    room = [1]

    def fsync(descriptor):
        if not room:
            raise OSError(errno.ENOSPC, "No space left on device")
        room.pop()

    monkeypatch.setattr(os, "fsync", fsync)
    files = {folder / "a": b"1", folder / "b": b"2"}
    with pytest.raises(InputError, match="the disk is full"), installing(files):
        pass
    assert contents(folder) == {"a": b"old"}


@pytest.mark.parametrize("url", [
    "s3://bucket/b.csv", Path("s3://bucket/b.csv"), "https://me:secret@example.com/b.csv?secret",
    "simplecache::gs://bucket/b.csv", "dbfs:/b.csv", "file:///b.csv", "s3:\\bucket\\b.csv",
])  # fmt: skip
def test_a_url_is_refused_wherever_a_path_is_taken(project, monkeypatch, capsys, url):
    monkeypatch.chdir(project.root)
    preds = mq.read_predictions("old.csv")
    gates = project.write("g.yaml", f"predictions: '{url}'\ngates: [{{metric: mcc, min: 0.1}}]")
    for use in (
        lambda: mq.write_baseline(preds, url),
        lambda: mq.read_predictions(url),
        lambda: mq.read_predictions("old.csv", truth=url),
        lambda: mq.compare(preds, url),
        lambda: mq.check(url),
        lambda: mq.check(gates),
    ):
        with pytest.raises(InputError, match="is a URL") as refusal:
            use()
        assert "secret" not in str(refusal.value)
    for command in "show", "init", "history", "tighten", "show old.csv --html", "schema --import":
        assert main([*command.split(), str(url)]) == 2
        assert "is a URL" in capsys.readouterr().err
    assert contents(project.root).keys() == {"old.csv", "new.csv", "g.yaml"}


@pytest.mark.parametrize("path", ["C:\\x\\b.csv", "C:/x/b.csv", "run:1/b.csv", "10:30/b.csv"])
def test_a_drive_or_a_colon_in_a_name_is_no_url(tmp_path, path):
    assert located(path, tmp_path) == tmp_path / path


@pytest.mark.parametrize("when", ["before", "after"])
def test_the_next_update_removes_what_a_killed_one_left(project, when):
    project.write("modelquality.yaml", "gates: [{metric: no_regression, baseline: b.csv}]")
    mq.write_baseline(mq.read_predictions(project.root / "old.csv"), project.root / "b.csv")
    project.write("killer.py", f"""
        import os, pathlib

        def replace(self, target):
            if "{when}" == "after":
                os.replace(self, target)
            os._exit(9)

        pathlib.Path.replace = replace
    """)  # fmt: skip
    flags = "--modelquality-update", "--modelquality-predictions=new.csv"
    assert project.pytest("-pkiller", *flags).returncode == 9
    assert list(project.root.glob(".modelquality-*"))
    assert project.pytest(*flags).returncode == 0
    assert not list(project.root.glob(".modelquality-*"))
