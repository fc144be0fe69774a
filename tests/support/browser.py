"""The system's Chromium."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def open_browser_page():
    """Yield a new page. Without Chromium the test is skipped, or fails in CI."""
    chromium_path = shutil.which("chromium")
    if not chromium_path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium_path) as browser:
        yield browser.new_page()
