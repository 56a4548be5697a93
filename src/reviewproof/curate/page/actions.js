// What a person can do to a row. Each call says what they saw, so none overwrites newer work.

const RESTORING = { accepted: "accept_again", rejected: "reject" };
const undoable = []; // the latest last

const seen = (row) => ({ test: row.details.test, state: row.state });

// Does the work, shows the row as it then is, and says what the work returned or threw.
// The result is null if it threw.
async function attempt(row, work) {
  const prefix = () => (row === current ? "" : `${nameOf(row)}: `);
  try {
    const message = await work();
    await refresh(row);
    if (message) say(prefix() + message);
    return { message };
  } catch (error) {
    await refresh(row).catch(() => {});
    complain(prefix() + error.message);
    return null;
  }
}

function send(row, action, fields, message) {
  return attempt(row, () => inTurn(() => call(action, row, fields)).then(() => message));
}

const label = (row, action) => row.labelable && send(row, action, {}, "Saved.");

async function decide(row, state, work) {
  if (row.isDeciding) return say("Wait for the last decision on this row, or cancel its run.");
  row.isDeciding = true;
  const before = row.state;
  const done = await work().finally(() => (row.isDeciding = false));
  if (!done || (state && row.state !== state)) return;
  const isChanged = row.state !== before;
  const after = before === "accepted" ? seen(row) : { state: row.state };
  if (isChanged) undoable.push({ row, undo: () => send(row, RESTORING[before] ?? "undecide", after, "Undone.") });
  if (state && row === current && !editor.hasFocus) move(1);
  say(present([`${nameOf(row)}: ${row.state}.`, isChanged && "Press u to undo.", done.message]).join(" "));
}

const reject = (row) => decide(row, "rejected", () => send(row, "reject", seen(row)));
const undecide = (row) => decide(row, null, () => send(row, "undecide", seen(row)));

function accept(row) {
  if (isEdited(row)) return complain("Save your edit first, or discard it.");
  decide(row, "accepted", () => run(row, "accept", () => seen(row)));
}

function describeRun(row, action, outcome) {
  const { mistake, check } = row.details;
  const draft = check.saved ? "" : " It is kept as a draft.";
  if (outcome === "accepted") return null;
  if (outcome === "cancelled") return `Cancelled.${draft}`;
  if (outcome === "accepted unrun") return "Its test can't be run here, so reviewproof run will verify it.";
  if (outcome === "not verified") {
    const start = action === "accept" ? "This test can't be accepted." : `Not verified.${draft}`;
    throw new Error(`${start} ${mistake ? `Line ${mistake.line}: ${mistake.message}` : check.problem}`);
  }
  const next = { accepted: "", rejected: " It stays rejected until you accept it." }[row.state] ?? " To accept it, press a outside the editor.";
  return `Verified: it fails before and passes after.${next}`;
}

// `prepare` gives the fields of the call.
function run(row, action, prepare) {
  return attempt(row, async () => {
    if (row.startedHere) throw new Error("This test is running. Wait for it, or cancel it.");
    row.startedHere = Date.now();
    say("");
    drawRow(row);
    drawTimer();
    try {
      const outcome = await call(action, row, await prepare());
      await refresh(row);
      return describeRun(row, action, outcome);
    } finally {
      row.startedHere = null;
      drawTimer();
    }
  });
}

function saveDraft(row) {
  const fields = { code: row.edit.code, test: row.edit.base };
  return inTurn(async () => {
    const details = await call("draft", row, fields).catch((error) => {
      throw new Error(`Not saved, but your text is still here. ${error.message}`);
    });
    row.edit.base = details.test;
    showDetails(row, details);
    keepText(row); // whatever was typed meanwhile
    return { test: details.test };
  });
}

const save = (row) => run(row, "save", () => (isEdited(row) ? saveDraft(row) : { test: row.details.test }));
const verify = (row) => (isEdited(row) ? save(row) : run(row, "verify", () => ({ test: row.details.test })));
const cancel = (row) => attempt(row, () => call("cancel", row));

function overwrite(row) {
  const { code } = row.details.check.oracle;
  undoable.push({ row, undo: () => replaceText(row, code, "The other text is back in the editor.") });
  row.edit.base = row.details.test;
  save(row);
}

const replaceText = (row, code, message) => attempt(row, () => (setText(row, code), message));

// Unsaved text goes first. The next time, a draft gives way to the stored test.
async function discard(row) {
  const { code } = row.edit;
  const message = "Discarded. Press u to undo.";
  const discarding = isEdited(row) ? replaceText(row, row.details.check.oracle.code, message) : send(row, "discard", seen(row), message);
  if (await discarding) undoable.push({ row, undo: () => replaceText(row, code, "Undone.") });
}

const switchTo = (row, text) => attempt(row, () => beginEdit(row, text));

async function deleteText(row, text) {
  if (!(await send(row, "keep", { replaces: text }, "Deleted. Press u to undo."))) return;
  undoable.push({ row, undo: () => send(row, "keep", { typed: text }, "Undone.") });
}

function undoLast() {
  const last = undoable.pop();
  if (!last) return say("There is nothing to undo.");
  if (last.row !== current) openRow(last.row);
  last.undo();
}
