"""One browser and one server for all the page's tests. Each test puts its own backend behind it."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from streamlp.service.http.access import Access
from streamlp.service.http.api import serving
from tests.service.expected import TOKEN

expect.set_options(timeout=30_000)  # only a failure waits that long


class Site:
    def __init__(self):
        self.url = self.backend = None

    def __getattr__(self, name):
        return getattr(self.backend, name)

    def steer(self, **changes):
        return self.backend.steer(**changes)

    def graphs(self):
        return self.backend.graphs() if self.backend else {}


class Reader:
    """Someone with a browser tab, who fails the test if a script does."""

    def __init__(self, window):
        self.page = window.new_page()
        self.problems, self.requests = [], []
        self.page.on("pageerror", lambda error: self.problems.append(error))
        self.page.on("console", self._note)
        self.page.on("request", lambda request: self.requests.append(request.url))

    def _note(self, message):
        if not message.text.startswith("Failed to load resource"):  # any status but 2xx
            self.problems.append(message.text)

    def open(self, url, token=TOKEN):
        """Signed in already, if there is a token."""
        if token:
            self.page.add_init_script(f"sessionStorage['streamlp token /'] = '{token}'")
        self.page.goto(url)
        return self.page

    def wait_a_minute(self):
        """Moves the page's clock on, and has it ask for the status at once."""
        self.page.evaluate("() => { const now = Date.now; Date.now = () => now() + 60000; }")
        self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    @contextmanager
    def impatient(self):
        """Meanwhile the page waits a thirtieth as long for an answer."""
        self.page.evaluate("""() => {
            const timeout = (window.usualTimeout = AbortSignal.timeout.bind(AbortSignal));
            AbortSignal.timeout = (ms) => timeout(ms / 30);
        }""")
        self.wait_a_minute()
        yield
        self.page.evaluate("() => { AbortSignal.timeout = window.usualTimeout; }")


@pytest.fixture
def reader(browser, window, request):
    """A parameter gives the settings of another device."""
    reader = Reader(browser.new_context(**request.param) if hasattr(request, "param") else window)
    yield reader
    reader.page.close()
    assert reader.problems == []
    assert all(url.startswith("http://127.0.0.1:") for url in reader.requests)


@pytest.fixture(scope="module")
def site():
    site = Site()
    with serving(site, Access(0, token=TOKEN)) as site.url:
        yield site
