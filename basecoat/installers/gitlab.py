"""GitLab's jobs: one checks a change, and one proposes the ladder's moves on a schedule."""

import json

import yaml

from basecoat.installers import source, writer, yaml_passage
from basecoat.repo import Repo
from basecoat.templating import render

PIPELINE = ".gitlab-ci.yml"
_SKELETON = "# GitLab CI, begun by `basecoat install gitlab`.\n"


def install(repo: Repo, given: str = "") -> list[str]:
    """Add the jobs to the end of the pipeline, and make them the one writer of moves."""
    passage = yaml_passage.Passage(repo, PIPELINE, _SKELETON)
    jobs = render(
        "ci/gitlab.yml.j2",
        source=source.choose(given, passage.body),
        stage=json.dumps(_stage(passage)),
        # Beside branch pipelines, ours would be a merge request's only job, and pass it without the team's tests.
        on_merge_requests=not passage.find() or "merge_request" in passage.theirs.lower(),
    )
    return passage.write(jobs, after=len(passage.theirs.rstrip("\r\n"))) + writer.choose(repo, "ci")


def uninstall(repo: Repo) -> list[str]:
    changed = yaml_passage.Passage(repo, PIPELINE, _SKELETON).remove()
    return changed + writer.choose(repo, "local") if changed else []


def installed(repo: Repo) -> bool:
    return yaml_passage.holds_one(repo, PIPELINE)


def notes(repo: Repo) -> list[str]:
    return [
        "Put an access token with `write_repository` into the protected, masked CI/CD variable BASECOAT_PUSH_TOKEN.",
        "Add a pipeline schedule for the default branch.",
    ]


def _stage(passage: yaml_passage.Passage) -> str:
    """Return `test`, or the first of the pipeline's own stages if it has none of that name."""
    found = passage.find("stages")
    listed = found[1].value if found and isinstance(found[1], yaml.SequenceNode) else []
    names = [one.value for one in listed if isinstance(one, yaml.ScalarNode) and not one.value.startswith(".")]
    return str(names[0]) if names and "test" not in names else "test"
