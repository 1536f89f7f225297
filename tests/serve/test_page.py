"""The review page, in a browser. Two reviewers have a browser each."""

import json

import pytest
from browser import DESKTOP, PHONE, chromium
from selenium.webdriver import ActionChains, Keys
from serve_support import TOKEN, eventually, serving, stored
from tagging_support import MARKUP

from wikicast.corpus.feedback.store import NewDecision
from wikicast.corpus.vocabulary.concepts import Concept, Concepts, Name
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.serve.access import AccessPolicy
from wikicast.serve.schemas import AcceptanceInfo
from wikicast.serve.subjects import SubjectIndex

LONG = "Donaudampfschifffahrtsgesellschaftskapitänspatentprüfungsordnung, und wie sie entstand " * 2


class Page:
    def __init__(self, browser, address):
        self.browser, self.address = browser, address

    def open(self, tab, name="", token=TOKEN, **looks):
        self.browser.open(f"{self.address}/?token={token}#tab={tab}", **looks)
        self.settled()
        if name:
            self.one("#reviewer").send_keys(name, Keys.ENTER)
        return self

    def close(self):
        self.run("localStorage.clear(); sessionStorage.clear()")
        self.browser.open("about:blank").driver.get_log("browser")

    def run(self, script):
        return self.browser.driver.execute_script(script)

    def intercept_save(self, handler):
        """Pass the response to the next save through a JavaScript function, as a bad network would."""
        self.run(f"""const send = fetch;
            fetch = (url, options) => {{
                if (!url.includes("/decisions")) return send(url, options);
                fetch = send;
                return send(url, options).then({handler});
            }};""")

    def save(self):
        eventually(self.one("#save").is_enabled)
        return self.press(Keys.ENTER)

    def click(self, selector):
        self.one(selector).click()
        return self.settled()

    def document_id(self):
        return self.one("#name").text.partition(" · id ")[2]

    def ticked(self):
        return self.subjects(":checked")

    def status(self):
        return self.one("#status").text

    def settled(self):
        eventually(lambda: self.browser.all("body[aria-busy=false]"))
        return self

    def press(self, *keys):
        for key in keys:
            ActionChains(self.browser.driver).send_keys(key).perform()
            self.settled()
        return self

    def paste(self, text):
        self.one("#pasted").send_keys(text, Keys.CONTROL, Keys.ENTER)
        return self.settled()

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
    page = Page(browser, address)
    yield page
    page.close()


@pytest.fixture(scope="module")
def second_browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def other_page(second_browser, address):
    page = Page(second_browser, address)
    yield page
    page.close()


def test_an_unfamiliar_text_is_pointed_out(page):
    page.open("paste").paste("ᚠᚢᚦᚨᚱᚲ ᚷᚹᚺᚾᛁᛃ ᛇᛈᛉᛊᛏᛒ")
    assert "unlike the documents" in page.one("#caution").text and not page.ticked()


def test_a_queue_is_worked_from_the_keyboard(page, registry):
    first, second, third, *_ = registry["town"].queues.current()["tagged"]
    page.open("tagged")
    assert page.one("#text").text == first.text.as_py() and page.one("#count").text == "0 of 99 decided"
    listed, tags = page.subjects(), page.ticked()
    assert page.browser.all("#text mark") and listed[0] in tags
    page.press("r", "a", Keys.UP, Keys.SPACE, Keys.SPACE, "4")
    chosen = [label for label in listed if label in {*tags, listed[1]} - {listed[0]} ^ {listed[3]}]
    struck = [
        name.value_of_css_property("text-decoration-line") != "none" for name in page.browser.all(".name")
    ]
    assert struck == [label in tags and label not in chosen for label in listed]
    page.press(Keys.ENTER)
    assert stored(registry) == [(first.id, chosen)]
    assert second.id in page.one("#name").text and page.one("#count").text == "1 of 99 decided"
    page.press(Keys.RIGHT)
    assert third.id in page.one("#name").text
    page.press(Keys.LEFT, Keys.LEFT)
    assert page.one("#decided").is_displayed() and page.ticked() == chosen
    page.press(Keys.RIGHT, "u")
    assert not stored(registry) and first.id in page.one("#name").text and page.ticked() == chosen
    assert page.click("#discard").ticked() == tags and TOKEN not in page.browser.driver.current_url
    assert not page.faults()


def test_a_pasted_text_gets_a_subject_by_its_name_and_is_exported(page, registry, tmp_path):
    page.open("paste").paste("The bakery sells cheese at the market")
    assert page.ticked() == ["Food"] and "bakery" in page.one("#choices .words").text
    page.press("/", f"pas{Keys.ENTER}")
    eventually(lambda: page.ticked() == ["Food", "History"])
    page.press(Keys.ENTER)
    assert stored(registry) == [(None, ["Food", "History"])] and page.one("#decided").is_displayed()
    saving = {"behavior": "allow", "downloadPath": str(tmp_path)}
    page.browser.driver.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
    page.one("[data-format=csv]").click()
    eventually(
        lambda: any("Food;History" in path.read_text() for path in tmp_path.glob("town-decisions.csv"))
    )
    page.one("#withdraw").click()
    assert not page.settled().one("#decided").is_displayed() and not stored(registry)


@pytest.mark.parametrize(("width", "dark"), [(PHONE, True), (DESKTOP, False)])
def test_long_names_fit_and_markup_stays_text(page, registry, monkeypatch, width, dark):
    names = [Concept("Transport", [Name(LONG)], [MARKUP]), Concept("Music", [Name(MARKUP)])]
    monkeypatch.setattr(
        registry["town"].project, "subjects", SubjectIndex(Vocabulary(Concepts.from_rows(names)))
    )
    page.open("doubtful", width=width, dark=dark)
    for _ in range(20):
        if MARKUP not in page.one("#name").text:
            page.press(Keys.RIGHT)
    assert MARKUP in page.one("#name").text
    page.press("/", "img")
    eventually(lambda: len(page.browser.all("#found [role=option]")) == 2)
    assert MARKUP in page.one("#text").text and {LONG.strip(), MARKUP} <= {
        one.text for one in page.browser.all(".name")
    }
    assert page.ticked() == ["Music"] and page.one(".note.doubtful").is_displayed()
    assert not page.browser.all("img") and not page.faults()
    assert (page.one("body").value_of_css_property("background-color") == "rgba(18, 22, 28, 1)") == dark


def test_the_token_unlocks_the_queues(page, registry):
    registry.access = AccessPolicy("sécret")
    page.open("tagged", token="outdated").paste("The choir gives a concert")
    assert page.ticked() == ["Music"] and not page.one("#save").is_enabled()
    page.one("#token").send_keys("sécret", Keys.ENTER)
    eventually(lambda: len(page.browser.all("#tabs a")) == 4)
    assert not page.settled().one("#sign-in").is_displayed()


def test_a_restart_with_a_new_token_keeps_the_ticks(page, registry):
    chosen = page.open("tagged").press("4").ticked()
    registry.access = AccessPolicy("restarted")
    page.save().one("#token").send_keys(f"{page.address}/?token=restarted", Keys.ENTER)
    page.settled().click("#save")
    assert [labels for _, labels in stored(registry)] == [chosen]


def test_a_save_to_a_moved_file_fails_and_keeps_the_ticks(page, registry, tmp_path):
    chosen = page.open("missing").press("a").ticked()
    registry.feedback.rename(tmp_path / "moved.sqlite")
    page.save()
    assert "has been moved" in page.one("#status.failed").text and page.ticked() == chosen
    assert not registry.feedback.exists()


def test_two_reviewers_share_a_queue(page, other_page, call):
    pages, saved = {"first": page, "second": other_page}, []
    for name, own in pages.items():
        own.open("tagged", name)
    for _ in range(4):
        for name, own in pages.items():
            saved.append((own.press("4").document_id(), own.ticked(), name))
        assert all(own.save().status().startswith("Saved") for own in pages.values())
    exported = map(json.loads, call("GET", "decisions").iter_lines())
    assert [(row["id"], row["labels"], row["reviewer"]) for row in exported] == saved
    assert len({id for id, _, _ in saved}) == 8
    # A reload keeps the reviewer's own document.
    before = page.document_id()
    page.browser.driver.refresh()
    assert page.settled().document_id() == before and not page.faults()


@pytest.mark.parametrize(("button", "counts"), [("#keep-theirs", "first"), ("#save-mine", "second")])
def test_an_outdated_save_shows_the_other_decision(page, other_page, registry, button, counts):
    ticks = {"first": page.open("tagged", "first").press("3").ticked()}
    ticks["second"] = other_page.open("tagged", "second", width=PHONE).press(Keys.LEFT, "4").ticked()
    assert other_page.one("#open-by").text == "first has this document open too."
    page.save()
    other_page.save().press(Keys.ENTER)
    assert other_page.status().startswith("Not saved") and "by first" in other_page.one("#conflict").text
    names = registry["town"].project.subjects.names(ticks["first"])
    assert [one.text for one in other_page.browser.all("#conflict li")] == names
    assert other_page.ticked() == ticks["second"] and len(stored(registry)) == 1
    assert all("409" in fault for fault in other_page.faults())
    other_page.click(button)
    last = registry["town"].feedback.decisions()[-1]
    assert (last.reviewer, last.labels) == (counts, ticks[counts])
    assert counts == "second" or other_page.ticked() == ticks["first"]


def test_ticks_left_on_a_skipped_document_do_not_replace_a_later_decision(page, other_page, registry):
    chosen = page.open("tagged").press("4").ticked()
    page.press(Keys.RIGHT)
    other_page.open("tagged").save()
    assert page.press(Keys.LEFT).ticked() == chosen
    assert "by anonymous-" in page.save().one("#conflict").text and len(stored(registry)) == 1


@pytest.mark.parametrize(
    "press",
    [
        "document.getElementById('save').click()",
        "document.body.dispatchEvent(new KeyboardEvent('keydown', enter))",
    ],
    ids=["click", "enter"],
)
def test_a_double_press_saves_one_document(page, registry, press):
    first = page.open("tagged").document_id()
    # The second press comes at the worst moment, just after the next document has appeared.
    page.run(f"""const enter = {{key: "Enter", bubbles: true}}, press = () => {press};
        const observer = new MutationObserver(() => {{
            if (document.body.ariaBusy === "true") return;
            observer.disconnect();
            setTimeout(() => {{ press(); window.pressedTwice = true; }}, 100);
        }});
        press();
        observer.observe(document.body, {{attributes: true}});""")
    eventually(lambda: page.run("return window.pressedTwice"))
    assert page.settled().document_id() != first and [id for id, _ in stored(registry)] == [first]


def test_a_retry_after_a_lost_reply_is_one_decision(page, registry):
    page.open("tagged").intercept_save("() => Promise.reject(new TypeError())")
    assert "did not answer" in page.save().status() and len(stored(registry)) == 1
    assert page.save().status().startswith("Saved") and len(stored(registry)) == 1
    assert "undecided" in page.press("u").status() and not stored(registry)


def test_a_slow_save_says_so(page):
    page.open("tagged").intercept_save("(reply) => new Promise((go) => (window.arrive = () => go(reply)))")
    chosen = page.ticked()
    ActionChains(page.browser.driver).send_keys(Keys.ENTER, "4").perform()
    eventually(lambda: page.run("return Boolean(window.arrive)"))
    assert page.status() == "Saving…" and not page.one("#save").is_enabled() and page.ticked() == chosen
    page.run("arrive()")
    assert page.settled().status().startswith("Saved")


def test_undo_keeps_the_ticks_of_both_documents(page):
    first = page.open("tagged").press("4").ticked()
    second = page.save().press("3").ticked()
    assert page.press("u").ticked() == first
    assert page.save().ticked() == second and "not saved" in page.one("#tally").text


def test_undo_says_what_counts_afterwards(page, registry):
    item = registry["town"].queues.current()["tagged"][0]
    registry["town"].feedback.add([NewDecision(item.text.as_py(), ["Food"], item.id, reviewer="first")])
    backup = registry.feedback.read_bytes()
    page.open("tagged", "second").press(Keys.LEFT).save()
    assert "an earlier one counts: by first" in page.press("u").status()
    page.save()
    registry.feedback.write_bytes(backup)
    assert "no longer in the feedback file" in page.press("u").status() and len(stored(registry)) == 1


def test_skip_passes_over_decided_documents(page, registry):
    queue = registry["town"].queues.current()["tagged"]
    registry["town"].feedback.add(
        NewDecision(item.text.as_py(), [], item.id) for item in queue[1:3] + queue[4:]
    )
    page.open("tagged")
    assert [page.press(Keys.RIGHT).document_id() for _ in range(2)] == [queue[3].id, queue[0].id]


def test_ticks_on_a_pasted_text_outlast_suggest_typing_and_undo(page, registry):
    text, box = "The bakery sells cheese at the market", page.open("paste").one("#pasted")
    chosen = set(page.paste(text).press("1", "3").ticked())
    assert "Food" not in chosen and set(page.paste("").ticked()) == chosen
    box.send_keys(" today")
    assert set(page.ticked()) == chosen and not page.one("#save").is_enabled()
    assert set(page.paste("").ticked()) == chosen
    page.save().press("u")
    assert box.get_attribute("value") == f"{text} today" and set(page.ticked()) == chosen
    assert not stored(registry)

    page.save()
    box.clear()
    unsaved = page.paste("The choir gives a concert").press("2").ticked()
    assert set(page.press("u").ticked()) == chosen
    assert page.save().ticked() == unsaved and box.get_attribute("value") == "The choir gives a concert"


def test_the_threshold_is_shown_exactly(page, registry, monkeypatch):
    thresholds = [AcceptanceInfo(aim=0.9, score=0.8487), AcceptanceInfo(aim=0.95, score=0.9)]
    monkeypatch.setattr(registry["town"].project, "thresholds", thresholds)
    assert "84.87% or more" in page.open("tagged").one("#legend").text


@pytest.mark.parametrize("allowed", [False, True])
def test_another_sites_page_reads_suggestions_only_if_it_is_allowed(page, registry, allowed):
    # The first server stands in for the other site: another port is another origin.
    registry.access = AccessPolicy(TOKEN, allowed_origins=(page.address,) if allowed else ())
    with serving(registry) as address:
        page.browser.open(f"{page.address}/health")
        label = page.run(f"""const options = {{
                method: "POST", body: new URLSearchParams({{text: "bus tram"}})
            }};
            return fetch("{address}/v1/projects/town/suggest", options)
                .then(async (reply) => (await reply.json()).results[0].uri, () => "blocked");""")
    assert label == ("Transport" if allowed else "blocked")


def test_the_api_docs_need_no_network(page):
    page.browser.open(f"{page.address}/v1/ui/")
    eventually(
        lambda: (
            "/v1/projects/{project_id}/learn" in page.browser.text().replace("\n", "").replace("\u200b", "")
        )
    )
    assert not page.faults()
