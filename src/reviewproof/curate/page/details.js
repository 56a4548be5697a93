// The open row: its thread, diffs, test and output.

// Everything before the traceback, which would otherwise be out of sight.
const PYTEST_PREAMBLE = /^=+ test session starts [^]*?\n=+ (FAILURES|ERRORS) =+\n/;
const AUTHORS = { model: "by a model", person: "by a person", imported: "imported" };

let loadingDiffs = null;

const fill = (id, ...parts) => byId(id).replaceChildren(...present(parts));
const button = (text, onclick) => Object.assign(element("button", "", text), { onclick });
const notice = (tone, ...parts) => element("div", `notice ${tone}`, parts);
const isLoading = () => byId("details").ariaBusy === "true";

async function openRow(row) {
  const previous = current;
  current = row;
  for (const changed of present([previous, row])) drawRow(changed);
  history.replaceState(null, "", addressOf(row));
  say(row ? "" : "No row matches.");
  byId("details").ariaBusy = true;
  if (!row) return endLoading(false);
  row.item.scrollIntoView({ block: "nearest" });
  try {
    await refresh(row);
    if (row === current) await loadDiffs(row);
  } catch (error) {
    if (row !== current) return;
    if (isLoading()) endLoading(false);
    complain(error.message);
  }
}

function endLoading(hasDetails) {
  Object.assign(byId("details"), { hidden: !hasDetails, ariaBusy: false });
  if (wantsEditor) editor.focus();
  wantsEditor = false;
}

const refresh = (row) => inTurn(async () => showDetails(row, await call("show", row)));

function showDetails(row, details) {
  takeDetails(row, details);
  row.runningSince = details.running === null ? null : Date.now() - 1000 * details.running;
  drawRow(row);
  drawCounts();
  if (row !== current) return;
  if (rowInEditor !== row) {
    fill("diffs");
    for (const column of byId("details").children) column.scrollTop = 0;
  }
  drawThread(row);
  drawCheck(row);
  drawEditor(row);
  drawTexts(row);
  drawTimer();
  endLoading(true);
}

async function loadDiffs(row) {
  loadingDiffs?.abort();
  const { signal } = (loadingDiffs = new AbortController());
  try {
    for (const action of ["stored_diffs", "diffs"]) {
      const diffs = await call(action, row, {}, signal);
      if (row !== current) return;
      fill("diffs", diffs.map((one) => [heading(one.title), one.text ? diff(one.text) : notice("", withCode(one.note))]));
      for (const block of byId("diffs").querySelectorAll("pre")) {
        if (block.textContent.startsWith("@@")) block.scrollTop = block.scrollHeight; // a forge's excerpt ends at the comment
      }
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

function describeProgress({ category, state, stage, reason, detail }) {
  const kept = "The fixer passed the built test from the comment alone.";
  const outcome = state === "kept" ? kept : `Build stopped at the ${stage} stage: ${reason}.\n${detail}`;
  return category ? `Category: ${category}. ${outcome}` : outcome;
}

function drawThread(row) {
  const { title, url, place, thread, progress, check } = row.details;
  const { bug, source } = check.oracle;
  const pull = url && Object.assign(link(url, "", "Pull request"), { target: "_blank", rel: "noreferrer" });
  document.title = `${nameOf(row)} · reviewproof`;
  fill("thread", [
    element("h1", "", title || row.case, " ", badge(row.state, TONES[row.state])),
    element("p", "", element("span", "id", `${nameOf(row)} ${place} `), pull),
    bug && heading(`${source === "planted" ? "Planted" : "Escaped"} bug: ${bug.kind}`),
    thread.map((turn) => remark(turn.speaker && element("strong", "", turn.speaker), turn.text)),
    bug?.fix_message && [
      heading(`The message of the later fix, ${bug.fix_commit?.slice(0, 10) ?? "commit unknown"}`),
      remark(null, bug.fix_message),
      note("If this is a new feature and no bug fix, reject the oracle."),
    ],
    progress && note(describeProgress(progress)),
  ]);
  byId("labels").hidden = !row.labelable;
  byId("testable").ariaPressed = row.testable === true;
  byId("untestable").ariaPressed = row.testable === false;
}

function drawVerdict(side, verdict, shouldPass) {
  const tone = (verdict?.outcome === "passed") === shouldPass ? "good" : "bad";
  fill(`${side}-outcome`, verdict ? badge(verdict.outcome, tone) : badge("not run"));
  fill(side, verdict?.reason && element("b", "", verdict.reason), verdict?.output.replace(PYTEST_PREAMBLE, ""));
}

function flagNotice({ flag, meaning, evidence, repair }) {
  return notice("", element("strong", "", `Flagged ${flag}: ${meaning}.`), note(evidence), element("p", "", `To repair it: ${repair}`));
}

function drawCheck(row) {
  const { check, mistake, flags } = row.details;
  const editAt = (line) => (goToLine(line), editor.focus());
  fill("findings", [
    mistake && !hasConflict(row) && notice("bad", button(`Line ${mistake.line}`, () => editAt(mistake.line)), " ", mistake.message),
    check.problem && notice("bad", check.problem),
    flags.map(flagNotice),
    check.remarks.map(note),
  ]);
  drawVerdict("before", check.before, false);
  drawVerdict("after", check.after, true);
  const tests = namedTests(row).map((id) => button(id, () => (editAt(lineOfTest(id)), byId("editor").scrollIntoView())));
  const folded = ([path, text]) => element("details", "", element("summary", "", `It also uses ${path}`), code(text));
  fill("parts", tests.length && [heading("Only these tests count"), tests], Object.entries(check.oracle.support ?? {}).map(folded));
}

// The line above the editor, and the texts that compete with the one in it.
function drawTexts(row) {
  const { oracle, audit, saved } = row.details.check;
  const author = oracle.bug && oracle.author === "imported" ? "the project's own" : AUTHORS[oracle.author];
  const about = oracle.code ? [audit?.kind, author, !saved && "a draft, not counted"] : [];
  const path = present([oracle.folder, oracle.filename]).join("/");
  fill("file", present([path, about, "Esc leaves the editor "]).join(" · "), isEdited(row) && badge("unsaved", "warn"));
  const competing = (title, text, ...choices) => notice("", element("strong", "", title), element("p", "buttons", choices), code(text));
  fill("texts", [
    hasConflict(row) &&
      competing(
        "Conflict: this test was saved after you began your edit, which is in the editor below.",
        oracle.code,
        button("Save mine in its place", () => overwrite(row)),
        button("Take this one", () => discard(row)),
      ),
    otherTexts(row).map((text) =>
      competing(
        "Another tab typed this, and has not saved it.",
        text.code,
        button("Edit this one", () => switchTo(row, text)),
        button("Delete it", () => deleteText(row, text)),
      ),
    ),
  ]);
}

function drawTimer() {
  const since = current?.startedHere ?? current?.runningSince;
  byId("running").hidden = !since;
  if (since) byId("timer").textContent = `${Math.floor((Date.now() - since) / 1000)} s`;
}
