
// The sessions and records that packer.go wrote, and the two sources that they come from.

const sessionFields = ["id", "agent", "home", "subject", "cwd", "start", "end", "traits", "prompts", "calls", "high", "medium", "low"];
const namedFields = [
  "kind", "actor", "origin", "tool", "outcome", "exitCode", "mode", "cwd", "agentID", "agentType",
  "source", "digest", "withdrawn", "poisoned", "findings", "decision", "recovered",
];
const recordFields = [...namedFields, "time", "nesting", "line", "resultLine", "cut", "gap", "row", "input", "result", "stderr"];

const holdings = readData("holdings");

const sessions = readData("session-list").map((values, index) => {
  const session = { index };
  sessionFields.forEach((field, i) => (session[field] = values[i]));
  session.text = [session.id, session.subject, session.cwd].join("\n").toLowerCase();
  return session;
});

const placeOf = (record, line) => (record.row ? `${record.source}:${record.row}` : record.source + (line ? `:${line}` : ""));

function unpackRecords([names, rows]) {
  return rows.map((values, index) => {
    const record = { index };
    recordFields.forEach((field, i) => (record[field] = i < namedFields.length ? names[values[i]] : values[i]));
    const version = record.digest && `@${record.digest.replace("sha256:", "").slice(0, 12)}`;
    record.citation = placeOf(record, record.line) + version;
    record.resultCitation = record.resultLine && record.resultLine !== record.line ? placeOf(record, record.resultLine) + version : "";
    record.text = [record.tool, record.input, record.result, record.stderr].join("\n").toLowerCase();
    return record;
  });
}

// setRecords takes what the packer encoded of a session, or null if there is none of it.
function setRecords(session, data) {
  const [, , left, trailing] = data ?? [[], [], 0, 0];
  Object.assign(session, { absent: !data, left, trailing, records: data ? unpackRecords(data) : [] });
}

// A source has load(session), which gives the session its records, and search(filter). That answers with:
//   counts   how many records of each session match
//   has      whether a record matches the query
//   status   the count, in words, and reach, what the search could not see
//   hits     every hit, if the source has any that are no record of a session

// pageSource reads the records that the page itself holds.
const pageSource = {
  load(session) {
    if (!session.records) setRecords(session, readData(`records-${session.index}`));
  },

  search({ query, passes, agent }) {
    const has = (record) => record.text.includes(query);
    const counts = new Map();
    for (const session of sessions.filter((session) => !agent || session.agent === agent)) {
      this.load(session);
      const matches = session.records.filter((record) => passes(record) && has(record)).length;
      if (matches) counts.set(session, matches);
    }
    const total = [...counts.values()].reduce((sum, n) => sum + n, 0);
    return { counts, has, status: `${count(total, "record")} in ${count(counts.size, "session")}`, reach: query && holdings.reach };
  },
};

async function ask(path, params, options) {
  const reply = await fetch(`${path}?${new URLSearchParams(params)}`, options);
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

// serverSource asks `locard serve`, whose search is that of `locard search`.
const serverSource = {
  async load(session) {
    if (!session.records) setRecords(session, await ask("records", { session: session.index }));
  },

  async search({ query, agent, picky, flagged }) {
    const reach = picky && "The kind and the outcome filter only the session that is open.";
    if (!query) {
      const listed = sessions.filter((session) => !flagged || session.high + session.medium + session.low);
      return { counts: new Map(listed.map((session) => [session, 0])), has: () => true, reach };
    }
    this.running?.abort();
    this.running = new AbortController();
    const found = await ask("search", { text: query, agent }, { signal: this.running.signal });
    const cited = new Set(found.hits.map((hit) => hit.citation));
    const counts = new Map(found.sessions.map(([index, hits]) => [sessions[index], hits]));
    const unlisted = found.total - found.hits.length;
    return {
      counts, hits: found.hits,
      has: (record) => cited.has(record.citation) || cited.has(record.resultCitation) || (unlisted > 0 && record.text.includes(query)),
      status: `${count(found.total, "hit")} in ${count(found.files, "file")}`,
      reach: [
        unlisted && `The list has the first ${number(found.hits.length)}.`,
        found.not_searched && `${count(found.not_searched, "place")} could not be searched; locard search names them.`, reach,
      ].filter(Boolean).join(" "),
    };
  },
};

const source = holdings.served ? serverSource : pageSource;
