// The address holds the filter and the open case, so that links, Back and reloading work.

const address = () => new URLSearchParams(location.hash.slice(1));
const filterAddress = () => `#${new URLSearchParams(filterInForce())}`;

function followAddress() {
  const wanted = address();
  const before = filterAddress();
  for (const control of controls()) {
    control.value = wanted.get(control.name) ?? "";
    if (control.selectedIndex < 0) control.value = "";
  }
  if (filterAddress() !== before || !byId("shown").textContent) showLines();
  const line = grid.lines.find((line) => line.case === wanted.get("case") && line.id === wanted.get("problem"));
  const column = grid.names.indexOf(wanted.get("reviewer"));
  if (line && column >= 0) showEvidence(line, column);
  else byId("evidence").close();
}

function saveFilter() {
  history.replaceState(null, "", filterAddress());
}

function filterChanged() {
  showLines();
  saveFilter();
}

function followLink(event) {
  const target = event.target.closest("a[href^='#']");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  // From one reviewer of a case to the next, Back still leads to the list.
  history[byId("evidence").open ? "replaceState" : "pushState"](null, "", target.hash);
  followAddress();
  if (target.matches(".drill")) {
    byId("cases").scrollIntoView();
    byId("grid").querySelector("a")?.focus({ preventScroll: true });
  }
}

function setUpAddress() {
  addEventListener("popstate", followAddress);
  addEventListener("click", followLink);
  byId("filters").addEventListener("input", filterChanged);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("clear").addEventListener("click", () => {
    byId("filters").reset();
    filterChanged();
  });
  byId("close").addEventListener("click", () => byId("evidence").close());
  byId("evidence").addEventListener("close", () => byId("evidence").open || saveFilter());
  followAddress();
  if (address().size) byId("cases").scrollIntoView();
}

if (grid) {
  setUpList();
  setUpAddress();
}
