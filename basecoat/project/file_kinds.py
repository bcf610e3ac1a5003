"""The kinds of a file, told from its path alone.

Hooks import this, so it looks names up in sets and compiles no regular expression.
"""

KINDS = ("code", "tests", "docs", "deps", "ci")
GLOBS = {
    "code": tuple(f"**/*.{suffix}" for suffix in (
        "c", "cpp", "cs", "go", "java", "js", "jsx", "kt", "php", "py", "rb", "rs", "swift", "ts", "tsx",
    )),
    "tests": ("**/test/**", "**/tests/**", "**/__tests__/**", "**/spec/**",
              "**/test_*", "**/*_test.*", "**/*.test.*", "**/*.spec.*"),
    "docs": ("**/docs/**", "**/*.md", "**/*.mdx", "**/*.rst"),
    "deps": ("**/package.json", "**/pyproject.toml", "**/requirements*.txt", "**/Cargo.toml", "**/go.mod",
             "**/Gemfile", "**/pom.xml", "**/build.gradle*", "**/*.csproj"),
    "ci": ("**/.github/workflows/**", "**/.gitlab-ci.yml", "**/.circleci/**", "**/Jenkinsfile"),
}  # fmt: skip
"""The commonest files of each kind, for a host that knows only globs."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_CODE_SUFFIXES = _names("""
    asm astro axaml bash bat c cc cjs clj cljc cljs cpp cr cs cshtml css cts cu cuh cxx d dart el elm erb erl ex exs
    f90 fish fs fsi fsx gd gleam glsl go gql graphql groovy h haml hbs heex hh hpp hrl hs html hxx ipynb java jl js
    jsx kt kts less lisp lua m metal mjs ml mli mm mts nim nix nu php pl pm prisma proto ps1 psm1 py pyi pyx r rake
    razor rb rkt rs sass scala scss sh sol sql svelte swift tf thrift ts tsx twig v vb vue wgsl xaml zig zsh
""")
_DOCS_SUFFIXES = _names("adoc asciidoc markdown md mdx org qmd rdoc rst")
_DOCS_FOLDERS = _names("doc docs documentation man .changeset changelog.d newsfragments")
_DOCS_STEMS = _names("changelog changes contributing history news readme")
_DOCS_NAMES = _names("book.toml mkdocs.yaml mkdocs.yml")

_TEST_FOLDERS = _names("""
    __fixtures__ __mocks__ __snapshots__ __tests__ cypress e2e spec test test-d testdata testing tests unittest
    unittests
""")
_TEST_FOLDER_ENDINGS = ("-test", "-tests", "_test", "_tests", ".test", ".tests", "-e2e")
_TEST_STEMS = _names("conftest test tests")
_TEST_STEM_ENDINGS = (
    ".cy",
    ".e2e",
    ".spec",
    ".test",
    ".test-d",
    "-spec",
    "-test",
    "_spec",
    "_test",
    "_tests",
    "_unittest",
)
_TEST_SUFFIXES = _names("ambr bats feature golden snap")
_TEST_SETTINGS = ("cypress.config.", "jest.config.", "phpunit.xml", "playwright.config.", "pytest.ini", "vitest.")

_DEPS_NAMES = _names("""
    berksfile brewfile build.gradle build.gradle.kts build.sbt build.zig.zon bun.lockb cargo.toml cartfile
    composer.json conanfile.py conanfile.txt deno.json deno.jsonc deps.edn directory.packages.props environment.yaml
    environment.yml gemfile go.mod go.sum go.work libs.versions.toml mix.exs module.bazel npm-shrinkwrap.json
    package-lock.json package.json package.resolved package.swift packages.config packages.lock.json
    paket.dependencies pipfile pixi.toml pnpm-lock.yaml pnpm-workspace.yaml podfile pom.xml project.clj pubspec.yaml
    pyproject.toml rebar.config setup.cfg setup.py stack.yaml vcpkg.json
""")
_DEPS_SUFFIXES = _names("cabal csproj fsproj gemspec lock lockfile podspec vbproj")

_CI_FOLDERS = _names(".azure-pipelines .buildkite .ci .circleci .gitlab-ci .teamcity .woodpecker")
_CI_PATHS = ("/.github/workflows/", "/.github/actions/", "/.gitea/workflows/", "/.forgejo/workflows/", "/.gitlab/ci/")
_CI_STEMS = _names("""
    .appveyor .cirrus .drone .gitlab-ci .travis .woodpecker appveyor azure-pipelines bitbucket-pipelines bitrise
    buildspec cloudbuild codemagic jenkinsfile
""")


def kinds_of(path: str) -> tuple[str, ...]:
    """Return the kinds of the file at a repository-relative path, the most telling first.

    A test in a programming language is `("tests", "code")`. An image or a tool's settings have no kind.
    """
    *folders, name = path.replace("\\", "/").split("/")
    stem, _, suffix = name.rpartition(".")
    if not stem:
        stem, suffix = name, ""
    suffix = suffix.lower()

    if _is_ci(folders, stem.lower()):
        return ("ci",)
    if _is_deps(folders, name.lower(), suffix):
        return ("deps",)
    kinds = []
    if _is_test(folders, stem, suffix) or name.lower().startswith(_TEST_SETTINGS):
        kinds.append("tests")
    elif _is_docs(folders, stem.lower(), suffix) or name.lower() in _DOCS_NAMES:
        kinds.append("docs")
    if suffix in _CODE_SUFFIXES:
        kinds.append("code")
    return tuple(kinds)


def _is_ci(folders: list[str], stem: str) -> bool:
    inside = f"/{'/'.join(folders)}/"
    return stem in _CI_STEMS or not _CI_FOLDERS.isdisjoint(folders) or any(path in inside for path in _CI_PATHS)


def _is_deps(folders: list[str], name: str, suffix: str) -> bool:
    if name in _DEPS_NAMES or suffix in _DEPS_SUFFIXES or name.startswith("package@swift"):
        return True
    is_list = "requirements" in name or name.startswith("constraints") or folders[-1:] == ["requirements"]
    return is_list and suffix in ("txt", "in")


def _is_test(folders: list[str], stem: str, suffix: str) -> bool:
    if suffix in _TEST_SUFFIXES:
        return True
    if suffix in _DOCS_SUFFIXES and (stem.lower() in _DOCS_STEMS or _in_docs(folders) or "spec" in folders):
        return False
    if any(map(_is_test_folder, folders)):
        return True
    if suffix not in _CODE_SUFFIXES:
        return False
    lower = stem.lower()
    if lower in _TEST_STEMS or lower.startswith("test_") or lower.endswith(_TEST_STEM_ENDINGS):
        return True
    return stem.endswith(("Test", "Tests"))


def _is_test_folder(folder: str) -> bool:
    lower = folder.lower()
    if lower in _TEST_FOLDERS or lower.endswith(_TEST_FOLDER_ENDINGS):
        return True
    # Gradle's source sets and Xcode's targets: androidTest, testFixtures, AppUITests.
    return folder.endswith(("Test", "Tests")) or (folder.startswith("test") and folder[4:5].isupper())


def _is_docs(folders: list[str], stem: str, suffix: str) -> bool:
    if suffix in _DOCS_SUFFIXES:
        return True
    if stem in _DOCS_STEMS and suffix in ("", "txt"):
        return True
    return _in_docs(folders) and suffix not in _CODE_SUFFIXES


def _in_docs(folders: list[str]) -> bool:
    return any(folder.lower() in _DOCS_FOLDERS for folder in folders)
