from basecoat.library.absent import Absent

# In git's order, the first two stand between the folder's name and its files.
NEIGHBOURS = ("src/a-b/x", "src/a.py", "src/a0", "src/é/x", "src/\uffee/x")


def test_a_folder_is_told_from_names_that_begin_like_it(project):
    for path in (*NEIGHBOURS, "src/a/b/x"):
        project.write(path, path)
    project.commit()
    project.git("update-index", "--skip-worktree", *NEIGHBOURS)
    absent = Absent(project.root)
    assert sorted(absent.skipped()) == sorted(NEIGHBOURS)
    assert [absent.read(path).decode() for path in NEIGHBOURS] == list(NEIGHBOURS)
    assert all(map(absent.is_skipped, (*NEIGHBOURS, "src", "src/a-b", "src/é")))
    assert not any(map(absent.is_skipped, ("src/a", "src/a/b/x", "src/a.p", "sr", "other")))


def test_what_is_tracked_is_not_ignored(project):
    project.write("dist/kept/a.js", "a")
    project.commit()
    project.write(".gitignore", "dist/\n")
    absent = Absent(project.root)
    assert not any(map(absent.is_ignored, ("dist", "dist/kept", "dist/kept/a.js")))
    assert all(map(absent.is_ignored, ("dist/b.js", "dist/kept/b.js")))
