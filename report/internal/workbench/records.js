
// How a session, a record and a hit are drawn.

const badge = (text, tone = "") => text && element("span", { class: `badge ${tone}` }, text);
const utc = (seconds) => (seconds ? new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ") : "");
const findingsOf = (record) => record.findings.split(" ").filter(Boolean).map((id) => document.getElementById(`f-${id}`));
const subjectOf = (session) => session.subject || session.id;

function sessionButton(session, matches, query) {
  const size = session.start || session.calls ? count(session.calls, "call") : session.traits;
  return element("button", { type: "button", class: "pick", "data-index": session.index },
    element("span", { class: "one-line" }, evidence(subjectOf(session), query)),
    element("span", { class: "note one-line" }, [session.agent, session.start.slice(0, 16), size].filter(Boolean).join(" · ")),
    element("span", {},
      ["high", "medium", "low"].map((severity) => session[severity] && badge(`${number(session[severity])} ${severity}`, severity)),
      matches && badge(`${number(matches)} matching`)));
}

function speaker(record) {
  if (record.kind === "prompt") return record.actor === "user" ? "user" : record.origin;
  return record.tool || (record.kind === "mode_change" ? "mode" : record.actor);
}

// gist is the start of a record's text or, if the match lies elsewhere, the text around that.
function gist(record, query) {
  const [lead, size] = [30, 240];
  for (const text of query ? [record.input, record.result, record.stderr] : []) {
    const at = text.toLowerCase().indexOf(query);
    if (at < 0) continue;
    const from = Math.max(0, at - lead);
    return (text === record.input ? "" : `${record.input.slice(0, lead)} → `) + (from ? "…" : "") + text.slice(from, from + size);
  }
  return record.input.slice(0, size);
}

// recordRow draws one line. What it opens into is drawn when it is opened. A record that a filter took out of its context links to that.
function recordRow(record, query, contextLink) {
  const findings = findingsOf(record);
  const severity = ["high", "medium", "low"].find((level) => findings.some((finding) => finding.dataset.row === level)) ?? "";
  const row = element("details", { class: `event ${record.kind} ${record.actor} ${severity}`, "data-index": record.index },
    element("summary", {},
      element("time", {}, utc(record.time).slice(11)),
      element("span", { class: "who one-line", title: speaker(record) }, evidence(speaker(record), query)),
      element("span", { class: "said one-line" }, evidence(gist(record, query), query)),
      badge(record.kind === "tool_call" && record.actor === "user" && "typed by the user"),
      badge(record.kind === "hook_run" && "hook"), badge(record.withdrawn), badge(record.digest && "cut from the file", "medium"),
      badge(record.recovered && "recovered", "medium"), badge(record.outcome !== "ok" && record.outcome), badge(record.poisoned, "medium"), badge(severity, severity)));
  row.fill = () => {
    if (row.children.length > 1) return;
    row.append(recordBody(record, findings, query, contextLink));
    for (const text of $$("pre:has(mark)", row)) text.scrollTop = $("mark", text).offsetTop - 60;
  };
  row.addEventListener("toggle", row.fill);
  return row;
}

function recordBody(record, findings, query, contextLink) {
  const text = (label, value) => (value ? [element("p", { class: "eyebrow" }, label), element("pre", {}, evidence(value, query))] : []);
  const facts = {
    Time: utc(record.time),
    Tool: record.tool,
    Outcome: record.outcome + (record.exitCode && `, exit code ${record.exitCode}`),
    "Permission mode": record.mode,
    Folder: record.cwd,
    "Decided by": record.decision,
    "Recovered from": record.recovered,
    Citation: record.citation,
    "Citation of the result": record.resultCitation,
  };
  return element("div", {},
    findings.map((finding) => element("p", {},
      badge(finding.dataset.row, finding.dataset.row), " ", element("a", { href: `#${finding.id}` }, evidence($(".title", finding).textContent)))),
    contextLink && element("p", {}, element("a", { href: contextLink }, "Show it among the records around it")),
    text(record.tool ? "Input" : "Text", record.input), text("Result", record.result), text("Standard error", record.stderr),
    record.cut && element("p", { class: "note" }, "This page has only the start of this record. ", element("code", {}, "locard show CASE CITATION"), " prints all of it."),
    element("dl", {}, Object.entries(facts).flatMap(([label, value]) => (value ? [element("dt", {}, label), element("dd", {}, evidence(value))] : []))));
}

const agentName = (record) => (record.agentID ? `${record.agentType || "subagent"} ${record.agentID}` : "main conversation");

// subagentTree draws a button for the conversation and for each subagent, below the one that started it.
function subagentTree(records, chosen) {
  const agents = new Map();
  for (const record of records) {
    if (!agents.has(record.agentID)) agents.set(record.agentID, { first: record, size: 0 });
    agents.get(record.agentID).size++;
  }
  if (agents.size < 2) return null;
  const lists = [element("ul", { class: "tree", "aria-label": "Subagents" })];
  for (const [id, { first, size }] of agents) {
    lists.length = Math.min(first.nesting + 1, lists.length);
    const below = element("ul", {});
    lists.at(-1).append(element("li", {},
      element("button", { type: "button", "data-agent": id, "aria-pressed": id === chosen },
        evidence(agentName(first)), element("span", { class: "soft" }, ` · ${count(size, "record")}`)),
      below));
    lists.push(below);
  }
  return lists[0];
}

function hitRow(hit, query) {
  const where = hit.session < 0 ? "cited" : `session-${hit.session}`;
  return element("a", { class: "hit", href: `#${where}?${new URLSearchParams({ at: hit.citation, match: query })}` },
    element("span", { class: "note one-line" }, evidence([hit.time, hit.actor, hit.citation].filter(Boolean).join(" · "))),
    element("code", {}, evidence(hit.text, query)));
}

// passageView draws what a citation names, when that is no record of a session.
function passageView(passage, query) {
  return element("div", { class: "passage", tabindex: -1 },
    passage.lines.flatMap((line) => [
      line.cited && element("p", { class: "eyebrow" }, evidence(line.column || `Line ${line.line}`)),
      element("pre", { class: line.cited || !passage.has_cited ? "" : "soft" }, evidence(line.text, query)),
    ]),
    passage.more && element("p", { class: "note" }, "The file goes on; locard cat prints all of it."));
}
