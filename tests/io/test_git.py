"""Asking git for the merge base, and for files as they were."""

import os
import shutil

import pytest
from repositories import commit, git

from pytest_modelquality import InputError
from pytest_modelquality.io.git import MergeBase, Repository, commit_of

ROWS = "".join(f"row {n}\n" for n in range(50))
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:" + "0" * 64 + "\nsize 9\n"


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "repository"
    folder.mkdir()
    (folder / "b.csv").write_text(ROWS)
    commit(folder, "First")
    return folder


@pytest.fixture
def base(root):
    made = MergeBase("main", root)
    yield made
    made.close()


def test_the_base_is_where_the_branches_parted(root):
    parted = git(root, "rev-parse", "HEAD")
    commit(root, "Later on main")
    git(root, "checkout", "-b", "work", parted)
    commit(root, "On the branch")
    assert Repository.around(root).merge_base("main") == parted


@pytest.mark.parametrize("ref", ["", "--output=leak", "-h", "nowhere", "HEAD:b.csv", "HEAD..HEAD"])
def test_what_is_no_commit_is_refused(root, ref):
    with pytest.raises(InputError, match=r"no git ref|knows no commit"):
        Repository.around(root).merge_base(ref)
    assert not git(root, "status", "--short")


def test_a_shallow_clone_is_told_to_fetch(root, tmp_path):
    commit(root)
    git(tmp_path, "clone", "--depth=1", root.as_uri(), "shallow")
    with pytest.raises(InputError, match="fetch-depth"):
        Repository.around(tmp_path / "shallow").merge_base("HEAD^")


def test_unrelated_branches_have_no_base(root):
    git(root, "checkout", "--orphan", "other")
    commit(root)
    with pytest.raises(InputError, match="no commit in common"):
        Repository.around(root).merge_base("main")


def test_a_missing_git_is_named(root, monkeypatch):
    monkeypatch.setenv("PATH", str(root))
    with pytest.raises(InputError, match="git is not installed"):
        Repository.around(root)


def test_a_folder_outside_any_repository_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    with pytest.raises(InputError, match="`git rev-parse` failed"):
        Repository.around(tmp_path)


def test_a_file_is_followed_through_a_rename(root, base):
    renamed = root / "-m\u00f6del [1].csv"
    git(root, "mv", "--", "b.csv", renamed.name)
    renamed.write_text(ROWS + "one more\n")
    assert (base.is_new(renamed), base.replaced(renamed).read_text()) == (False, ROWS)


def test_a_rename_alone_replaces_nothing(root, base):
    git(root, "mv", "b.csv", "c.csv")
    assert base.replaced(root / "c.csv") is None


def test_a_file_that_git_never_had_is_new(root, base, tmp_path):
    (root / "c.csv").write_text("new\n")
    paths = root / "c.csv", tmp_path / "outside.csv", root / "b.csv"
    assert list(map(base.is_new, paths)) == [True, True, False]


def test_line_ends_that_a_checkout_converts_are_no_change(root, base):
    (root / ".gitattributes").write_text("*.csv text eol=crlf\n")
    (root / "b.csv").write_bytes(ROWS.replace("\n", "\r\n").encode())
    assert base.replaced(root / "b.csv") is None


def test_an_lfs_pointer_is_not_taken_for_the_file(root):
    (root / "b.csv").write_text(POINTER)
    with pytest.raises(InputError, match="git lfs fetch"):
        Repository.around(root).read(commit(root), root / "b.csv")


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs Git LFS")
def test_a_file_in_lfs_is_read_through_it(root):
    git(root, "lfs", "install", "--local")
    git(root, "lfs", "track", "large.csv")
    (root / "large.csv").write_bytes(b"rows\n")
    assert Repository.around(root).read(commit(root), root / "large.csv") == b"rows\n"


def test_versions_span_a_rename_and_a_deletion(root):
    git(root, "mv", "b.csv", "c.csv")
    commit(root, "Renamed")
    commit(root, "Unrelated")
    git(root, "rm", "c.csv")
    commit(root, "Deleted")
    (root / "c.csv").write_text("again\n")
    commit(root, "/ Back again")
    found = [(v.subject, v.path.name) for v in Repository.around(root).versions(root / "c.csv")]
    assert found == [("First", "b.csv"), ("Renamed", "c.csv"), ("/ Back again", "c.csv")]


def test_a_merge_that_wrote_the_file_is_a_version(root):
    git(root, "checkout", "-b", "work")
    (root / "b.csv").write_text(ROWS + "work\n")
    commit(root, "Work")
    git(root, "checkout", "main")
    (root / "b.csv").write_text("main\n" + ROWS)
    commit(root, "Main")
    git(root, "merge", "work", "--message", "Merged")
    subjects = [version.subject for version in Repository.around(root).versions(root / "b.csv")]
    assert subjects == ["First", "Main", "Merged"]


def subjects_of(root, name):
    return [version.subject for version in Repository.around(root).versions(root / name)]


def test_a_file_that_resembles_another_has_its_own_versions(root):
    (root / "c.csv").write_text(ROWS + "one more\n")
    commit(root, "Another")
    assert subjects_of(root, "c.csv") == ["Another"]


@pytest.mark.parametrize("setting", ["log.showRoot", "diff.renames", "log.follow"])
def test_versions_cross_a_merged_rename_whatever_the_settings(root, setting):
    git(root, "config", setting, "false")
    git(root, "checkout", "-b", "work")
    git(root, "mv", "b.csv", "c.csv")
    commit(root, "Renamed")
    git(root, "checkout", "main")
    (root / "b.csv").write_text("main\n" + ROWS)
    commit(root, "Main")
    git(root, "merge", "work", "--message", "Merged")
    assert subjects_of(root, "c.csv") == ["First", "Main", "Merged"]


def test_the_commit_is_gits_and_else_the_ci_services(root, monkeypatch):
    monkeypatch.setenv("GITHUB_SHA", "a" * 40)
    assert commit_of(root) == git(root, "rev-parse", "HEAD")
    monkeypatch.setattr(os, "environ", {"PATH": "", "CI_COMMIT_SHA": "b" * 40})
    assert commit_of(root) == "b" * 40
    monkeypatch.setattr(os, "environ", {"PATH": "", "GIT_COMMIT": "see the wiki"})
    assert commit_of(root) == ""
