// The entry point of the review page: connects its controls to their actions, and opens the first project.

import { request, requestJson } from "./api.js";
import { discardTicks, download, save, saveOverConflict, undoLastSave, undoShownDecision } from "./decisions.js";
import { $, element, setStatus } from "./dom.js";
import { handleKey, isTextField } from "./keys.js";
import { goBack, language, openProject, openTab, projectPath, reload, skip, suggest } from "./navigation.js";
import { render } from "./render.js";
import { startSearch } from "./search.js";
import { reviewerName, setToken } from "./session.js";
import { PASTE, documentOf, hasDrafts, state, updateDraft } from "./state.js";

const LEASE_RENEWAL_MS = 30_000;
// A page that was left open gives its document up after this long.
const IDLE_LIMIT_MS = 15 * 60_000;
// The project and the tab that the page's address names.
const linked = new URLSearchParams(location.hash.slice(1));
let projects = [];
let lastActivity = Date.now();

const findProject = (id) => projects.find(({ project_id }) => project_id === id) ?? projects[0];

function askForToken() {
  $("sign-in").hidden = false;
  $("token").select();
  $("token").focus();
}

/** Make an event handler that runs one action at a time, and shows its message or its error. */
function exclusive(action) {
  return async (event) => {
    event?.preventDefault();
    if (state.isBusy) return render();
    state.isBusy = true;
    try {
      // The action starts first, for it may read a control that rendering resets.
      const running = action(event);
      render();
      setStatus((await running) ?? "");
    } catch (error) {
      setStatus(error.message, true);
      // A server that made its own token has another after a restart.
      if (error.status === 403) askForToken();
    }
    state.isBusy = false;
    render();
  };
}

async function signIn() {
  // The whole printed link may be pasted.
  const given = $("token").value;
  setToken(/[?&]token=([^&#\s]+)/.exec(given)?.[1] ?? given);
  try {
    await request(projectPath("queues"));
  } catch (error) {
    throw error.status === 403 ? new Error(`The server did not accept that token. ${error.message}.`) : error;
  }
  $("sign-in").hidden = true;
  // After a restart of the server, the reviewer goes on with the same document.
  return state.isSignedIn ? "Signed in." : openProject(state.project, linked.get("tab"));
}

function renewLease() {
  const isReviewing = state.tab !== PASTE && state.sheet && Date.now() - lastActivity < IDLE_LIMIT_MS;
  if (!isReviewing || state.isBusy) return;
  const options = { method: "PUT", json: documentOf(state.sheet), query: { reviewer: reviewerName() } };
  // A lost lease does no harm, for the server refuses an outdated save.
  request(projectPath("lease"), options).catch(() => {});
}

/** Pasting outside the text fields replaces the text, so that the keys can stay on the subjects after a save. */
function pasteNextText(event) {
  const text = event.clipboardData.getData("text/plain");
  if (state.tab !== PASTE || state.isBusy || isTextField(event.target) || !text.trim()) return;
  $("pasted").value = text;
  $("paste").requestSubmit();
}

addEventListener("keydown", handleKey);
addEventListener("paste", pasteNextText);
addEventListener("beforeunload", (event) => hasDrafts() && event.preventDefault());
for (const type of ["keydown", "pointerdown"]) addEventListener(type, () => (lastActivity = Date.now()));
setInterval(renewLease, LEASE_RENEWAL_MS);

// A tick made while a save is under way would be neither saved nor kept.
$("choices").addEventListener("click", (event) => state.isBusy && event.preventDefault());
$("choices").onchange = () => {
  state.isJustSaved = false;
  updateDraft();
  render();
};
$("reviewer").onchange = renewLease; // other reviewers see the name on the lease
$("pasted").oninput = render;
$("paste").onsubmit = exclusive(suggest);
$("save").onclick = exclusive(save);
$("save-mine").onclick = exclusive(saveOverConflict);
$("keep-theirs").onclick = $("discard").onclick = exclusive(discardTicks);
$("undo").onclick = exclusive(undoLastSave);
$("withdraw").onclick = exclusive(undoShownDecision);
$("previous").onclick = exclusive(goBack);
$("next").onclick = exclusive(skip);
$("tabs").onclick = exclusive(({ target }) => target.dataset.tab && openTab(target.dataset.tab));
$("project").onchange = exclusive(() => openProject(findProject($("project").value), state.tab));
$("language").onchange = exclusive(reload);
$("sign-in").onsubmit = exclusive(signIn);
for (const button of $("export").children) button.onclick = exclusive(() => download(button.dataset.format));
startSearch((query) => requestJson(projectPath("subjects"), { query: { query, language: language() } }));

exclusive(async () => {
  ({ projects } = await requestJson("projects"));
  $("project").replaceChildren(...projects.map(({ project_id }) => element("option", project_id)));
  return openProject(findProject(linked.get("project")), linked.get("tab"));
})();
