"use strict";
// What the other scripts share. Outside text reaches the page only as text nodes.

const byId = (id) => document.getElementById(id);
const embedded = (id) => JSON.parse(byId(id).textContent);
const present = (parts) => parts.flat(Infinity).filter(Boolean);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...present(children));
  return node;
}

function link(href, className, ...children) {
  return Object.assign(element("a", className, children), { href });
}

const tag = (text) => text && element("span", "tag", text);
