
// The session view. It draws a page of sessions and a page of records at a time, however many there are.

const sessionPage = 100;
const recordPage = 300;
const deepestBranch = 8;

// view.session is allHits for the list of a search's hits.
const allHits = { index: "hits" };
const view = { session: sessions[0], subagent: null, start: 0, filter: null, found: null, listed: [] };

function readFilter() {
  const query = $("#search").value.trim().toLowerCase();
  const [agent, kind, outcome, flagged] = [$("#agent").value, $("#kind").value, $("#outcome").value, $("#flagged").checked];
  const passes = (r) => (!kind || r.kind === kind) && (!outcome || r.outcome === outcome) && (!flagged || r.findings || r.poisoned);
  return { query, agent, flagged, passes, picky: Boolean(kind || outcome || flagged), key: JSON.stringify([query, agent, kind, outcome, flagged]) };
}

// applyFilter lists the sessions that match, and reports whether anything has changed.
async function applyFilter() {
  const filter = readFilter();
  if (filter.key === view.filter?.key) return false;
  const searching = filter.query || filter.picky;
  if (searching && holdings.served) $("#matches").value = "Searching…";
  const found = searching ? await source.search(filter) : null;
  const byName = (session) => !filter.picky && session.text.includes(filter.query);
  view.listed = sessions.filter((session) => (!filter.agent || session.agent === filter.agent) && (!found || found.counts.has(session) || byName(session)));
  Object.assign(view, { filter, found });
  if (found?.hits || !view.listed.includes(view.session)) Object.assign(view, { session: found?.hits ? allHits : view.listed[0], subagent: null });
  $("#matches").value = found?.status ?? count(view.listed.length, "session");
  $("#reach").textContent = found?.reach || "";
  drawSessions();
  return true;
}

// matching returns the records that pass the filter. A query that only the session's own name has hides none.
function matching(session) {
  const passed = session.records.filter(view.filter.passes);
  const found = view.found ? passed.filter(view.found.has) : passed;
  return found.length === 0 && session.text.includes(view.filter.query) ? passed : found;
}

// moreButton is replaced by what draw adds, the first of which takes the focus.
function moreButton(label, draw) {
  const button = element("button", { type: "button", class: "more" }, label);
  button.addEventListener("click", () => {
    button.remove();
    draw()?.focus();
  });
  return button;
}

// drawPaged fills a box with the first items, and a button that adds the next.
function drawPaged(box, items, size, noun, draw, from = 0) {
  const nodes = items.slice(from, from + size).map(draw);
  box.append(...nodes);
  const left = items.length - from - nodes.length;
  if (left) box.append(moreButton(`More ${noun} (${number(left)})`, () => drawPaged(box, items, size, noun, draw, from + size)));
  return nodes[0];
}

function drawSessions() {
  const picker = $("#session-picker");
  picker.replaceChildren();
  if (view.found?.hits) picker.append(element("button", { type: "button", class: "pick", "data-index": allHits.index }, "All hits, in any file"));
  drawPaged(picker, view.listed, sessionPage, "sessions", (session) => sessionButton(session, view.found?.counts.get(session), view.filter.query));
  markCurrent();
}

// markCurrent makes the list one stop for the Tab key. The arrow keys move within it.
function markCurrent() {
  const buttons = $$(".pick");
  const current = buttons.find((button) => button.dataset.index === String(view.session?.index));
  for (const button of buttons) {
    button.setAttribute("aria-current", button === current);
    button.tabIndex = button === (current ?? buttons[0]) ? 0 : -1;
  }
}

function drawHead(session) {
  const details = [session.agent, session.traits, session.home, session.cwd, session.start && `${session.start} to ${session.end}`];
  $("#session-head").replaceChildren(element("div", {},
    element("h3", {}, evidence(subjectOf(session))),
    element("p", { class: "note" }, element("code", {}, evidence(session.id)), ` · ${count(session.prompts, "prompt")} · ${count(session.calls, "tool call")}`),
    element("p", { class: "note" }, evidence(details.filter(Boolean).join(" · "))),
    subagentTree(session.records, view.subagent)));
}

const gapNote = (text) => element("p", { class: "gap" }, text);
const leftOut = (n) => gapNote(`${count(n, "record")} left to the timeline`);

// drawRows nests each subagent's records below the call that started it.
function drawRows(records, query, unfiltered) {
  const open = [{ node: element("div", {}), agentID: "" }];
  let day = "";
  for (const record of records) {
    const depth = Math.min(record.nesting, deepestBranch);
    while (open.length > 1 && open.length > depth && open.at(-1).agentID !== record.agentID) open.pop();
    if (open.at(-1).agentID !== record.agentID) {
      const node = element("div", { class: "branch" }, element("p", { class: "eyebrow" }, "Subagent: ", evidence(agentName(record))));
      open.at(-1).node.append(node);
      open.push({ node, agentID: record.agentID });
    }
    const { node } = open.at(-1);
    if (unfiltered && record.gap) node.append(leftOut(record.gap));
    if (record.time && utc(record.time).slice(0, 10) !== day) node.append(element("p", { class: "day" }, (day = utc(record.time).slice(0, 10))));
    node.append(recordRow(record, query, !unfiltered && `#session-${view.session.index}-${record.index}`));
  }
  const rows = $$("summary", open[0].node);
  rows.slice(1).forEach((summary) => (summary.tabIndex = -1));
  return open[0].node;
}

function emptyNote(session) {
  if (session.absent) return `This page lacks these records. See the timeline, or: locard show CASE ${session.id}`;
  return session.records.length || session.left ? "No record here matches." : "The case has no transcript of this session.";
}

// drawPane shows something other than a session's records.
function drawPane(heading, ...nodes) {
  $("#session-head").replaceChildren(heading ? element("h3", {}, evidence(heading)) : "");
  $("#session-records").replaceChildren(...nodes);
}

// drawSession draws the chosen session from the record at start, and marks the matches of query.
async function drawSession(start = 0, query = view.filter.query) {
  const { session, subagent } = view;
  const pane = $("#session-records");
  view.start = start;
  if (!session) return drawPane("", gapNote("No session matches."));
  if (session === allHits) {
    drawPane(view.found.status);
    return drawPaged(pane, view.found.hits, recordPage, "hits", (hit) => hitRow(hit, query));
  }
  await source.load(session);
  if (view.session !== session) return; // another was chosen meanwhile
  drawHead(session);
  const records = matching(session).filter((record) => subagent === null || record.agentID === subagent);
  const all = records.length === session.records.length;
  const drawLater = (from) => {
    const rows = drawRows(records.slice(from, from + recordPage), query, all);
    pane.append(rows);
    const left = records.length - from - recordPage;
    if (left > 0) pane.append(moreButton(`Later records (${number(left)})`, () => drawLater(from + recordPage)));
    else if (all ? session.trailing : session.left) pane.append(leftOut(all ? session.trailing : session.left));
    return $("summary", rows);
  };
  const offerEarlier = (end) => {
    if (end === 0) return;
    pane.prepend(moreButton(`Earlier records (${number(end)})`, () => {
      const from = Math.max(0, end - recordPage);
      const rows = drawRows(records.slice(from, end), query, all);
      pane.prepend(rows);
      offerEarlier(from);
      return $$("summary", rows).at(-1);
    }));
  };
  pane.replaceChildren(records.length ? "" : gapNote(emptyNote(session)));
  offerEarlier(start);
  drawLater(start);
  pane.scrollTop = 0;
}

async function drawCited(citation, query) {
  const passage = passageView(await ask("passage", { at: citation }), query);
  drawPane(citation, passage);
  passage.focus({ preventScroll: true });
  $("mark", passage)?.scrollIntoView({ block: "nearest" });
}

const rowOf = (index) => $(`.event[data-index="${index}"]`);

function openRow(row) {
  row.open = true;
  row.fill();
}

// recordAt prefers the prompt or the call on a line to the change of mode that the same line states.
const recordAt = (session, citation) =>
  session.records.filter((r) => r.citation === citation || r.resultCitation === citation).sort((a, b) => (a.kind === "mode_change") - (b.kind === "mode_change"))[0];

// openTarget takes session-N and session-N-RECORD and, with a citation as "at", session-N and cited.
async function openTarget({ target, params }) {
  const [, index, number] = /^session-(\d+)(?:-(\d+))?$/.exec(target) ?? [];
  const [session, citation, query] = [sessions[index], params.get("at"), params.get("match") ?? view.filter.query];
  if (!session && !(target === "cited" && citation && holdings.served)) return false;
  $("#sessions").scrollIntoView();
  if (session) {
    Object.assign(view, { session, subagent: null });
    markCurrent();
    await source.load(session);
  }
  const wanted = citation ? session && recordAt(session, citation)?.index : number;
  const showsMatch = (record) => !query || record.text.includes(query);
  if (citation && holdings.served && (wanted === undefined || !showsMatch(session.records[wanted]))) {
    await drawCited(citation, query);
    return true;
  }
  await drawSession(Math.max(0, (wanted ?? 0) - recordPage / 2), query);
  const row = wanted === undefined ? $(".event") : rowOf(wanted);
  if (row && wanted !== undefined) openRow(row);
  if (row) $("#session-records").scrollTop = row.offsetTop - 80;
  $("summary", row ?? $("#session"))?.focus({ preventScroll: true });
  return true;
}

// reporting runs what may ask the server, and shows why it failed.
async function reporting(act) {
  try {
    await act();
  } catch (error) {
    if (error.name === "AbortError") return;
    $("#matches").value = "";
    drawPane("", gapNote(`That failed: ${error.message}`));
  }
}

memories.sessions = {
  save: () => ({
    session: view.session?.index, subagent: view.subagent, start: view.start, cited: Boolean($(".passage")),
    open: $$(".event[open]").map((row) => row.dataset.index), scrollTop: $("#session-records")?.scrollTop,
  }),
  async restore({ session, subagent, start, cited, open, scrollTop }) {
    if (!view.filter || cited) return;
    Object.assign(view, { session: session === allHits.index && view.found?.hits ? allHits : sessions[session], subagent });
    markCurrent();
    await reporting(() => drawSession(start, parseAddress(location.hash).params.get("match") ?? undefined));
    open.map(rowOf).filter(Boolean).forEach(openRow);
    $("#session-records").scrollTop = scrollTop;
  },
};

// moveWithArrows moves the focus among the items of a list.
function moveWithArrows(list, selector) {
  list.addEventListener("keydown", (event) => {
    const items = $$(selector, list);
    const at = items.indexOf(event.target);
    const next = items[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: items.length - 1 }[event.key]];
    if (at < 0 || !next) return;
    event.preventDefault();
    next.focus();
  });
}

function startSessionView() {
  $("#agent").append(...[...new Set(sessions.map((session) => session.agent))].sort().map((agent) => element("option", {}, agent)));
  $("#session-tools").addEventListener("input", whenSettled(() => reporting(async () => (await applyFilter()) && drawSession())));
  $("#session-picker").addEventListener("click", (event) => {
    const index = event.target.closest(".pick")?.dataset.index;
    if (index === undefined) return;
    moveTo(index === allHits.index ? "sessions" : `session-${index}`);
    Object.assign(view, { session: sessions[index] ?? allHits, subagent: null });
    markCurrent();
    reporting(drawSession);
  });
  $("#session-head").addEventListener("click", async (event) => {
    const agent = event.target.closest("[data-agent]")?.dataset.agent;
    if (agent === undefined) return;
    view.subagent = view.subagent === agent ? null : agent;
    await drawSession();
    $$("[data-agent]").find((button) => button.dataset.agent === agent).focus();
  });
  moveWithArrows($("#session-picker"), ".pick");
  moveWithArrows($("#session-records"), "summary, .hit");
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input:not([type=checkbox]), select")) return;
    event.preventDefault();
    $("#search").focus();
  });
  arrivals.push((address) => reporting(async () => {
    const changed = await applyFilter();
    if (!(await openTarget(address)) && changed) await drawSession();
  }));
}

if ($("#session-tools")) startSessionView();
