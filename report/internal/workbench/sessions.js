
// The session view. It draws a page of sessions and a page of records at a time, however many there are.

const sessionPage = 100;
const recordPage = 300;
const deepestBranch = 8;

const view = { session: sessions[0], subagent: null };

function readFilter() {
  const query = $("#search").value.trim().toLowerCase();
  const [kind, outcome, flagged] = [$("#kind").value, $("#outcome").value, $("#flagged").checked];
  const passes = (r) => (!kind || r.kind === kind) && (!outcome || r.outcome === outcome) && (!flagged || r.findings || r.poisoned);
  return { query, passes, picky: Boolean(kind || outcome || flagged) };
}

// matching returns the records that pass the filter. A query that only the session's own name has hides none.
function matching(session, { query, passes }) {
  const passed = recordsOf(session).filter(passes);
  const found = passed.filter((record) => record.text.includes(query));
  return found.length === 0 && session.text.includes(query) ? passed : found;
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

function drawSessions() {
  const filter = readFilter();
  const agent = $("#agent").value;
  const searching = filter.query || filter.picky;
  const listed = sessions
    .filter((session) => !agent || session.agent === agent)
    .map((session) => ({ session, matches: searching ? matching(session, filter).length : 0 }))
    .filter(({ session, matches }) => !searching || matches || (!filter.picky && session.text.includes(filter.query)));
  if (!listed.some(({ session }) => session === view.session)) Object.assign(view, { session: listed[0]?.session, subagent: null });
  const records = listed.reduce((sum, { matches }) => sum + matches, 0);
  $("#matches").value = (searching ? `${count(records, "record")} in ` : "") + count(listed.length, "session");

  const picker = $("#session-picker");
  const drawFrom = (start) => {
    const buttons = listed.slice(start, start + sessionPage).map(({ session, matches }) => sessionButton(session, matches, filter.query));
    picker.append(...buttons);
    const left = listed.length - start - buttons.length;
    if (left) picker.append(moreButton(`More sessions (${number(left)})`, () => drawFrom(start + sessionPage)));
    markCurrent();
    return buttons[0];
  };
  picker.replaceChildren();
  drawFrom(0);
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
    subagentTree(recordsOf(session), view.subagent)));
}

const gapNote = (text) => element("p", { class: "gap" }, text);
const leftOut = (n) => gapNote(`${count(n, "record")} left to the timeline`);

// drawRows nests each subagent's records below the call that started it.
function drawRows(records, query, withGaps) {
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
    if (withGaps && record.gap) node.append(leftOut(record.gap));
    if (record.time && utc(record.time).slice(0, 10) !== day) node.append(element("p", { class: "day" }, (day = utc(record.time).slice(0, 10))));
    node.append(recordRow(record, query));
  }
  const rows = $$("summary", open[0].node);
  rows.slice(1).forEach((summary) => (summary.tabIndex = -1));
  return open[0].node;
}

function emptyNote(session) {
  if (session.absent) return `This page lacks these records. See the timeline, or: locard show CASE ${session.id}`;
  return session.records.length || session.left ? "No record here matches." : "The case has no transcript of this session.";
}

// drawSession draws the chosen session from the record at start.
function drawSession(start = 0) {
  const { session, subagent } = view;
  const pane = $("#session-records");
  if (!session) {
    $("#session-head").replaceChildren();
    return pane.replaceChildren(gapNote("No session matches."));
  }
  drawHead(session);
  const filter = readFilter();
  const records = matching(session, filter).filter((record) => subagent === null || record.agentID === subagent);
  const all = records.length === session.records.length;
  const drawLater = (from) => {
    const rows = drawRows(records.slice(from, from + recordPage), filter.query, all);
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
      const rows = drawRows(records.slice(from, end), filter.query, all);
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

// followLink takes #session-N and #session-N-RECORD.
function followLink(hash) {
  const [, index, record] = /^#session-(\d+)(?:-(\d+))?$/.exec(hash) ?? [];
  if (!sessions[index]) return;
  for (const control of $$("#session-tools :is(select, [type=search])")) control.value = "";
  $("#flagged").checked = false;
  Object.assign(view, { session: sessions[index], subagent: null });
  drawSessions();
  drawSession(Math.max(0, (record ?? 0) - recordPage / 2));
  $("#sessions").scrollIntoView();
  const row = $(`.event[data-index="${record ?? 0}"]`);
  if (!row) return;
  row.open = record !== undefined;
  $("#session-records").scrollTop = row.offsetTop - 80;
  $("summary", row).focus({ preventScroll: true });
}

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
  const redraw = () => {
    drawSessions();
    drawSession();
  };
  $("#session-tools").addEventListener("input", whenSettled(redraw));
  $("#session-picker").addEventListener("click", (event) => {
    const button = event.target.closest(".pick");
    if (!button) return;
    Object.assign(view, { session: sessions[button.dataset.index], subagent: null });
    markCurrent();
    drawSession();
  });
  $("#session-head").addEventListener("click", (event) => {
    const agent = event.target.closest("[data-agent]")?.dataset.agent;
    if (agent === undefined) return;
    view.subagent = view.subagent === agent ? null : agent;
    drawSession();
    $$("[data-agent]").find((button) => button.dataset.agent === agent).focus();
  });
  moveWithArrows($("#session-picker"), ".pick");
  moveWithArrows($("#session-records"), "summary");
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("[type=search], select")) return;
    event.preventDefault();
    $("#search").focus();
  });
  addEventListener("hashchange", () => followLink(location.hash));
  addEventListener("click", (event) => {
    if (event.target.closest("a")?.getAttribute("href") === location.hash) followLink(location.hash);
  });
  redraw();
  followLink(location.hash);
}

if (sessions.length) startSessionView();
