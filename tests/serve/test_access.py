"""Who may call what: the token, other origins, and DNS rebinding."""

import base64
from dataclasses import replace

import pytest
import requests
from serve_support import TOKEN, WITH_TOKEN, serving, stored

from wikicast.errors import WikicastError
from wikicast.serve.access import AccessPolicy, parse_origin

TEXT = "The tram and the bus stop at the medieval castle archive"
NEED_TOKEN = [
    ("POST", "suggest", {"data": {"text": TEXT, "similar": "true"}}),
    ("POST", "suggest-batch?similar=true", {"json": {"documents": [{"text": TEXT}]}}),
    ("POST", "learn", {"json": [{"text": TEXT, "subjects": [{"uri": "History"}]}]}),
    ("POST", "decisions", {"json": {"text": TEXT, "subjects": []}}),
    ("POST", "sheet", {"json": {"text": TEXT}}),
    ("GET", "decisions", {}),
    ("GET", "queues", {}),
    ("GET", "queues/missing", {}),
    ("PUT", "lease", {"json": {"text": TEXT}}),
    ("DELETE", "lease", {}),
]
SUGGESTIONS = [
    ("POST", "suggest", {"data": {"text": TEXT}}),
    ("POST", "suggest-batch", {"json": {"documents": [{"text": TEXT}]}}),
]
LABELS = [("GET", "subjects?query=tra", {})]
PROJECTS = [("GET", "/v1/projects", {}), ("GET", "/v1/projects/town", {}), ("GET", "/v1/vocabs", {})]
ELSEWHERE = "https://elsewhere.example"


@pytest.fixture
def statuses(call):
    def of(routes, headers):
        return {call(method, route, headers, **options).status_code for method, route, options in routes}

    return of


@pytest.mark.parametrize(
    "headers",
    [
        {},  # another user of the machine, or any visitor behind nginx's default proxy_pass
        {"Host": "localhost:5000", "Origin": "http://localhost:5000", "Sec-Fetch-Site": "same-origin"},
        {"Host": "annif.example", "X-Forwarded-For": "192.0.2.1"},  # Annif's clients, under any name
        {"Host": "192.0.2.7:5000", "Origin": "http://192.0.2.7:5000"},
        {"Host": "annif.example", "Origin": "https://annif.example"},
        {"Authorization": "Bearer "},
        {"Authorization": "Bearer wrong"},
        {"Authorization": "Basic é"},
    ],
)
def test_without_the_token_there_are_only_suggestions(statuses, registry, headers):
    assert statuses([*NEED_TOKEN, ("DELETE", "decisions/1", {})], headers) == {403} and not stored(registry)
    assert statuses(SUGGESTIONS + PROJECTS, headers) == {200}


@pytest.mark.parametrize(
    "headers",
    [
        WITH_TOKEN,
        WITH_TOKEN | {"Host": "a.example", "Origin": "http://a.example"},
        # The review page behind a proxy that rewrites Host, with and without TLS.
        WITH_TOKEN | {"Origin": "https://a.example", "Sec-Fetch-Site": "same-origin"},
        WITH_TOKEN | {"Origin": "http://a.example", "X-Review-Session": "1"},
        {"Authorization": f"Basic {base64.b64encode(f'any:{TOKEN}'.encode()).decode()}"},
    ],
)
def test_with_the_token_there_is_everything(call, statuses, headers):
    assert statuses(NEED_TOKEN + SUGGESTIONS + LABELS + PROJECTS, headers) == {200, 201, 204}
    assert len(call("POST", "suggest", headers, data={"text": TEXT, "similar": 1}).json()["similar"]) == 3


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": ELSEWHERE},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_origin_gets_nothing_even_with_the_token(call, statuses, headers):
    assert statuses(NEED_TOKEN + SUGGESTIONS + LABELS + PROJECTS, WITH_TOKEN | headers) == {403}
    assert "--allow-origin" in call("GET", "/v1/projects", headers).json()["detail"]
    preflight = call("OPTIONS", "suggest-batch", headers | {"Access-Control-Request-Method": "POST"})
    assert not preflight.ok and "Access-Control-Allow-Origin" not in preflight.headers


@pytest.mark.parametrize("name", ["rebound.example:5000", "127.0.0.1.rebound.example"])
def test_a_page_under_a_rebound_name_gets_no_labels(statuses, registry, name):
    # Browsers send Origin with a POST to the page's own origin, and not with a GET.
    posting, getting = {"Host": name, "Origin": f"http://{name}"}, {"Host": name}
    for own_header in ({}, {"X-Review-Session": "1"}):
        assert statuses(NEED_TOKEN + SUGGESTIONS, posting | own_header) == {403}
        assert statuses(LABELS, getting | own_header) == {403}
    assert statuses(LABELS, {}) == {200}
    registry.access = replace(registry.access, allowed_origins=(f"http://{name}",))
    assert statuses(SUGGESTIONS, posting) == statuses(LABELS, getting) == {200}


@pytest.mark.parametrize("allowed", [ELSEWHERE, "*"])
def test_an_allowed_origin_gets_suggestions_and_needs_the_token_for_the_rest(registry, allowed):
    registry.access = AccessPolicy(TOKEN, allowed_origins=(allowed,))
    page = {"Origin": ELSEWHERE, "Sec-Fetch-Site": "cross-site"}
    with serving(registry) as address:
        project = f"{address}/v1/projects/town"
        preflight = requests.options(
            f"{project}/learn", headers=page | {"Access-Control-Request-Method": "POST"}
        )
        for reply in (preflight, requests.post(f"{project}/suggest", {"text": TEXT}, headers=page)):
            assert reply.ok and reply.headers["Access-Control-Allow-Origin"] == allowed
        assert requests.get(f"{project}/decisions", headers=page).status_code == 403
        assert requests.get(f"{project}/decisions", headers=page | WITH_TOKEN).ok
        assert requests.get(project, headers={"Origin": "https://third.example"}).ok == (allowed == "*")


def test_origins_are_spelt_as_browsers_send_them():
    given = ["HTTP://A.example:80/", "https://a.example:8443", "http://[::1]:3000", "*"]
    assert list(map(parse_origin, given)) == ["http://a.example", *given[1:]]
    for wrong in ("a.example", "https://a.example/opac", "https://*.example", "null", ""):
        with pytest.raises(WikicastError, match="a scheme and a host"):
            parse_origin(wrong)
