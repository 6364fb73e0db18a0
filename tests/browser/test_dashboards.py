"""The real Neo4j Browser, in headless Chromium."""

import io
import json
import secrets
import shutil
from importlib.resources import files
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

import kb
from kb.views.dashboards import favourites, saved, style

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
WAIT = 30_000
ODD = "<script>\"'`"
PASTE = """text => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  document.activeElement.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
}"""

pytestmark = [pytest.mark.browser, pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")]

# What some of each dashboard's queries must draw, or else list.
DRAWN = {
    "explanation": 5,
    "consequences": 11,
    "why": 4,
    "formula-graph": 8,
    "causal-graph": 7,
    "undercuts": 4,
}
LISTED = {"latest-facts": "Deploy(db", "root-causes": "9.98", "extensions": "extension 2", "equations": "jellyfish"}


@pytest.fixture(scope="module")
def stored(address):
    with kb.connect() as base:
        if base.browser_url is None:
            pytest.skip("only the private server serves the dashboards")
        surfer, outage = models = [
            base.load(str(files("kb.examples") / file), name=f"test_{secrets.token_hex(6)}")
            for file in ("surfer.scm", "outage.clm")
        ]
        outage.add_facts(str(files("kb.examples") / "outage.facts"), [("Calls", ODD, "nowhere")])
        outage.explain("Alert(checkout, errors, 2026-03-01T14:07)")
        outage.trace()
        yield SimpleNamespace(base=base, surfer=surfer, outage=outage, argued=surfer.argue("submersion given drowning"))
        for model in models:
            base.drop(model.name)


@pytest.fixture(scope="module")
def page(stored, address):
    """Browser, signed in from the link that an answer prints."""
    with sync_api.sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        page = chromium.new_page(viewport={"width": 1500, "height": 900})
        page.goto(stored.argued.url)
        page.fill("input[data-testid=password]", address.password)
        page.click("[data-testid=connect]")
        page.wait_for_selector("pre.runnable i")
        page.wait_for_selector("[data-testid=styleResetButton]")
        yield page
        chromium.close()


def latest(page):
    return page.get_by_test_id("frame").first


def open_dashboard(page, name, **inputs):
    page.get_by_test_id("pagination-1").click()
    for _ in range(list(saved.DASHBOARDS).index(name) + 1):
        page.get_by_test_id("guideNextSlide").dispatch_event("click")
    expect(page.get_by_role("heading", name=saved.DASHBOARDS[name].title).last).to_be_visible()
    for key, value in inputs.items():
        page.fill(f"input[value-for={key}]", value)
        # Browser copies an input into its queries when a key goes up.
        page.press(f"input[value-for={key}]", "End")


def play(page, query):
    page.locator("pre.runnable", has_text=query.question).locator("i").dispatch_event("click")
    frame = latest(page)
    expect(frame.get_by_test_id("frameCommand")).to_contain_text(query.question, timeout=WAIT)
    expect(frame.get_by_test_id("cypherFrameSidebarTable")).to_be_visible(timeout=WAIT)
    return frame


def close(frame):
    """A graph that stays open keeps its simulation running."""
    frame.get_by_title("Close", exact=True).dispatch_event("click")


def test_an_answers_link_draws_its_arguments_and_undercuts_in_our_colours(page):
    page.click("[data-testid=editor-Run]")
    frame = latest(page)
    expect(frame.locator("g.node")).to_have_count(4, timeout=WAIT)
    expect(frame.locator("g.relationship")).to_have_count(4, timeout=WAIT)
    expect(frame.locator(f"g.node circle[fill='{style.PAINTS['Undecided'].fill}']")).to_have_count(4)
    expect(frame.locator("g.node", has_text="submersion")).to_have_count(2)
    close(frame)


@pytest.mark.parametrize("name", saved.DASHBOARDS)
def test_a_dashboard_runs_its_queries_on_the_model_typed_in(page, stored, name):
    open_dashboard(page, name, model=getattr(stored, saved.DASHBOARDS[name].examples["model"]).name)
    for query in saved.on(name):
        frame = play(page, query)
        if query.name in DRAWN:
            expect(frame.locator("g.node")).to_have_count(DRAWN[query.name], timeout=WAIT)
        if query.name in LISTED:
            expect(frame.get_by_test_id("frameContents")).to_contain_text(LISTED[query.name], timeout=WAIT)
        close(frame)


def test_an_odd_constant_can_be_typed_and_is_drawn_as_text(page, stored):
    open_dashboard(page, "timeline", model=stored.outage.name, entity=ODD.replace("'", "\\'"))
    frame = play(page, saved.query("static-facts"))
    expect(frame.locator("g.node")).to_have_count(3, timeout=WAIT)
    assert ODD in map(str.strip, frame.locator("g.node").all_text_contents())
    assert json.dumps(ODD) in "".join(frame.locator("g.node").all_text_contents())
    assert frame.locator("script").count() == 0


def test_the_favourites_set_their_parameters_and_colours(page, stored):
    with ZipFile(io.BytesIO(favourites.archive())) as packed:
        scripts = [packed.read(f"causal-kb/{name}.cypher").decode() for name in ("style", "parameters")]
    for script in (":style reset", *scripts, saved.query("explanation").text):
        page.click("[data-testid=activeEditor] .monaco-editor")
        page.keyboard.press("ControlOrMeta+a")
        # Pasted, since the editor would close the brackets of typed text.
        page.evaluate(PASTE, script.replace("outage", stored.outage.name))
        page.click("[data-testid=editor-Run]")
        expect(latest(page).get_by_test_id("frameCommand")).to_contain_text(script.splitlines()[-1][:12], timeout=WAIT)
    expect(latest(page).locator(f"g.node circle[fill='{style.AMBER.fill}']")).to_have_count(1, timeout=WAIT)
