"""Follow a page of the manual as its reader would.

A fenced block whose first line is a file's name, as in `# config.yaml`, is saved under that name. In a
`console` block, each line that starts with `$ ` is run, and the lines below it are its output. Other blocks
are not run. A page with the comment `<!-- Continues tutorials/NAME.md -->` starts in that tutorial's folder.
"""

import os
import re
import subprocess

import requests
from support import BIN, ROOT

DOCS = ROOT / "docs"
TUTORIALS = sorted((DOCS / "tutorials").glob("*.md"))
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$|-report\.png", re.M | re.S)
COMMAND = re.compile(r"^\$ (.+)\n((?:(?!\$ ).*\n)*)", re.M)
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "WIKICAST_TOKEN"}
_ENVIRONMENT["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"


def continuations(tutorial):
    marker = f"<!-- Continues tutorials/{tutorial.name} -->"
    return [page for page in sorted(DOCS.glob("how-to/*.md")) if marker in page.read_text()]


def save_first_decision(link):
    """Do what the tutorial's reader does on the review page, through the routes that the page calls."""
    address, token = link.split("/?token=")
    session, project = requests.Session(), f"{address}/v1/projects/notes"
    session.headers["Authorization"] = f"Bearer {token}"
    sheet = session.get(f"{project}/queues/tagged", timeout=60).json()["sheet"]
    ticked = [choice["uri"] for choice in sheet["choices"] if choice["selected"]]
    decision = {"text": sheet["text"], "document_id": sheet["document_id"], "subjects": ticked}
    session.post(f"{project}/decisions", json=decision, timeout=60).raise_for_status()


def _serve(command, folder, review):
    """Start the server on a free port, call `review` with its link, and stop it."""
    with subprocess.Popen(
        [*command.split(), "--port", "0"],
        cwd=folder,
        env=_ENVIRONMENT,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as server:
        try:
            printed = ""
            while "/v1/" not in printed:
                line = server.stdout.readline()
                assert line, f"{command} ended:\n{printed}"
                printed += line
            review(re.search(r"http://\S+token=\w+", printed)[0])
        finally:
            server.terminate()
    return re.sub(r"token=\w+", "token=...", re.sub(r":\d+/", ":5000/", printed))


def _run(command, folder, should_fail):
    result = subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        env=_ENVIRONMENT,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert bool(result.returncode) == should_fail, f"{command} printed:\n{result.stdout}"
    # A terminal shows a progress bar for the jobs, and the profile's path is this installation's.
    return re.sub(
        r"^(\d+ of \d+ jobs done|Using workflow specific profile).*\n", "", result.stdout, flags=re.M
    )


def follow(page, folder, review=save_first_decision, at_report=None):
    """Run a page's commands in `folder`, and return the page with what they printed now.

    `review` is called with the server's link, and `at_report` where the page shows a picture of a report.
    """

    def rerun(match):
        command, shown = match.groups()
        if command.startswith("wikicast serve"):
            return f"$ {command}\n{_serve(command, folder, review)}"
        return f"$ {command}\n{_run(command, folder, should_fail='wikicast error:' in shown)}"

    def apply(block):
        language, text = block.groups()
        if not language and at_report:
            at_report()
        if name := re.match(r"# (\w+\.\w+)\n", text or ""):
            (folder / name[1]).write_text(text)
        return f"```console\n{COMMAND.sub(rerun, text)}```" if language == "console" else block[0]

    return BLOCK.sub(apply, page.read_text())
