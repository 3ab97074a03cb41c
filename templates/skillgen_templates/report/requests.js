// The list of requests, and one request's whole chain.

const MAX_TITLE = 300;
const words = (value) => (typeof value === "string" ? value : (JSON.stringify(value, null, 2) ?? ""));
const shortId = (id) => (/^[0-9a-f]{32}$/.test(id) ? id.slice(0, 12) : id);

// Set by `loadRequests`: the requests that the page holds, and the checksums of the ids of the trace's others.
let CHAINS, OTHERS;

async function loadRequests() {
  const binary = atob($("held").textContent),
    bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  const held = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  CHAINS = held.chains.map(describeChain).sort((a, b) => b.time - a.time);
  OTHERS = held.others;
}

function outcomeOf(record) {
  if (record.error_code)
    return [words(record.error_code), record.error_code === "CONFIRMATION_REQUIRED" ? "dim" : "bad"];
  if (record.kind === "feedback") return record.good ? ["good feedback", "good"] : ["bad feedback", "bad"];
  if (record.answered_by === "fallback") return ["by fallback", "warn"];
  const said = words(record.verdict ?? record.status ?? "done");
  if (["refused", "failed", "retryable"].includes(said)) return [said, "bad"];
  return [said, ["ambiguous", "incomplete", "invalid", "need_review"].includes(said) ? "warn" : "good"];
}

function describeChain({ id, records, rows: packedRows, is_cut: isCut }) {
  records.sort((a, b) => a.time - b.time || Boolean(a.parent) - Boolean(b.parent));
  const work = records.filter((record) => record.kind !== "feedback"),
    first = records[0];
  const asked = records.find((record) => typeof record.request === "string");
  const top = work.findLast((record) => !record.parent && record.kind !== "answer") ?? first;
  const rows = packedRows.map((row) => ({
    ...row,
    span: { first: row.time, last: row.time },
    series: SERIES[row.series],
  }));
  const problems = records.map(outcomeOf).filter(([, tone]) => tone === "bad" || tone === "warn");
  return {
    id,
    records,
    rows,
    isCut,
    time: first.time,
    ms: Math.max(0, ...work.map((record) => record.time - first.time + record.ms)),
    text: asked?.request ?? (top.arguments ? JSON.stringify(top.arguments) : words(top.scenario ?? "")),
    skills: [...new Set(work.filter((record) => record.skill).map((record) => words(record.skill)))],
    outcomes: [...new Map([outcomeOf(top), ...problems])],
    isCanary: rows.some((row) => row.series.side === "canary"),
    hasProblem: problems.length > 0,
    isRefused: asked?.status === "refused",
  };
}

const leaves = (value) => (value && typeof value === "object" ? Object.entries(value).flat().flatMap(leaves) : [value]);

// The skills that were only candidates are left out, or a skill's name would find most requests.
function searchText(chain) {
  chain.searchText ??= [chain.id, chain.text, ...chain.records.flatMap(({ candidates, ...rest }) => leaves(rest))]
    .join("\n")
    .toLowerCase();
  return chain.searchText;
}

function crc32(text) {
  let crc = ~0;
  for (const byte of new TextEncoder().encode(text)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

function isLeftOut(id) {
  const sought = crc32(shortId(id)) % 2 ** OTHERS.bits;
  let checksum = 0;
  return OTHERS.gaps.some((gap) => (checksum += gap) === sought);
}

const chainWithId = (id) => CHAINS.find((chain) => chain.id === id) ?? CHAINS.find((chain) => shortId(chain.id) === id);

function whyMissing(id) {
  if (!isLeftOut(id)) return note(`The trace has no request ${id}.`);
  return note(
    `The request ${id} is in the trace, but was left out of this page. Build the page with `,
    el("code", `--request ${id}`),
    ".",
  );
}

function drawRequests(given, view) {
  const find = given.find?.trim() ?? "",
    sought = find.toLowerCase().split(/\s+/).filter(Boolean);
  const isWanted = (row) =>
    view.admits(row) &&
    (!given.code || row.code === given.code) &&
    (!given.pair || (row.how && pairName(row) === given.pair));
  const chosen = CHAINS.filter((chain) => chain.rows.some(isWanted) && (!given.bad || chain.hasProblem));
  // An id finds its request whatever the filters.
  const named = chainWithId(find);
  const listed = named ? [named] : chosen.filter((chain) => sought.every((word) => searchText(chain).includes(word)));

  const isId = /^([0-9a-f]{12}|[0-9a-f]{32})$/.test(find) && !listed.length;
  $("lookup").replaceChildren(
    ...present(
      [
        named &&
          !chosen.includes(named) &&
          note("This request is outside the filters, and is shown because you gave its id."),
        find && !named && (isId || isLeftOut(find)) && whyMissing(find),
        given.open && !chainWithId(given.open) && whyMissing(given.open),
        given.pair &&
          note(
            `Only the pair “${given.pair}”. `,
            button("pair", () => setFilters({ pair: "" }), "Show all pairs"),
          ),
      ].filter(Boolean),
    ),
  );

  const skills = (chain) => chain.skills.slice(0, 3).join(", ");
  table(
    $("requests"),
    [
      requestColumn,
      {
        heading: "Outcome",
        value: (chain) => chain.outcomes[0][0],
        show: (chain) => chain.outcomes.map((outcome) => tag(...outcome)),
      },
      {
        heading: "Skills",
        kind: "extra",
        value: skills,
        show: (chain) => [skills(chain), " ", chain.isCanary && tag("canary", "warn")],
      },
      { heading: "Time (UTC)", kind: "time extra", value: (chain) => chain.time, show: (chain) => moment(chain.time) },
      { heading: "Took", kind: "number extra", value: (chain) => chain.ms, show: (chain) => duration(chain.ms) },
      {
        heading: "Trace id",
        kind: "id extra",
        value: (chain) => chain.id,
        show: (chain) => el("code.dim", shortId(chain.id)),
      },
    ],
    listed,
    { ...opensChain, empty: noRequests() },
  );
}

function noRequests() {
  if (!OTHERS.gaps.length) return "None.";
  return "None of the requests that this page holds. It holds others if built with --request ID, or with --since.";
}

const requestColumn = { heading: "Request", value: (chain) => chain.text.trim().slice(0, MAX_TITLE) || "(no text)" };
const opensChain = { pick: (chain) => setFilters({ open: chain.id }), key: (chain) => chain.id };

function drawRefusals(view) {
  const refused = CHAINS.filter((chain) => chain.isRefused && chain.rows.some(view.admits));
  const latest = [...Map.groupBy(refused, (chain) => chain.text).values()].map(([chain]) => chain);
  table(
    $("refusals"),
    [
      requestColumn,
      {
        heading: "Last seen",
        kind: "time",
        value: (chain) => chain.time,
        show: (chain) => moment(chain.time).slice(5, 16),
      },
    ],
    latest,
    { ...opensChain, empty: view.needsSkill ? NO_REFUSALS : noRequests() },
  );
}

const FIRST_FIELDS = [
  "request",
  "candidates",
  "reasons",
  "calls",
  "arguments",
  "validation",
  "attempts",
  "reply",
  "data",
  "hint",
  "user_message",
];
const TOLD_ELSEWHERE = [
  "kind",
  "time",
  "ms",
  "id",
  "parent",
  "skill",
  "status",
  "error_code",
  "wording",
  "description",
];

function fieldText(name, value) {
  const each = (line) => (Array.isArray(value) ? value.map((one) => line(one ?? {})).join("\n") : words(value));
  if (name === "candidates") return each((one) => `${Number(one.score).toFixed(2)}  ${one.skill}`);
  if (name === "reasons" || name === "warnings") return each(words);
  if (name === "attempts")
    return each(
      (one) => `+${duration(+one.at)}  ${one.http_status ?? ""} ${one.error_code ?? "success"} in ${duration(+one.ms)}`,
    );
  if (name === "request" && value?.method) {
    return [`${value.method} ${value.target}`, value.headers && JSON.stringify(value.headers), value.body]
      .filter(Boolean)
      .join("\n");
  }
  return words(value).length < 100 && typeof value === "object" ? JSON.stringify(value) : words(value);
}

function chainStep(chain, record) {
  const [outcome, tone] = outcomeOf(record),
    scale = chain.ms || 1,
    start = Math.min(1, (record.time - chain.time) / scale);
  const timing = el(
    "span.end",
    track(start, Math.min(1, start + record.ms / scale), tone),
    el("span.dim", duration(record.ms)),
  );
  const name = el("b", words(record.skill ?? record.scenario ?? ""));
  const head = el(
    "summary",
    el("span.dim", record.kind),
    name,
    tag(outcome, tone),
    record.kind !== "feedback" && timing,
  );
  const fields = [...new Set([...FIRST_FIELDS, ...Object.keys(record)])].filter(
    (field) => Object.hasOwn(record, field) && !TOLD_ELSEWHERE.includes(field),
  );
  const list = fields.map((field) => [
    el("dt", field.replaceAll("_", " ")),
    el("dd", el("pre", fieldText(field, record[field]))),
  ]);
  const step = el("details", head, el("dl", list));
  step.style.marginLeft = `${depthOf(chain, record) * 20}px`;
  step.open = chain.records.length <= 3 || tone === "bad" || record === chain.records[0];
  return step;
}

function depthOf(chain, record, max = 8) {
  const parent = record.parent && chain.records.find((one) => one.id === record.parent);
  return parent && max ? 1 + depthOf(chain, parent, max - 1) : 0;
}

function drawChain(id) {
  const chain = chainWithId(id),
    dialog = $("chain");
  if (!chain) return dialog.close();
  dialog.replaceChildren(
    el(
      "div",
      Object.assign(el("button", "Close"), { onclick: () => dialog.close() }),
      el("h2", chain.text.trim().slice(0, MAX_TITLE) || "Request"),
      el("p.dim", `${moment(chain.time)} UTC · `, el("code", chain.id)),
      chain.records.map((record) => chainStep(chain, record)),
      chain.isCut && note("This request has more records than the page holds."),
    ),
  );
  if (!dialog.open) dialog.showModal();
}
