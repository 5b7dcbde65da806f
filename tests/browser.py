"""Headless Chromium, driven as a user would drive it."""

import os
import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --disable-smooth-scrolling "
    "--window-size=1400,1000"
)
PATIENCE = 90  # seconds, for a machine that runs other tests meanwhile


@contextmanager
def chromium(downloads):
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    driver_program = shutil.which("chromedriver")
    if not (program and driver_program):
        pytest.skip("the page is not tested in a browser: install chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # as root, Chromium starts only without its sandbox
    for flag in FLAGS.split() + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver_program)) as driver:
        yield Page(driver, Path(downloads))


def _is_usable(element):
    return element.is_displayed() and element.is_enabled()


class Page:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def wait(self, condition):
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                if found := condition():
                    return found
            except WebDriverException:  # the page is being replaced
                pass
            assert time.monotonic() < deadline, (self.faults(), self.text("body"))
            time.sleep(0.1)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector):
        """The first such element that can be seen, once there is one and the page's scripts have run."""
        script = """return document.readyState === 'complete'
            && [...document.querySelectorAll(arguments[0])].find(one => one.checkVisibility())"""
        return self.wait(lambda: self.driver.execute_script(script, selector))

    def text(self, selector):
        (text,) = self.wait(lambda: [self.find(selector).text])  # it may be replaced between finding and reading
        return text

    def button(self, words):
        path = f"//*[self::button or self::a or self::summary or self::label][contains(normalize-space(), '{words}')]"
        return self.wait(lambda: next(filter(_is_usable, self.driver.find_elements(By.XPATH, path)), None))

    def click(self, words):
        self.button(words)
        self.settle()  # a reply could replace the button, or move it from under the pointer
        button = self.button(words)
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", button)
        button.click()

    def go(self, words):
        """Click what leads to another screen, and wait for that."""
        with self.leaving():
            self.click(words)

    @contextmanager
    def leaving(self):
        self.driver.execute_script(
            "window.isOld = true; document.querySelectorAll('.problem').forEach(one => one.remove())"
        )
        yield
        state = """
            const refusal = document.querySelector('form:not([aria-busy]) .messages .problem');
            if (window.isOld) return refusal && refusal.textContent;
            return document.readyState === 'complete'"""
        outcome = self.wait(lambda: self.driver.execute_script(state))
        assert outcome is True, outcome

    def type(self, selector, text):
        field = self.find(selector)
        field.clear()
        field.send_keys(text)

    def select(self, selector, words):
        Select(self.find(selector)).select_by_visible_text(words)

    def upload(self, file):
        self.all("input[type=file]")[0].send_keys(str(file))

    def drop(self, file):
        self.driver.execute_script(
            """const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([arguments[1]], arguments[0]));
            document.body.dispatchEvent(new DragEvent('drop', {dataTransfer, bubbles: true}));""",
            file.name,
            file.read_text(encoding="utf-8"),
        )

    def paste(self, selector, text):
        self.driver.execute_script(
            """const [field, text] = arguments, clipboardData = new DataTransfer();
            clipboardData.setData('text/plain', text);
            field.focus();
            if (field.dispatchEvent(new ClipboardEvent('paste', {clipboardData, cancelable: true})))
                document.execCommand('insertText', false, text);""",
            self.find(selector),
            text,
        )

    def download(self, words, ending):
        for file in self.downloads.glob("*"):
            file.unlink()
        self.click(words)
        return self.wait(lambda: next((one for one in self.downloads.glob(f"*{ending}") if one.stat().st_size), None))

    def point_at(self, row):
        """The mouse's move to a sample on the map, ready to be performed."""
        self.find("#map[data-drawn]")
        x, y = self.driver.execute_script(
            """const plot = document.querySelector('#map .plot');
            plot.scrollIntoView({block: 'center'});
            const view = JSON.parse(document.querySelector('#map script').textContent).views[0];
            const {xaxis, yaxis} = plot._fullLayout, point = view.rows.indexOf(arguments[0]);
            const corner = plot.getBoundingClientRect();
            const along = (axis, values) => axis._offset + axis.l2p(values[point]);
            return [corner.x + along(xaxis, view.x), corner.y + along(yaxis, view.y)];""",
            row,
        )
        move = ActionChains(self.driver, duration=0)
        move.w3c_actions.pointer_action.move_to_location(round(x), round(y))
        return move

    def settle(self):
        """Wait for what the screen is still fetching or drawing."""
        unfinished = "#progress[data-busy], #outlook:not([data-drawn]):not(:has(> .problem))"
        self.wait(lambda: not self.all(unfinished))

    def rows(self):
        return self.driver.execute_script(
            "return [...document.querySelectorAll('.picks [data-row]')].map(one => +one.dataset.row)"
        )

    def values(self):
        return self.driver.execute_script("return [...document.querySelectorAll('.value')].map(one => one.value)")

    def faults(self):
        """Scripts' errors and breaches of the security policy since the last call. Refusals are no faults."""
        lines = [entry["message"] for entry in self.driver.get_log("browser")]
        return [line for line in lines if "status of 4" not in line or "/static/" in line]
