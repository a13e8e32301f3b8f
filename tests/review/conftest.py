import shutil

import pytest
from playwright.sync_api import sync_playwright

from selfqe.review.page import write_review_page


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium,
            args=["--disable-gpu", "--disable-quic", "--disable-background-networking"],
        )


@pytest.fixture
def context(browser):
    """An offline browser. The test fails if a page logs an error, or asks for any other file."""
    complaints, requests = [], []
    with browser.new_context(offline=True) as context:
        context.set_default_timeout(20_000)
        context.on("weberror", lambda error: complaints.append(error.error))
        context.on("console", lambda message: complaints.append(message.text))
        context.on("request", lambda request: requests.append(request.url))
        yield context
    assert complaints == []
    assert all(url.startswith("file:") and ".html" in url for url in requests)


@pytest.fixture
def show(context, tmp_path):
    """Writes a page, and opens it in a new tab."""

    def open_page(assessments, title="Review", **options):
        path, page = tmp_path / f"review{len(context.pages)}.html", context.new_page()
        write_review_page(assessments, path, title=title, **options)
        page.goto(path.as_uri())
        return page

    return open_page
