"""Opens reports in Chromium, in light and dark and at two widths, and leaves screenshots by them.

Usage: browse.py TEXT PAGE:TITLE,...
Each page must show TEXT as text, and a chart under each title.
"""

import sys
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

FACTS = """
const box = element => element.getBoundingClientRect();
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const shade = colour => Number(colour.match(/\\d+/)[0]);
const drawn = section => all('rect, circle, polygon', section).some(it => box(it).width > 2);
return {
  text: document.body.innerText,
  charts: all('section').filter(drawn).map(it => it.querySelector('h2').innerText),
  foreign: all('img, script, link').length + performance.getEntriesByType('resource').length,
  overflow: document.documentElement.scrollWidth - innerWidth,
  cut: all('text').filter(it => box(it).left < 0 || box(it).right > innerWidth).length,
  page: shade(getComputedStyle(document.body).backgroundColor),
  ink: shade(getComputedStyle(document.body).color),
  height: document.documentElement.scrollHeight,
};
"""


def resize(browser: Any, width: int, height: int) -> None:
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
        "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})


def check(browser: Any, page: Path, text: str, titles: list[str]) -> None:
    for scheme, width in (("light", 960), ("dark", 960), ("light", 360), ("dark", 360)):
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        resize(browser, width, 800)
        browser.get(page.resolve().as_uri())
        facts = browser.execute_script(FACTS)
        where = (page.name, scheme, width, facts)
        assert text in facts["text"] and "bottleneck" in facts["text"], where
        assert set(titles) <= set(facts["charts"]), where
        assert facts["foreign"] == 0 and facts["overflow"] <= 0 and facts["cut"] == 0, where
        assert (facts["page"] - facts["ink"]) * (1 if scheme == "light" else -1) > 150, where
        resize(browser, width, facts["height"])
        browser.save_screenshot(str(page.with_name(f"{page.stem}-{scheme}-{width}.png")))


def main() -> None:
    options: Any = webdriver.ChromeOptions()
    # Its sandbox does not start under root. It is kept off the network.
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-background-networking",
                 "host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE localhost"):
        options.add_argument("--" + flag)
    with webdriver.Chrome(service=Service("chromedriver"), options=options) as browser:
        for argument in sys.argv[2:]:
            name, _, titles = argument.partition(":")
            check(browser, Path(name), sys.argv[1], titles.split(","))


if __name__ == "__main__":
    main()
