import os
import shutil
from importlib import resources

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = (
    "--headless=new --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1240,900"
).split()


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium or chromedriver is absent")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    profile = f"--user-data-dir={tmp_path_factory.mktemp('profile')}"
    for flag in [*FLAGS, profile, *["--no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(flag)
    # Given a driver, selenium looks for none and downloads nothing.
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


class Page:
    """An open page, as its reader sees it."""

    def __init__(self, browser):
        self.browser = browser

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def all(self, selector):
        script = (
            "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
        )
        return self.run(script, selector)

    def one(self, selector):
        return self.all(selector)[0]

    def texts(self, selector):
        return self.run("return arguments[0].map(e => e.innerText.trim())", self.all(selector))

    def text(self, selector="body"):
        return self.texts(selector)[0]

    def names(self):
        return self.texts(".listing tbody a")

    def focused(self):
        return self.browser.switch_to.active_element

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def click(self, selector, text):
        element = self.all(selector)[self.texts(selector).index(text)]
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def open(self, name):
        self.click(".listing tbody a", name)

    def close(self):
        self.press(webdriver.Keys.ESCAPE)
        WebDriverWait(self.browser, 10, 0.02).until(lambda _: not self.all("dialog"))

    def reopen(self):
        """As a colleague who was sent the address would."""
        address = self.browser.current_url
        self.browser.get("about:blank")
        self.browser.get(address)

    def emulate(self, *, width=1240, scheme="light", media="screen"):
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.browser.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"media": media, "features": features}
        )

    def violations(self):
        """What axe-core finds, by rule."""
        if not self.run("return 'axe' in window"):
            axe = resources.files("selenium_axe_python") / "axe-core" / "axe.min.js"
            self.run(axe.read_text(encoding="utf-8"))
        found = self.run("return axe.run({resultTypes: ['violations']}).then(r => r.violations)")
        return {each["id"]: [node["html"][:200] for node in each["nodes"][:3]] for each in found}


@pytest.fixture
def view(browser, tmp_path):
    """Opens HTML from a file. The test fails if the page logs an error or a blocked request."""
    page = Page(browser)

    def opened(html, fragment=""):
        file = tmp_path / "report.html"
        file.write_text(html, encoding="utf-8")
        browser.get("about:blank")
        browser.get(file.as_uri() + fragment)
        return page

    page.emulate()
    yield opened
    assert browser.get_log("browser") == []
