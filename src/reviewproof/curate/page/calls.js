// Calls to the server, and the messages that say how they went.

function say(text) {
  byId("status").textContent = text;
  byId("alert").hidden = true;
}

function complain(text) {
  byId("status").textContent = "";
  Object.assign(byId("alert"), { textContent: text, hidden: false });
}

// What a tab stores is only a convenience, and the browser may refuse it.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

async function post(token, body, signal) {
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch("/api", { method: "POST", headers, body: JSON.stringify(body), signal }).catch(() => {
    throw new Error("The server does not answer. Start reviewproof curate again, and open its address.");
  });
  if (response.ok) withStorage((storage) => storage.setItem("token", token));
  return response;
}

// After a restart, older tabs and links use the token of the tab that opened the new address.
async function call(action, row, fields = {}, signal = null) {
  const body = { action, case: row?.case, name: row?.name, ...fields };
  let response = await post(location.hash.slice(1), body, signal);
  const latest = withStorage((storage) => storage.getItem("token"));
  if (response.status === 401 && latest) {
    history.replaceState(null, "", `#${latest}`);
    response = await post(latest, body, signal);
  }
  const result = await response.json();
  if (!response.ok) throw new Error(result.error);
  return result;
}

let lastInLine = Promise.resolve();

// Quick calls go one at a time, so that an older answer never replaces a newer one.
function inTurn(work) {
  const result = lastInLine.then(work);
  lastInLine = result.catch(() => {});
  return result;
}
