// The tiles and tables.

const toneOf = (rate) => (rate == null ? "dim" : rate >= 0.95 ? "good" : rate >= 0.8 ? "warn" : "bad");
const counting = (heading, value) => [heading, value, (row) => whole(value(row)), "number"];

function drawTiles(view) {
  const { calls, bad, rate, p50, p95 } = callFigures(view.calls);
  const routes = total(view.routes), refused = total(view.routes, (row) => row.status === "refused");
  const said = total(view.feedback), tokens = total(view.tokens);
  const skills = new Set(view.calls.map((row) => SERIES[row.series]).filter((one) => one.version).map((one) => `${one.pkg}.${one.skill}`)).size;
  const tile = (name, value, more, tone = "plain") => el("div.tile", el("span", name), el(`b.${tone}`, value), el("small", more));
  $("tiles").replaceChildren(...[
    tile("Calls", whole(calls), `of ${whole(skills)} skill${skills === 1 ? "" : "s"}`),
    tile("Success rate", percent(rate), `${whole(bad)} failed`, toneOf(rate)),
    tile("Median latency", duration(p50), `95th percentile ${duration(p95)}`),
    routes && tile("Refused requests", percent(refused / routes), `${whole(refused)} of ${whole(routes)} routed`),
    said && tile("Good feedback", percent(total(view.feedback, (row) => row.good) / said), `of ${whole(said)}`),
    tokens && tile("Model tokens", whole(tokens), "over all skills"),
  ].filter(Boolean));
}

function drawSkills(view) {
  const key = (one) => `${one.pkg}\n${one.skill}`, calls = grouped(view.calls, (row) => key(SERIES[row.series]));
  const rows = [...grouped(SERIES.filter((_, index) => view.series[index]), key)].map(([name, series]) => {
    const latest = [...series].sort((a, b) => b.seen - a.seen), own = calls.get(name) ?? [];
    const [stable, canary] = ["stable", "canary"].map((side) => latest.find((one) => one.side === side));
    const succeeded = Math.max(...series.map((one) => one.succeeded));
    const error = ranked(own.filter(failed), (row) => row.code)[0]?.name ?? "";
    return { ...(stable ?? canary), ...callFigures(own), stable, canary, succeeded, error };
  });
  const several = new Set(rows.map((row) => row.pkg).filter(Boolean)).size > 1;
  const last = (row) => (row.succeeded ? moment(row.succeeded) : el("span.warn", "none in this trace"));
  table($("skills"), [
    ["Skill", (row) => row.skill, (row) => [several && row.pkg && el("span.dim", `${row.pkg}.`), row.skill], "name"],
    counting("Calls", (row) => row.calls),
    ["Success", (row) => row.rate, (row) => [percent(row.rate), row.rate != null && track(0, row.rate, toneOf(row.rate))], "number"],
    ["Median", (row) => row.p50, (row) => duration(row.p50), "number"],
    ["95th", (row) => row.p95, (row) => duration(row.p95), "number"],
    ["Commonest error", (row) => row.error, (row) => el("code", row.error)],
    ["Version", (row) => row.version, (row) => [row.stable?.version, " ", row.canary && row.canary.version !== row.stable?.version && tag(`canary ${row.canary.version}`, "warn")]],
    ["Owner", (row) => row.owner],
    ["Last success", (row) => row.succeeded, last],
  ], rows.sort((a, b) => b.calls - a.calls), { pick: (row) => setFilters({ skill: view.given.skill === row.skill ? "" : row.skill }) });
}

function findRequests(find) {
  setFilters({ find });
  $("request-list").scrollIntoView({ block: "end" });
}

function drawErrors(view) {
  const where = (row) => ranked(row.own, (one) => SERIES[one.series].skill).slice(0, 3).map((one) => `${one.name} (${whole(one.count)})`).join(", ");
  table($("errors"), [
    ["Code", (row) => row.name, (row) => el("code", row.name)], counting("Calls", (row) => row.count), ["Mostly from", where, null, "text"],
  ], ranked(view.calls.filter(failed), (row) => row.code), { pick: (row) => findRequests(row.name) });
}

function drawPairs(view) {
  const rows = ranked(view.pairs, (row) => `${row.a}\n${row.b}\n${row.how}`).map(({ own, count }) => ({ ...own[0], count }));
  const told = ({ a, b, how }) => (how === "close" ? `${a} or ${b}` : `${b || "refused"}, not ${a || "a refusal"}`);
  table($("pairs"), [
    ["Picked", told, null, "text.long"],
    ["", (row) => row.how, (row) => (row.how === "close" ? tag("close", "warn") : tag("wrong", "bad"))],
    counting("Times", (row) => row.count),
  ], rows, { pick: (row) => findRequests(`${row.a} ${row.b} ${row.how === "close" ? "ambiguous" : "expected"}`.trim()) });
}

function drawCanaries() {
  $("canaries").replaceChildren(...DATA.rollouts.map(({ id, events, rows }) => {
    const holder = el("div.scroll"), last = events.at(-1);
    const verdict = ({ stable, canary }) =>
      !stable || !canary ? "" : canary.high < stable.low ? "worse" : canary.low > stable.high ? "better" : "no clear difference";
    table(holder, [
      ["", (row) => row.measure, (row) => (row.skill ? el("span.dim.within", row.measure) : row.measure)],
      ["Stable", (row) => row.stable?.value, (row) => interval(row.stable, "good")],
      ["Canary", (row) => row.canary?.value, (row) => interval(row.canary, "warn")],
      ["The canary is", verdict, (row) => el(`span.${{ worse: "bad", better: "good" }[verdict(row)] ?? "dim"}`, verdict(row))],
    ], rows.filter((row) => row.stable || row.canary), { empty: "No traffic yet." });
    const state = last && (last.share ? tag(`${+(last.share * 100).toFixed(2)}% of users`, "accent") : tag("rolled back", "bad"));
    const reason = last?.reason && el("p.note", `The guard rolled it back at ${moment(last.time)}. ${last.reason}`);
    const heading = el("h2", `Canary ${id} `, state, el("small", "While both had traffic, whatever the filters, with 95% intervals"));
    return el("section", heading, reason, holder);
  }));
}

function drawEvaluation() {
  if (!DATA.evaluation) return;
  const groups = Object.entries(DATA.evaluation.groups), [figures, confused] = [el("div.scroll"), el("div.scroll.short")];
  const measures = [...new Set(groups.flatMap(([, { overall }]) => Object.keys(overall).filter((name) => overall[name]?.of)))];
  const column = ([group, { overall }]) =>
    [`${group} cases`, (name) => overall[name]?.value, (name) => interval(overall[name]?.of ? overall[name] : null)];
  table(figures, [["", (name) => name.replaceAll("_", " ")], ...groups.map(column)], measures);
  table(confused, [
    ["Expected", (row) => row.expected], ["Picked", (row) => row.picked], counting("Times", (row) => row.count),
    ["For example", (row) => row.request, null, "text"],
  ], groups.flatMap(([, group]) => group.confused), { empty: "No skills were confused." });
  $("evaluation").append(el("section", el("h2", "Evaluation", el("small", `With 95% intervals. Embedder: ${DATA.evaluation.embedder}`)), figures, el("br"), confused));
}
