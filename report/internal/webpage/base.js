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

// filterRows shows those [data-row] of a section that have the words typed, and a tag that is ticked.
function filterRows(section) {
  const words = $("[data-filter]", section).value.toLowerCase().split(/\s+/);
  const off = $$("[data-tag]:not(:checked)", section).map((box) => box.dataset.tag);
  const rows = $$("[data-row]", section);
  for (const row of rows) {
    const text = row.textContent.toLowerCase();
    row.hidden = off.includes(row.dataset.row) || !words.every((word) => text.includes(word));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  $("output", section).value = shown < rows.length ? `${number(shown)} of ${number(rows.length)} shown` : "";
}

// reveal opens and focuses what a link leads to, even if a filter had hidden it.
function reveal(target) {
  for (let node = target; node; node = node.parentElement) {
    if (node.matches("details")) node.open = true;
    if (node.matches("[data-row]")) node.hidden = false;
  }
  $(":scope > summary", target)?.focus({ preventScroll: true });
  target.scrollIntoView();
}

document.documentElement.classList.add("js");

$("#theme").addEventListener("click", () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
});

for (const input of $$("[data-filter]")) {
  const section = input.closest("section");
  input.parentElement.append(element("output", {}));
  input.parentElement.addEventListener("input", () => filterRows(section));
}

function revealNamed(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target?.closest("details")) reveal(target);
}
revealNamed(location.hash);
addEventListener("hashchange", () => revealNamed(location.hash));
// A link to the place that the address already names changes no hash.
addEventListener("click", (event) => {
  if (event.target.closest("a")?.getAttribute("href") === location.hash) revealNamed(location.hash);
});
