import os
import shutil

import pytest

from benchmarks import stores
from tests.hooks.hosts import memory
from tests.http.conftest import Server
from tests.report import month
from tests.report.browser import Browser

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FIGURES = "[...document.querySelectorAll('.figures div')].map(one => one.getBoundingClientRect().toJSON())"
SHOWN = "[...document.querySelectorAll('#all > :not([hidden]) .id')].map(id => id.textContent)"

pytestmark = pytest.mark.skipif(not CHROMIUM or os.name == "nt", reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    yield (browser := Browser(CHROMIUM, tmp_path_factory.mktemp("profile")))
    browser.close()


@pytest.fixture
def view(browser, project, tmp_path):
    """Opens the project's report and gives its text, after checking what must hold for every report."""

    def open(**options):
        file = tmp_path / "report.html"
        if not file.exists():
            file.write_text(project.ws.report_text(), "utf-8")
        browser.open(file.as_uri(), **options)
        assert not browser.heard("Log.entryAdded", "Runtime.exceptionThrown", "Page.javascriptDialogOpening")
        assert {sent["request"]["url"] for sent in browser.heard("Network.requestWillBeSent")} <= {
            file.as_uri(),
            "data:,",
        }
        assert browser.value("document.documentElement.scrollWidth <= innerWidth")
        assert browser.value("[...document.links].every(link => document.querySelector(link.hash))")
        return browser.value("document.body.innerText")

    return open


def choose(browser, **values):
    """Set the filters, and return the ids that are then shown."""
    for name, value in values.items():
        field = f"document.forms.filters.elements.{name}"
        browser.value(f"{field}.value = {value!r}; {field}.dispatchEvent(new Event('input', {{bubbles: true}}))")
    return browser.value(SHOWN)


def test_an_empty_repository_says_how_to_start_in_light_and_dark(browser, view):
    colours = []
    for scheme in ("light", "dark"):
        assert "basecoat remember" in view(scheme=scheme)
        colours.append(browser.value("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"))
    assert int(colours[0]) > 200 > 50 > int(colours[1])


def test_the_main_figures_are_on_a_phones_first_screen(browser, project, view):
    denied = sum(agent.denied for agent in month.month(project, days=2, sessions=2))
    for width in (1280, 390):
        assert f"Guards stopped {denied} calls" in view(width=width)
        boxes = browser.value(FIGURES)
        assert len(boxes) == 5
        assert all(box["left"] >= 0 and box["right"] <= width and box["bottom"] < 660 for box in boxes)
        browser.value("for (const row of document.querySelectorAll('details')) row.open = true")
        assert browser.value("document.documentElement.scrollWidth <= innerWidth")


def test_a_row_opens_to_its_whole_text_with_lists_and_code(browser, project, view):
    text = "Long enough. " * 30 + "\n\n- for src/**/*.py\n- second\n\n```sh\nmake a\n  make zebra\n```"
    memory(project, "a:long", text, commands=["alembic upgrade"], guards=[{"forbid-command": "npm install"}])
    memory(project, "a:short", "Short.")
    assert "zebra" not in view()
    assert choose(browser, words="zebra alembic npm") == ["a:long"]
    browser.value("document.querySelector('summary').focus()")
    browser.press("Enter")
    shown = browser.value("[...document.querySelectorAll('[open] :is(li, pre, .run)')].map(one => one.innerText)")
    assert shown == ["for src/**/*.py", "second", "make a\n  make zebra\n", "basecoat show a:long --history"]


def test_filters_are_exact_ignore_accents_and_survive_back(browser, project, view):
    memory(project, "a:cafe", "Le café ferme tôt.", tier="L2", pinned=True)
    memory(project, "a:words", "A hot, stale, pinned cafe at L2.")
    memory(project, "a:other", "Something else.", tier="L2")
    view()
    assert choose(browser, words="CAFÉ") == choose(browser, words="cafe") == ["a:cafe", "a:words"]
    assert choose(browser, words="", heat="hot") == choose(browser, heat="", state="stale") == []
    assert choose(browser, state="pinned") == ["a:cafe"]
    assert choose(browser, state="", tier="L2") == ["a:cafe", "a:other"]
    assert choose(browser, words="tot") == ["a:cafe"]

    browser.value("document.querySelector('nav a').click()")
    browser.open("data:text/html,elsewhere")
    for _ in range(2):
        browser.back()
        assert browser.value(SHOWN) == ["a:cafe"]


def test_a_long_list_is_searched_and_paged_by_keyboard(browser, project, view):
    stores.create(project.root, [f"Note {number} about batch{number % 4:02}." for number in range(1000)])
    assert "1,000 of 1,000" in view()
    assert len(browser.value(SHOWN)) == 20
    browser.press("/", *"BATCH03")
    assert "250 of 1,000" in browser.value("document.querySelector('[role=status]').textContent")
    browser.press(*["Tab"] * 24, "Enter")
    assert len(browser.value(SHOWN)) == 220
    browser.press("/", *" 967")
    assert browser.value(SHOWN) == ["area17:note-967"]


def test_markup_in_a_memory_or_a_file_name_shows_as_text(browser, project, view):
    markup, name = "<script>alert(1)</script>", "<script>alert(2)<img src=x>"
    project.ws.remember(f"Never write </table>{markup} here.", subject="web:tags")
    project.ws.feedback("web:tags", wrong=True, reason='"><img src=y>')
    project.write(f"instructions/{name}.instructions.md", "---\napplyTo: '**'\n---\nBe brief.\n")
    view()
    text = browser.value("document.body.textContent")
    assert all(part in text for part in (markup, name, '"><img src=y>'))
    assert browser.value("[document.scripts.length, document.images.length]") == [1, 0]


def test_the_live_report_opens_with_a_token_as_the_password(browser, project, tmp_path):
    project.ws.remember("Prices are in cents.", subject="money:cents")
    server = Server(project, tmp_path / "log")
    try:
        browser.open(server.url.replace("//", f"//any:{server.read_token}@") + "/report")
        browser.press("/", *"cents")
        assert browser.value("document.querySelector('[role=status]').textContent") == "1 of 1"
        browser.open(server.url.replace("//", f"//any:{server.read_token}@") + "/report?private=true")
        assert browser.value("document.querySelector('h1').textContent") == "The report cannot be shown"
        assert "read-only token cannot" in browser.value("document.body.innerText")
    finally:
        server.stop()
