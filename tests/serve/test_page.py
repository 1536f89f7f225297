"""The review page, in a browser."""

import pytest
from browser import DESKTOP, PHONE
from selenium.webdriver import ActionChains, Keys
from serve_support import eventually
from tagging_support import MARKUP

from wikicast.corpus.vocabulary.concepts import Concept, Concepts, Name
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.serve.access import Access
from wikicast.serve.subjects import Subjects

LONG = "Donaudampfschifffahrtsgesellschaftskapitänspatentprüfungsordnung, und wie sie entstand " * 2


class Page:
    def __init__(self, browser, address):
        self.browser, self.address = browser, address

    def open(self, tab, **looks):
        self.browser.open(f"{self.address}/#tab={tab}", **looks)
        return self.settled()

    def settled(self):
        eventually(lambda: self.browser.all("body[aria-busy=false]"))
        return self

    def press(self, *keys):
        for key in keys:
            ActionChains(self.browser.driver).send_keys(key).perform()
            self.settled()

    def paste(self, text):
        self.one("#pasted").send_keys(text, Keys.CONTROL, Keys.ENTER)
        self.settled()

    def one(self, selector):
        return self.browser.all(selector)[0]

    def subjects(self, state=""):
        return [box.get_attribute("value") for box in self.browser.all(f"#choices input{state}")]

    def faults(self):
        """Anything but the page's own calls to its server."""
        return [
            fault for fault in self.browser.faults() if not fault.startswith(self.address) or " " in fault
        ]


@pytest.fixture
def page(browser, address):
    yield Page(browser, address)
    browser.driver.execute_script("window.onbeforeunload = null")
    browser.open("about:blank").driver.get_log("browser")


def stored(service):
    return [(one.document_id, one.labels) for one in service["town"].feedback.decisions()]


def test_a_queue_is_worked_from_the_keyboard(page, service):
    first, second, third, *_ = service["town"].queues.current()["tagged"]
    page.open("tagged")
    assert page.one("#text").text == first.text.as_py() and page.one("#count").text == "0 of 99 decided"
    listed, tags = page.subjects(), page.subjects(":checked")
    assert page.browser.all("#text mark") and listed[0] in tags
    page.press("r", "a", Keys.UP, Keys.SPACE, Keys.SPACE, "4")
    chosen = [label for label in listed if label in {*tags, listed[1]} - {listed[0]} ^ {listed[3]}]
    struck = [
        name.value_of_css_property("text-decoration-line") != "none" for name in page.browser.all(".name")
    ]
    assert struck == [label in tags and label not in chosen for label in listed]
    page.press(Keys.ENTER)
    assert stored(service) == [(first.id, chosen)]
    assert second.id in page.one("#name").text and page.one("#count").text == "1 of 99 decided"
    page.press(Keys.RIGHT)
    assert third.id in page.one("#name").text
    page.press(Keys.LEFT, Keys.LEFT)
    assert page.one("#decided").is_displayed() and page.subjects(":checked") == chosen
    page.press(Keys.RIGHT, "u")
    assert not stored(service) and first.id in page.one("#name").text and page.subjects(":checked") == tags
    assert not page.faults()


def test_a_pasted_text_gets_a_subject_by_its_name_and_is_exported(page, service, tmp_path):
    page.open("paste").paste("The bakery sells cheese at the market")
    assert page.subjects(":checked") == ["Food"] and "bakery" in page.one("#choices .words").text
    page.press("/", f"pas{Keys.ENTER}")
    eventually(lambda: page.subjects(":checked") == ["Food", "History"])
    page.press(Keys.ENTER)
    assert stored(service) == [(None, ["Food", "History"])] and page.one("#decided").is_displayed()
    saving = {"behavior": "allow", "downloadPath": str(tmp_path)}
    page.browser.driver.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
    page.one("[data-format=csv]").click()
    eventually(
        lambda: any("Food;History" in path.read_text() for path in tmp_path.glob("town-decisions.csv"))
    )
    page.one("#withdraw").click()
    assert not page.settled().one("#decided").is_displayed() and not stored(service)


@pytest.mark.parametrize(("width", "dark"), [(PHONE, True), (DESKTOP, False)])
def test_long_names_fit_and_markup_stays_text(page, service, monkeypatch, width, dark):
    names = [Concept("Transport", [Name(LONG)], [MARKUP]), Concept("Music", [Name(MARKUP)])]
    monkeypatch.setattr(service["town"].project, "subjects", Subjects(Vocabulary(Concepts.from_rows(names))))
    page.open("doubtful", width=width, dark=dark)
    while MARKUP not in page.one("#name").text:
        page.press(Keys.RIGHT)
    page.press("/", "img")
    eventually(lambda: len(page.browser.all("#found [role=option]")) == 2)
    assert MARKUP in page.one("#text").text and {LONG.strip(), MARKUP} <= {
        one.text for one in page.browser.all(".name")
    }
    assert page.subjects(":checked") == ["Music"] and page.one(".note.doubtful").is_displayed()
    assert not page.browser.all("img") and not page.faults()
    assert (page.one("body").value_of_css_property("background-color") == "rgba(18, 22, 28, 1)") == dark


def test_the_token_unlocks_the_queues(page, service):
    service.access = Access(False, "sécret")
    page.open("tagged").paste("The choir gives a concert")
    assert page.subjects(":checked") == ["Music"] and not page.one("#save").is_enabled()
    page.one("#token").send_keys("sécret", Keys.ENTER)
    assert len(page.settled().browser.all("#tabs a")) == 4 and not page.one("#sign-in").is_displayed()


def test_a_save_that_fails_keeps_the_choices(page, service, tmp_path):
    page.open("missing").press("a")
    chosen, service.feedback = page.subjects(":checked"), tmp_path
    page.press(Keys.ENTER)
    assert page.one("#status.failed").text and page.subjects(":checked") == chosen


def test_the_api_docs_need_no_network(page):
    page.browser.open(f"{page.address}/v1/ui/")
    eventually(
        lambda: (
            "/v1/projects/{project_id}/learn" in page.browser.text().replace("\n", "").replace("\u200b", "")
        )
    )
    assert not page.faults()
