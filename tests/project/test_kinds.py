import pytest

from basecoat.project.file_kinds import kinds_of

CASES = {
    ("code",): "src/app.py lib/Contest.java cmd/latest.go web/Page.vue docs/conf.py src\\win\\main.cpp src/attest/a.rs",
    ("tests", "code"): """tests/test_a.py pkg/a_test.go src/a.spec.tsx src/__tests__/a.js spec/user_spec.rb conftest.py
        app/src/androidTest/A.kt Lib.Tests/A.cs Tests/AppTests/A.swift vitest.config.ts""",
    ("tests",): "tests/data/a.json src/snapshots/a.snap pytest.ini",
    ("docs",): "README.md docs/guide.rst docs/img/a.png CHANGELOG tests/README.md docs/testing/plan.md mkdocs.yml",
    ("deps",): "package.json web/pnpm-lock.yaml Cargo.lock go.mod requirements/dev.txt A/A.csproj app/build.gradle.kts",
    ("ci",): ".github/workflows/test.yml .gitlab-ci.yml Jenkinsfile .circleci/config.yml .github/actions/a/index.js",
    (): "logo.png .gitignore tsconfig.json",
}


@pytest.mark.parametrize(("kinds", "paths"), CASES.items())
def test_kinds_of_files(kinds, paths):
    assert {path: kinds_of(path) for path in paths.split()} == dict.fromkeys(paths.split(), kinds)
