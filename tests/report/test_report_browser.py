"""The page in Chromium, as on a desk and on a phone."""

import json
import shutil

import pytest
from report_samples import cpu, save, sick_cluster, tour

from polystream_report.cli import main

webdriver = pytest.importorskip("selenium.webdriver", reason="python3-selenium is not installed")
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER = shutil.which("chromedriver")
pytestmark = pytest.mark.skipif(not (BROWSER and DRIVER), reason="needs chromium and its driver")

LABEL = "</td><script>document.title='run'</script><img src=missing.png> &amp; $x$"
HOST = '"><b>alpha</b>'
SCREENS = {"wide": (1280, 800), "narrow": (360, 740)}


@pytest.fixture(scope="module")
def page_url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    rows = [row | {"host": HOST} for row in [*tour(), cpu("nstream", label=LABEL)]]
    assert main(["html", str(save(folder / "r.csv", rows)), "-o", str(folder / "page.html")]) == 0
    return (folder / "page.html").as_uri()


@pytest.fixture(scope="module")
def chromium():
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = BROWSER
    # Chromium's sandbox refuses to start as root, which CI is.
    for argument in ("--headless=new", "--no-sandbox", "--disable-dev-shm-usage"):
        options.add_argument(argument)
    # The browser's own update checks stay off the network; the page's requests are still logged.
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    driver = webdriver.Chrome(service=Service(DRIVER), options=options)
    yield driver
    driver.quit()


@pytest.fixture(params=SCREENS)
def browser(request, chromium, page_url):
    width, height = SCREENS[request.param]
    screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}
    chromium.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    chromium.get("about:blank")
    chromium.get_log("performance")
    chromium.get(page_url)
    assert chromium.execute_script("return innerWidth") == width
    yield chromium
    assert chromium.get_log("browser") == []


def each(browser, selector, expression):
    script = f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})"
    return browser.execute_script(script, selector)


def sorted_by(browser, heading):
    position = each(browser, "#bandwidth th", "e.textContent").index(heading)
    browser.find_elements("css selector", "#bandwidth th button")[position].click()
    return each(browser, f"#bandwidth td:nth-child({position + 1})", "e.textContent")


def test_the_page_asks_for_nothing_but_itself(browser, page_url):
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    urls = [e["params"]["request"]["url"] for e in events if e["method"].endswith("WillBeSent")]
    assert [url for url in urls if not url.startswith("data:")] == [page_url]


def test_the_verdict_is_on_the_first_screen_and_nothing_spills_sideways(browser):
    order = ["verdict", "plots", "machine", "bandwidth", "latency", "sources"]
    assert each(browser, "section", "e.id") == order
    assert each(browser, "#verdict", "e.getBoundingClientRect().bottom < innerHeight") == [True]
    assert each(browser, "html", "e.scrollWidth <= e.clientWidth") == [True]
    assert each(browser, ".scroll", "e.scrollWidth <= e.clientWidth") == [True] * 2
    drawn = each(browser, "img", "e.naturalWidth > 0 && e.clientWidth > 320")
    assert len(drawn) >= 10
    assert all(drawn)


def test_numbers_sort_as_numbers_with_unknowns_last(browser):
    for descending in (False, True):
        *rates, unknown = sorted_by(browser, "GB/s")
        assert rates == sorted(rates, key=float, reverse=descending)
        assert unknown == ""


def test_sizes_and_words_sort(browser):
    sizes = list(dict.fromkeys(sorted_by(browser, "array")))
    assert sizes[6:10] == ["256 KiB", "512 KiB", "1 MiB", "2 MiB"]
    kernels = sorted_by(browser, "kernel")
    assert kernels == sorted(kernels)


def test_labels_and_hosts_stay_text(browser):
    assert browser.title == f"Memory bandwidth of {HOST}"
    assert LABEL in each(browser, "td", "e.textContent")
    assert each(browser, "b b, h1 *, td *", "e.tagName") == []


@pytest.fixture(scope="module")
def cluster_url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    options = ["--max-pictures=0", "--max-rows=50", "-o", str(folder / "page.html")]
    assert main(["html", str(save(folder / "r.csv", sick_cluster())), *options]) == 0
    return (folder / "page.html").as_uri()


def test_a_clusters_first_screen_has_every_node_and_fault_and_nothing_is_cut_off(
    browser, cluster_url
):
    browser.get(cluster_url)
    assert each(browser, "h2", "e.textContent")[0] == "50 of 64 nodes pass"
    if browser.execute_script("return innerWidth") > 1000:
        in_view = "e.getBoundingClientRect().bottom < innerHeight"
        assert each(browser, ".grid > div, #faults tbody tr", in_view) == [True] * (64 + 14)
    browser.find_element("css selector", "summary").click()
    assert each(browser, "html, .scroll", "e.scrollWidth <= e.clientWidth") == [True] * 3
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    try:
        a4 = {"width": 688, "height": 1000, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", a4)
        assert each(browser, "html, table", "e.scrollWidth <= innerWidth") == [True] * 3
    finally:
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
