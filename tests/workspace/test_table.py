import inspect
import pydoc
import subprocess
import sys

from basecoat import Workspace


def test_each_method_is_the_job_of_its_name_and_has_help():
    names = [name for name in vars(Workspace) if not name.startswith("_")]
    page = pydoc.render_doc(Workspace, renderer=pydoc.plaintext)
    for name in names:
        job = getattr(Workspace, name)
        assert (job.__name__, job.__module__.rpartition(".")[0]) == (name, "basecoat.jobs")
        assert inspect.getdoc(job).splitlines()[0] in page


def test_a_job_is_imported_only_when_it_is_used(project):
    code = "import sys, basecoat; basecoat.Workspace().match('a.py'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=project.root, text=True).split()
    assert "basecoat.jobs.matching" in loaded
    assert "basecoat.jobs.recording" not in loaded
