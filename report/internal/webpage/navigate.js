
// Every view has an address: #TARGET?FILTER=VALUE. Back and Forward also bring back the place and the focus.

// Each arrival is called with an address once the controls have its values, and may return a promise.
const arrivals = [];
// Each memory has save() and restore(saved), for what a part of the page shows beyond its address.
const memories = {};
let arriving = false;
let filtersChanged = false;

const filterControls = () => $$("main :is(input, select)[name]:not(form *)");

function parseAddress(hash) {
  const [target, query = ""] = hash.slice(1).split(/\?(.*)/s);
  return { target, params: new URLSearchParams(query) };
}

const hashOf = (target, params) => `#${target}${String(params) && `?${params}`}`;

// filterParams returns the controls that are not as the page first had them.
function filterParams() {
  const params = new URLSearchParams();
  for (const control of filterControls()) {
    if (control.type !== "checkbox" && control.value) params.set(control.name, control.value);
    if (control.type === "checkbox" && control.checked !== control.defaultChecked) params.set(control.name, control.checked ? "on" : "off");
  }
  return params;
}

function setControls(params) {
  for (const control of filterControls()) {
    const value = params.get(control.name);
    if (control.type === "checkbox") control.checked = value ? value === "on" : control.defaultChecked;
    else control.value = value ?? "";
  }
}

// A path is an element's place among its parent's children, and so on up to the body.
const pathOf = (node) => (node && node !== document.body ? [...pathOf(node.parentElement), [...node.parentElement.children].indexOf(node)] : []);
const elementAt = (path) => path.reduce((node, i) => node?.children[i], document.body);

function remember() {
  if (arriving) return;
  const parts = Object.fromEntries(Object.entries(memories).map(([name, memory]) => [name, memory.save()]));
  const open = $$("details[open][id]").map((details) => details.id);
  history.replaceState({ scrollY, focus: pathOf(document.activeElement), open, parts }, "");
}

async function restore({ scrollY, focus, open, parts }) {
  for (const details of $$("details[id]")) details.open = open.includes(details.id);
  for (const [name, memory] of Object.entries(memories)) await memory.restore(parts[name]);
  elementAt(focus)?.focus({ preventScroll: true });
  scrollTo(0, scrollY);
}

// reveal opens and focuses what a link leads to, even if a filter had hidden it.
function reveal(target) {
  for (let node = target; node; node = node.parentElement) {
    if (node.matches("details")) node.open = true;
    if (node.matches("[data-row]")) node.hidden = false;
  }
  const focus = $(":scope > summary", target) ?? target;
  if (focus === target) target.tabIndex = -1;
  focus.focus({ preventScroll: true });
  target.scrollIntoView();
}

async function arrive() {
  const address = { ...parseAddress(location.hash), returning: Boolean(history.state) };
  const saved = history.state;
  arriving = true;
  try {
    setControls(address.params);
    for (const arrival of arrivals) await arrival(address);
    const target = document.getElementById(address.target);
    if (saved) await restore(saved);
    else if (target?.closest("main") && !target.closest(".unscripted")) reveal(target);
  } finally {
    arriving = false;
  }
}

// noteFilters puts what was typed or chosen into the current address.
function noteFilters() {
  if (filtersChanged) history.replaceState(history.state, "", hashOf(parseAddress(location.hash).target, filterParams()));
  filtersChanged = false;
}

// moveTo gives the view a new address, for a change that the caller draws itself.
function moveTo(target, params = filterParams()) {
  noteFilters();
  remember();
  history.pushState(null, "", hashOf(target, params));
}

// A link keeps the filters, but for those that could hide what it leads to. Its data-then
// holds the part of its address that a browser without scripts could not follow.
function follow(link) {
  const { target, params: own } = parseAddress(link.getAttribute("href") + (link.dataset.then ?? ""));
  const params = filterParams();
  for (const tools of $$("[data-hides]").filter((tools) => target.startsWith(tools.dataset.hides))) {
    for (const control of $$("[name]", tools)) params.delete(control.name);
  }
  for (const [name, value] of own) params.set(name, value);
  moveTo(target, params);
  arrive();
}

addEventListener("click", (event) => {
  const link = event.target.closest?.("a[href^='#']");
  if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  link.focus({ preventScroll: true });
  follow(link);
});
addEventListener("input", () => (filtersChanged = true));
addEventListener("input", whenSettled(noteFilters));
addEventListener("scroll", whenSettled(remember));
addEventListener("pagehide", remember);
addEventListener("popstate", arrive);
addEventListener("DOMContentLoaded", arrive);
history.scrollRestoration = "manual";
