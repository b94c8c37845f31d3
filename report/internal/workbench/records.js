
// The sessions and records that packer.go wrote, and how one of each is drawn.

const sessionFields = ["id", "agent", "home", "subject", "cwd", "start", "end", "traits", "prompts", "calls", "high", "medium", "low"];
const namedFields = [
  "kind", "actor", "origin", "tool", "outcome", "exitCode", "mode", "cwd", "agentID", "agentType",
  "source", "digest", "withdrawn", "poisoned", "findings",
];
const recordFields = [...namedFields, "time", "nesting", "line", "gap", "row", "input", "result", "stderr"];

const sessions = readData("session-list").map((values, index) => {
  const session = { index };
  sessionFields.forEach((field, i) => (session[field] = values[i]));
  session.text = [session.id, session.subject, session.cwd].join("\n").toLowerCase();
  return session;
});

// recordsOf reads a session's records when they are first wanted.
function recordsOf(session) {
  if (!session.records) {
    const data = readData(`records-${session.index}`);
    const [names, rows, left, trailing] = data ?? [[], [], 0, 0];
    Object.assign(session, { absent: !data, left, trailing });
    session.records = rows.map((values, index) => {
      const record = { index };
      recordFields.forEach((field, i) => (record[field] = i < namedFields.length ? names[values[i]] : values[i]));
      record.text = [record.tool, record.input, record.result, record.stderr].join("\n").toLowerCase();
      return record;
    });
  }
  return session.records;
}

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

// recordRow draws one line. What it opens into is drawn when it is opened.
function recordRow(record, query) {
  const findings = findingsOf(record);
  const severity = ["high", "medium", "low"].find((level) => findings.some((finding) => finding.dataset.row === level)) ?? "";
  const row = element("details", { class: `event ${record.kind} ${record.actor} ${severity}`, "data-index": record.index },
    element("summary", {},
      element("time", {}, utc(record.time).slice(11)),
      element("span", { class: "who one-line", title: speaker(record) }, evidence(speaker(record), query)),
      element("span", { class: "said one-line" }, evidence(record.input.slice(0, 240), query)),
      badge(record.kind === "tool_call" && record.actor === "user" && "typed by the user"),
      badge(record.kind === "hook_run" && "hook"), badge(record.withdrawn), badge(record.digest && "cut from the file", "medium"),
      badge(record.outcome !== "ok" && record.outcome), badge(record.poisoned, "medium"), badge(severity, severity)));
  row.addEventListener("toggle", () => row.append(recordBody(record, findings, query)), { once: true });
  return row;
}

function recordBody(record, findings, query) {
  const text = (label, value) => (value ? [element("p", { class: "eyebrow" }, label), element("pre", {}, evidence(value, query))] : []);
  const facts = {
    Time: utc(record.time),
    Tool: record.tool,
    Outcome: record.outcome + (record.exitCode && `, exit code ${record.exitCode}`),
    "Permission mode": record.mode,
    Folder: record.cwd,
    Citation: record.row ? `${record.source}:${record.row}` : record.source + (record.line ? `:${record.line}` : ""),
    "Earlier version": record.digest,
  };
  return element("div", {},
    findings.map((finding) => element("p", {},
      badge(finding.dataset.row, finding.dataset.row), " ", element("a", { href: `#${finding.id}` }, evidence($(".title", finding).textContent)))),
    text(record.tool ? "Input" : "Text", record.input), text("Start of the result", record.result), text("Standard error", record.stderr),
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
