// Typed text goes to the server at once. Until it has arrived, the browser keeps it too.
// A row's `edit` has the editor's `code`, and as `base` the digest of the test that it began from.

const UNSENT = "unsent ";
const RETRY_MILLISECONDS = 2000;
const unsent = new Map(); // calls, by the id of their text
let retry = null;

const isSameCode = (a, b) => a.replace(/\n+$/, "") === b.replace(/\n+$/, "");
const isEdited = (row) => !isSameCode(row.edit.code, row.details.check.oracle.code);
const hasConflict = (row) => isEdited(row) && row.edit.base !== row.details.test;

// Texts that other tabs have typed for this row.
function otherTexts({ details, edit }) {
  const isMine = ({ id, code }) => id === edit.id || (id === edit.replaces?.id && code === edit.replaces.code);
  return details.unsaved.filter((text) => !isMine(text));
}

// Go on from an unsaved text under a new id: the tab that typed it may still be open.
function beginEdit(row, text) {
  const { code, base } = text ?? { code: row.details.check.oracle.code, base: row.details.test };
  row.edit = { id: crypto.randomUUID(), base, code, replaces: text };
}

function takeDetails(row, details) {
  const follows = row.edit && !isEdited(row);
  Object.assign(row, details.row, { details });
  if (!row.edit) beginEdit(row, details.unsaved.at(-1));
  if (follows && isEdited(row)) row.edit.code = details.check.oracle.code;
  if (!isEdited(row)) row.edit.base = details.test;
}

function setText(row, code) {
  if (code === row.edit.code) return;
  row.edit.code = code;
  if (!isEdited(row)) row.edit.base = row.details.test;
  keepText(row);
  row.unsaved = isEdited(row) || otherTexts(row).length > 0;
  drawRow(row);
  if (row === current) drawTexts(row);
}

function keepText(row) {
  const { replaces, ...typed } = row.edit;
  const fields = { case: row.case, name: row.name, typed, replaces };
  unsent.set(typed.id, fields);
  withStorage((storage) => storage.setItem(UNSENT + typed.id, JSON.stringify(fields)));
  inTurn(sendUnsent);
}

async function sendUnsent() {
  let problem = null;
  for (const [id, fields] of [...unsent]) {
    try {
      await call("keep", null, fields);
      if (unsent.get(id) !== fields) continue;
      unsent.delete(id);
      withStorage((storage) => storage.removeItem(UNSENT + id));
    } catch (error) {
      problem = `What you typed is only in this browser for now. ${error.message}`;
    }
  }
  Object.assign(byId("unsent"), { textContent: problem, hidden: !problem });
  clearTimeout(retry);
  if (problem) retry = setTimeout(() => inTurn(sendUnsent), RETRY_MILLISECONDS);
}

function sendLeftovers() {
  const left = withStorage((storage) => Object.entries(storage).filter(([key]) => key.startsWith(UNSENT))) ?? [];
  for (const fields of left.map(([, value]) => JSON.parse(value))) {
    const row = findRow(fields.case, fields.name);
    if (!row) continue;
    row.unsaved = true;
    unsent.set(fields.typed.id, fields);
  }
  inTurn(sendUnsent);
}
