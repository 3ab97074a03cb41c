// The list of requests, and one request's whole chain.

const words = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2) ?? "");

function outcomeOf(record) {
  if (record.error_code) return [words(record.error_code), record.error_code === HELD ? "dim" : "bad"];
  if (record.kind === "feedback") return record.good ? ["good feedback", "good"] : ["bad feedback", "bad"];
  const said = words(record.verdict ?? record.status ?? "done");
  return [said, said === "refused" ? "bad" : /^(ambiguous|incomplete|invalid|need_review)$/.test(said) ? "warn" : "good"];
}

const CHAINS = DATA.chains.map((records) => {
  records.sort((a, b) => a.time - b.time);
  const work = records.filter((record) => record.kind !== "feedback"), first = records[0];
  const asked = records.find((record) => typeof record.request === "string");
  const top = work.findLast((record) => !record.parent && record.kind !== "answer") ?? first;
  const disliked = records.find((record) => record.kind === "feedback" && !record.good);
  const outcomes = [outcomeOf(top), ...(disliked && disliked !== top ? [outcomeOf(disliked)] : [])];
  return {
    records, outcomes, id: first.trace, time: first.time,
    ms: Math.max(0, ...work.map((record) => (record.time - first.time) * 1000 + record.ms)),
    text: asked?.request ?? (top.arguments ? JSON.stringify(top.arguments) : words(top.scenario ?? "")),
    skills: [...new Set(work.flatMap((record) => (record.skill ? [words(record.skill)] : [])))],
    side: records.some((record) => Object.values(record.sides ?? {}).includes("canary")) ? "canary" : "stable",
    bad: records.some((record) => ["bad", "warn"].includes(outcomeOf(record)[1])),
    refused: asked?.status === "refused",
    all: JSON.stringify(records.map(({ candidates, ...rest }) => rest)).toLowerCase(),
  };
}).sort((a, b) => b.time - a.time);

function drawRequests(view) {
  const { find = "", bad, side } = view.given, sought = find.toLowerCase().split(/\s+/);
  const timely = CHAINS.filter((chain) => chain.time >= view.from && chain.time < view.to && (!side || chain.side === side));
  const rows = timely.filter((chain) =>
    (chain.skills.length ? chain.skills : [""]).some(view.named) && (!bad || chain.bad) && sought.every((word) => chain.all.includes(word)));
  const pick = (chain) => setFilters({ open: chain.id });
  table($("requests"), [
    ["Time (UTC)", (chain) => chain.time, (chain) => moment(chain.time)],
    ["Request", (chain) => chain.text, null, "text"],
    ["Skills", (chain) => chain.skills.slice(0, 3).join(", "), (chain) => [chain.skills.slice(0, 3).join(", "), " ", chain.side === "canary" && tag("canary", "warn")], "name"],
    ["Outcome", (chain) => chain.outcomes[0][0], (chain) => chain.outcomes.map((outcome) => tag(...outcome))],
    ["Took", (chain) => chain.ms, (chain) => duration(chain.ms), "number"],
    ["Trace id", (chain) => chain.id, (chain) => el("code.dim", chain.id.slice(0, 12))],
  ], rows, { pick, empty: "None in this page. `skillgen report --request ID` puts in any request of the trace." });
  const refusals = [...grouped(timely.filter((chain) => chain.refused), (chain) => chain.text).values()].map(([latest]) => latest);
  table($("refusals"), [
    ["Request", (chain) => chain.text, null, "text.long"], ["Last seen", (chain) => chain.time, (chain) => moment(chain.time).slice(5, 16)],
  ], refusals, { pick });
}

const FIRST = ["request", "candidates", "reasons", "calls", "arguments", "validation", "attempts", "reply", "data", "hint", "user_message"];
const TOLD_ELSEWHERE = ["kind", "trace", "time", "ms", "id", "parent", "skill", "status", "error_code", "wording", "description", "more"];

function shown(name, value) {
  const each = (line) => (Array.isArray(value) ? value.map((one) => line(one ?? {})).join("\n") : words(value));
  if (name === "candidates") return each((one) => `${Number(one.score).toFixed(2)}  ${one.skill}`);
  if (name === "reasons" || name === "warnings") return each(words);
  if (name === "attempts") return each((one) => `+${duration(+one.at)}  ${one.http_status ?? ""} ${one.error_code ?? "success"} in ${duration(+one.ms)}`);
  if (name === "request" && value?.method) return [`${value.method} ${value.target}`, value.headers && JSON.stringify(value.headers), value.body].filter(Boolean).join("\n");
  return words(value).length < 100 && typeof value === "object" ? JSON.stringify(value) : words(value);
}

function drawChain(id) {
  const chain = CHAINS.find((one) => one.id === id), dialog = $("chain");
  if (!chain) return dialog.close();
  const byId = new Map(chain.records.map((record) => [record.id, record]));
  const depth = (record, most = 8) => (most && record.parent && byId.has(record.parent) ? 1 + depth(byId.get(record.parent), most - 1) : 0);
  const steps = chain.records.map((record) => {
    const [outcome, tone] = outcomeOf(record), scale = chain.ms || 1, start = Math.min(1, ((record.time - chain.time) * 1000) / scale);
    const end = el("span.end", track(start, Math.min(1, start + record.ms / scale), tone, true), el("span.dim", duration(record.ms)));
    const head = el("summary", el("span.dim", record.kind), el("b", words(record.skill ?? record.scenario ?? "")), tag(outcome, tone), record.kind !== "feedback" && end);
    const names = [...new Set([...FIRST, ...Object.keys(record)])].filter((name) => Object.hasOwn(record, name) && !TOLD_ELSEWHERE.includes(name));
    const step = el("details", head, el("dl", names.flatMap((name) => [el("dt", name.replaceAll("_", " ")), el("dd", el("pre", shown(name, record[name])))])));
    step.style.marginLeft = `${depth(record) * 20}px`;
    return Object.assign(step, { open: chain.records.length <= 3 || tone === "bad" || record === chain.records[0] });
  });
  const close = Object.assign(el("button", "Close"), { onclick: () => dialog.close() });
  const cut = chain.records.some((record) => record.more) && el("p.note", "This request has more records than the page holds.");
  dialog.replaceChildren(el("div", close, el("h2", chain.text.slice(0, 300) || "Request"), el("p.dim", `${moment(chain.time)} UTC · `, el("code", chain.id)), steps, cut));
  if (!dialog.open) dialog.showModal();
}
