"""What a team's GitLab pipeline, with the files that it includes, means for the jobs that we add."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from basecoat import files, git
from basecoat.errors import BasecoatError
from basecoat.installers.yaml_passage import MAX_BYTES
from basecoat.repo import Repo

_MAX_FILES = 150
"""GitLab's own limit on includes."""
_FOR_MERGE_REQUESTS = re.compile(r"""==\s*["']merge_request_event|\$\{?CI_MERGE_REQUEST_\w+\b\}?(?!\s*(==\s*null|!))""")


class Pipeline:
    """The team's `.gitlab-ci.yml`, with the files of this repository that it includes."""

    def __init__(self, repo: Repo, text: str) -> None:
        self._root = repo.root
        self._included: set[str] = set()
        self.is_whole = True
        """Whether every included file could be read."""
        self._own = _load(text)
        self._parts = [*self._includes(self._own), self._own]

    def stage(self) -> str:
        """Return a stage that exists, as any other would stop the whole pipeline: `test`, or else the first."""
        if not self.is_whole and "stages" not in self._own:
            return ".post"
        listed: Any = next((part["stages"] for part in reversed(self._parts) if "stages" in part), [])
        names = [name for name in _within(listed) if isinstance(name, str)]
        if "test" in names or not names:
            return "test"
        # A `!reference` starts with a hidden key, and is followed by that key's keys.
        if any(name.startswith(".") and name not in (".pre", ".post") for name in names):
            return ".post"
        return next((name for name in names if name != ".pre"), ".post")

    def runs_on_merge_requests(self) -> bool:
        """Return whether the team has merge request pipelines, or no pipeline at all."""
        return not self._own or any(_is_for_merge_requests(one) for one in _within(self._parts))

    def _includes(self, part: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Yield the files that one includes, each after those that it overrides."""
        named = part.get("include") or []
        for one in named if isinstance(named, list) else [named]:
            paths = self._paths(one)
            self.is_whole &= bool(paths)
            for path in paths:
                included = self._read(path)
                if included:
                    yield from self._includes(included)
                    yield included

    def _paths(self, include: Any) -> list[str]:
        """Return the files of this repository that an include always stands for."""
        if isinstance(include, dict) and "rules" not in include:
            include = include.get("local")
        if not isinstance(include, str) or not include.strip("/") or "://" in include:
            return []
        return sorted(git.unignored_files(self._root, include.lstrip("/")))

    def _read(self, path: str) -> dict[str, Any]:
        """Return an included file, or nothing if it has been read before or cannot be."""
        if path in self._included:
            return {}
        self._included.add(path)
        try:
            if len(self._included) <= _MAX_FILES:
                return _load(files.read_text(files.inside(self._root, path), MAX_BYTES))
        except (BasecoatError, OSError, yaml.YAMLError, RecursionError):
            pass
        self.is_whole = False
        return {}


def _load(text: str) -> dict[str, Any]:
    """Return the last document, as an earlier one only declares inputs. Every scalar is a string."""
    documents = list(yaml.load_all(text, yaml.BaseLoader))
    return documents[-1] if documents and isinstance(documents[-1], dict) else {}


def _within(value: Any) -> Iterator[Any]:
    """Yield a value and all that it holds, in order. What several aliases name comes once."""
    waiting, seen = [value], set()
    while waiting:
        one = waiting.pop()
        if id(one) not in seen:
            seen.add(id(one))
            yield one
            if isinstance(one, dict | list):
                waiting += reversed(one.values() if isinstance(one, dict) else one)


def _is_for_merge_requests(value: Any) -> bool:
    """Return whether a value is a rule, a job or an include that asks for merge request pipelines."""
    if not isinstance(value, dict) or value.get("when") == "never":
        return False
    condition, template = value.get("if"), value.get("template")
    return (
        (isinstance(condition, str) and bool(_FOR_MERGE_REQUESTS.search(condition)))
        or (isinstance(template, str) and "MergeRequest-Pipelines" in template)
        or "merge_requests" in _within(value.get("only"))
    )
