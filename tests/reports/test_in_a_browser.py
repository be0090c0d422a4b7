"""The HTML report as browsers lay it out.

Playwright drives Chromium. It needs a Firefox of its own build, so Selenium drives the stock one.
"""

import os
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.browser

DESKTOP, PHONE, PAPER = 1200, 360, 700
SUITE = r"""
import numpy as np, pytest, pytest_modelquality as mq

random = np.random.default_rng(0)
LONG = "Home & Garden > Kitchen & Dining > {} > Spare parts and accessories"
NAMES = [
    LONG.format("Cookware"), LONG.format("Appliances"), "unbroken_" * 12, "日本語\u3000ラベル",
    "می\u200cشود", "عربي", "👩\u200d💻",
]  # fmt: skip

def scored(skill, rows=4000):
    y, shop = np.arange(rows) % 5 == 0, np.array(NAMES)[np.arange(rows) % 7]
    score = 1 / (1 + np.exp(1 - random.normal(skill * y)))
    return mq.Predictions(y, y_score=score, columns={"shop": shop})

OLD, NEW = scored(3), scored(1.5)

def test_comparison():
    mq.assert_no_regression(NEW, OLD)

def test_slices():
    mq.assert_recall(NEW, by="shop", min=0.6, max=0.9, confidence=0.95)

def test_cost():
    mq.assert_expected_cost(NEW, fn=3e8, fp=1e7, max=9e7)

def test_names():
    y, other = random.choice(NAMES, (2, 700))
    guess = np.where(random.random(700) < 0.7, y, other)
    mq.assert_recall(mq.Predictions(y, guess), per_class=True, min=0.9)

def test_many_classes():
    y = np.repeat(np.arange(100), 2000)
    guess = np.where((y % 7 == 0) & (random.random(len(y)) < 0.3), (y + 1) % 100, y)
    mq.assert_recall(mq.Predictions(y, guess), per_class=True, min=0.9)

@pytest.mark.xfail(reason="being relabelled")
def test_known():
    mq.assert_accuracy(NEW, min=0.99)

@pytest.mark.skip(reason="no GPU")
def test_skipped(preds):
    pass

def test_bad_input():
    mq.assert_recall(NEW, cls="unknown", min=0.5)
"""

# Whatever sticks out of the card or figure that holds it, unless it is there to be scrolled to.
CUT_OFF = """[...document.querySelectorAll("td, th, p, li, h1, h2, h3, figcaption")].filter(one => {
    const scroller = one.closest(".scroll");
    if (scroller && getComputedStyle(scroller).overflowX == "auto") return false;
    const holder = one.closest("figure, .card, body").getBoundingClientRect();
    const edge = Math.min(holder.right, document.documentElement.clientWidth);
    return one.getBoundingClientRect().right > edge + 1 || one.scrollWidth > one.clientWidth + 1;
}).map(one => one.textContent)"""
BRIGHTNESS = "+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"
VIOLATIONS = """axe.run().then(found => found.violations.map(
    one => `${one.id}: ${one.nodes[0].html} ${one.nodes[0].failureSummary}`))"""
# For each line such as "recall[name] = 0.7", how far the number is to the right of the name.
GAPS = """[...document.querySelectorAll("article p > bdi:only-child")]
    .filter(name => name.nextSibling.data.startsWith("] = ")).map(name => {
        const range = new Range();
        range.setStart(name.nextSibling, 4);
        range.setEnd(name.nextSibling, 9);
        return range.getBoundingClientRect().left - name.getBoundingClientRect().right;
    })"""


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.fail(f"{names[0]} is not on PATH")


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "test_model.py").write_text(SUITE, encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "--modelquality-html=r.html"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
    run = subprocess.run(command, cwd=folder, env=env, capture_output=True)
    assert b"5 failed, 1 passed, 1 skipped, 1 xfailed" in run.stdout
    return (folder / "r.html").as_uri()


@pytest.fixture(scope="module")
def axe():
    from axe_playwright_python.sync_playwright import Axe

    return Axe().axe_script


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        path = program("chromium", "chromium-browser", "google-chrome")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(chromium, address):
    page = chromium.new_page()

    def visit(width, **media):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(**media)
        page.goto(address)
        return page

    yield visit
    page.close()


@pytest.mark.parametrize(("width", "media"), [
    (DESKTOP, "screen"), (800, "screen"), (PHONE, "screen"), (PAPER, "print"),
])  # fmt: skip
def test_nothing_is_cut_off(visit, width, media):
    page = visit(width, media=media)
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize(("width", "theme"), [(DESKTOP, "light"), (PHONE, "dark")])
def test_axe_finds_no_fault(visit, axe, width, theme):
    page = visit(width, color_scheme=theme)
    page.evaluate(axe)
    assert page.evaluate(VIOLATIONS) == []


def test_the_theme_follows_the_system_but_not_onto_paper(visit):
    assert visit(DESKTOP, color_scheme="light").evaluate(BRIGHTNESS) > 200
    assert visit(DESKTOP, color_scheme="dark").evaluate(BRIGHTNESS) < 50
    printed = visit(PAPER, color_scheme="dark", media="print")
    assert printed.evaluate("getComputedStyle(document.body).color") == "rgb(27, 34, 48)"


def test_a_phone_shows_a_matrixs_rates_without_scrolling(visit):
    matrix = visit(PHONE).locator("figure.large").first
    box = matrix.get_by_role("columnheader", name="f1").bounding_box()
    assert box["x"] + box["width"] <= PHONE


def test_a_wide_matrix_keeps_its_row_heads_when_it_is_scrolled(visit):
    scroller = visit(DESKTOP).locator("figure.large .scroll").last
    head = scroller.get_by_role("rowheader").first
    before = head.bounding_box()["x"]
    assert scroller.evaluate("one => (one.scrollLeft = 100, one.scrollLeft)") > 10
    assert head.bounding_box()["x"] == pytest.approx(before, abs=2)


def test_no_value_or_limit_breaks_in_two_on_paper(visit):
    lines = "all => all.map(one => one.getClientRects().length)"
    assert set(visit(PAPER, media="print").locator(".limit span").evaluate_all(lines)) <= {0, 1}


def test_a_number_stays_after_a_name_that_is_written_from_the_right(visit):
    gaps = visit(DESKTOP).evaluate(GAPS)
    assert gaps
    assert min(gaps) > 0


def test_the_page_asks_for_nothing_else(visit, address):
    page, requests, messages = visit(DESKTOP), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.reload()
    assert (requests, messages) == ([address], [])


def test_firefox_lays_it_out_too(address, axe):
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program("firefox-esr", "firefox"), True
    options.add_argument("-headless")
    options.set_preference("layout.css.prefers-color-scheme.content-override", 0)  # Dark.
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as firefox:
        firefox.get(address)
        for width in (PHONE, DESKTOP):
            size = {"width": width, "height": 800}
            firefox.browsing_context.set_viewport(firefox.current_window_handle, viewport=size)
            assert firefox.execute_script("return innerWidth") == width
            assert firefox.execute_script(f"return {CUT_OFF}") == []
        assert firefox.execute_script(f"return {BRIGHTNESS}") < 50
        assert min(firefox.execute_script(f"return {GAPS}")) > 0
        firefox.set_script_timeout(120)
        assert firefox.execute_script(f"{axe}; return {VIOLATIONS}") == []
