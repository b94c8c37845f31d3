"use strict";

// What every page can do. Evidence reaches the document only as text nodes.

const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

const readData = (id) => JSON.parse(document.getElementById(id)?.textContent ?? "null");
const number = (n) => n.toLocaleString("en-US");
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

// element makes an element. Children are nodes or strings; empty ones are dropped.
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}

// evidence returns text as nodes, with the marks for invisible characters, and any match of query, set apart.
function evidence(text, query = "") {
  const found = query && new RegExp(`(${query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");
  const highlight = (part) => part.split(found).map((piece, i) => (i % 2 ? element("mark", {}, piece) : piece));
  return text.split(/((?:<U\+[0-9A-F]{4,6}>)+)/).flatMap((part, i) => {
    if (i % 2) return element("span", { class: "unseen" }, part);
    return found ? highlight(part) : part;
  });
}

// whenSettled returns a listener that acts once typing pauses.
function whenSettled(act) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(act, 120);
  };
}

document.documentElement.classList.add("js");

$("#theme").addEventListener("click", () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
});

// On a narrow screen each row becomes a card, whose cells need their column's name.
for (const table of $$("table:has(thead)")) {
  const names = $$("thead th", table).flatMap((head) => Array(head.colSpan).fill(head.textContent));
  for (const row of table.tBodies[0].rows) [...row.cells].forEach((cell, i) => (cell.dataset.column = names[i]));
}

// Escape closes what the focus is in, and leaves the focus on what opened it.
addEventListener("keydown", (event) => {
  const open = event.key === "Escape" && event.target.closest?.("details[open]");
  if (!open) return;
  open.open = false;
  $("summary", open).focus();
});
