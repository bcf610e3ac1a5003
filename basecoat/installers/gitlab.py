"""GitLab's jobs: one checks a change, and one proposes the ladder's moves on a schedule."""

import json

from basecoat.installers import source, writer, yaml_passage
from basecoat.installers.gitlab_pipeline import Pipeline
from basecoat.repo import Repo
from basecoat.templating import render

PIPELINE = ".gitlab-ci.yml"
_SKELETON = "# GitLab CI, begun by `basecoat install gitlab`.\n"


def install(repo: Repo, given: str = "") -> list[str]:
    """Add the jobs to the end of the pipeline, and make them the one writer of moves."""
    passage = yaml_passage.Passage(repo, PIPELINE, _SKELETON)
    pipeline = _pipeline(repo, passage)
    jobs = render(
        "ci/gitlab.yml.j2",
        source=source.choose(given, passage.body),
        stage=json.dumps(pipeline.stage()),
        # Beside branch pipelines, ours would be a merge request's only job, and pass it without the team's tests.
        on_merge_requests=pipeline.runs_on_merge_requests(),
    )
    changed = passage.write(jobs, after=len(passage.theirs.rstrip("\r\n")))
    return changed + writer.choose(repo, "ci")


def uninstall(repo: Repo) -> list[str]:
    changed = yaml_passage.Passage(repo, PIPELINE, _SKELETON).remove()
    if changed:
        changed += writer.choose(repo, "local")
    return changed


def installed(repo: Repo) -> bool:
    return yaml_passage.holds_one(repo, PIPELINE)


def notes(repo: Repo) -> list[str]:
    said = [
        "Put an access token with `write_repository` into the protected, masked CI/CD variable BASECOAT_PUSH_TOKEN.",
        "Add a pipeline schedule for the default branch. It starts your own jobs too, unless their rules leave out "
        "schedules: look at those that deploy or release.",
    ]
    if not _pipeline(repo, yaml_passage.Passage(repo, PIPELINE, _SKELETON)).is_whole:
        said.append("Some included files could not be read; see that basecoat-check runs on your next merge request.")
    return said


def _pipeline(repo: Repo, passage: yaml_passage.Passage) -> Pipeline:
    with passage.parsing():
        return Pipeline(repo, passage.theirs)
