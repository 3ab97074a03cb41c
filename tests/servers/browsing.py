"""Driving the report in real browsers, through WebDriver."""

import itertools
import os
import shutil
import time
from urllib.parse import urlencode

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from serving import tool

DESKTOP, PHONE = (1280, 900), (390, 800)
_NOTE_TROUBLES = """() => {
  window.troubles = [];
  addEventListener("error", (event) => troubles.push(event.message));
  addEventListener("unhandledrejection", (event) => troubles.push(String(event.reason)));
  addEventListener("securitypolicyviolation", (event) => troubles.push(`blocked ${event.blockedURI}`));
}"""

_BRING_INTO_VIEW = """
const found = [...document.querySelectorAll(arguments[0])].find((one) => one.innerText.includes(arguments[1]));
found.scrollIntoView({ block: "center" });
return found;
"""


def _on_path(program):
    return shutil.which(program) or pytest.fail("Install Debian's chromium and chromium-driver.", pytrace=False)


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = _on_path("chromium"), True
    for flag in ("--headless", "--disable-gpu", "--disable-background-networking", "--disable-component-update"):
        options.add_argument(flag)
    if os.geteuid() == 0:  # it does not start as root otherwise
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(_on_path("chromedriver"), env=_environment()))


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = str(tool("firefox/bin/FirefoxApp/firefox")), True
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    options.set_preference("remote.events.async.touch.enabled", True)  # so that a finger can scroll
    options.set_preference("dom.ipc.processPrelaunch.enabled", False)
    driver = str(tool("firefox/bin/geckodriver"))
    return webdriver.Firefox(options, webdriver.FirefoxService(driver, env=_environment()))


def _environment():
    return {**os.environ, "TZ": "UTC", "LANG": "en_US.UTF-8"}


class Page:
    """One browser's tab. Elements are named by CSS selectors."""

    def __init__(self, driver):
        self.driver, self.run = driver, driver.execute_script
        self.size, self.loads = None, itertools.count()
        driver.command_executor.client_config.websocket_interval = 0.005
        driver.script.add_preload_script(_NOTE_TROUBLES)

    def open(self, address, size=DESKTOP):
        self.check()
        if size != self.size:
            viewport, self.size = {"width": size[0], "height": size[1]}, size
            self.driver.browsing_context.set_viewport(self.driver.current_window_handle, viewport)
        file, mark, fragment = address.partition("#")
        self.driver.get(f"{file}?{next(self.loads)}{mark}{fragment}")  # the query makes it a new load
        self.wait()
        return self

    def wait(self):
        eventually(lambda: self.run("return document.body.dataset.drawn === location.hash"))

    def follow(self, **filters):
        """Go to a link that has these filters."""
        self.run("location.hash = arguments[0]", urlencode(filters))
        self.wait()

    def figure(self, name, within="#tiles"):
        return self.text(f"{within} [data-figure={name}]")

    def find(self, words):
        """Put these words in the search box, in place of any others."""
        self.click("[name=find]")
        self.run("document.activeElement.select()")
        self.press(words)
        self.wait()

    def check(self):
        """The page must have raised no error, and asked for nothing that its policy forbids."""
        assert self.run("return window.troubles?.splice(0) ?? []") == []

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map((one) => one.innerText)", selector)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def click(self, selector, words=""):
        """Click the first that has these words, clear of the header that stays on screen."""
        self.run(_BRING_INTO_VIEW, selector, words).click()

    def choose(self, name, label):
        """By keys, since ChromeDriver's click on an option sends no input event."""
        labels = self.run("return [...arguments[0].options].map((one) => one.text)", box := self.one(f"[name={name}]"))
        box.send_keys(Keys.HOME, Keys.ARROW_DOWN * labels.index(label))

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()


def eventually(check):
    """Wait until `check` gives something true, and return it."""
    deadline = time.monotonic() + 20
    while not (found := check()):
        assert time.monotonic() < deadline, "The page did not get there."
        time.sleep(0.02)
    return found
