// The list of rows, its search and filter, and the address that holds them.

const FILTERS = {
  all: () => true,
  undecided: (row) => row.state === "undecided",
  flagged: (row) => row.flagged,
  untested: (row) => row.state === "draft" || row.state === "no test",
  unlabelled: (row) => row.labelable && row.testable === null,
  unsaved: (row) => row.unsaved,
  accepted: (row) => row.state === "accepted",
  rejected: (row) => row.state === "rejected",
};
const TONES = { accepted: "good", rejected: "bad", draft: "warn" };

let rows = [];
let shown = []; // a row stays here until the filter changes, so that a decision can be corrected
let current = null;

const nameOf = (row) => `${row.case} ${row.name}`;
const findRow = (caseId, name) => rows.find((row) => row.case === caseId && row.name === name);
const badge = (text, tone = "") => element("span", `tag ${tone}`, text);

function addressOf(row) {
  const fields = { case: row?.case, row: row?.name, search: byId("search").value, show: byId("filter").value };
  const given = Object.entries(fields).filter(([name, value]) => value && !(name === "show" && value === "all"));
  return `?${new URLSearchParams(given)}${location.hash}`;
}

function drawRow(row) {
  const item = link(addressOf(row), "", [
    element("p", "id", nameOf(row)),
    element("p", "gist", row.summary),
    badge(row.state, TONES[row.state]),
    row.flagged && badge("flagged", "warn"),
    row.unsaved && badge("unsaved text", "warn"),
    row.startedHere && badge("running", "warn"),
    row.testable !== null && badge(row.testable ? "testable" : "not testable"),
  ]);
  item.ariaCurrent = row === current;
  item.tabIndex = row === current ? 0 : -1;
  item.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (row !== current) history.pushState(null, "", addressOf(row));
    openRow(row);
  };
  row.item?.replaceWith(item);
  return (row.item = item);
}

function drawCounts() {
  const count = (state) => `${rows.filter((row) => row.state === state).length} ${state}`;
  byId("shown").textContent = `${shown.length} of ${rows.length} rows`;
  byId("counts").textContent = ["accepted", "rejected", "undecided"].map(count).join(" · ");
}

function drawList() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  shown = rows.filter(FILTERS[byId("filter").value]).filter((row) => words.every((word) => row.text.includes(word)));
  const items = document.createDocumentFragment();
  for (const row of shown) items.append(drawRow(row));
  byId("rows").replaceChildren(items);
  drawCounts();
}

function applyFilter() {
  drawList();
  openRow(shown[0]);
}

function move(step) {
  openRow(shown[shown.indexOf(current) + step] ?? current);
}

function followAddress() {
  const wanted = new URLSearchParams(location.search);
  byId("search").value = wanted.get("search") ?? "";
  byId("filter").value = Object.hasOwn(FILTERS, wanted.get("show")) ? wanted.get("show") : "all";
  drawList();
  const row = findRow(wanted.get("case"), wanted.get("row"));
  if (row || !wanted.has("case")) return openRow(row ?? shown[0]);
  openRow(null);
  complain(`This list has no row ${wanted.get("case")} ${wanted.get("row") ?? ""}.`);
}
