// The tiles and tables.

const VERDICT_TONES = new Map([
  ["valid", "good"],
  ["invalid", "bad"],
  ["need_review", "warn"],
]);
const verdictTone = (verdict) => VERDICT_TONES.get(verdict) ?? "dim";
const rateTone = (rate) => (rate == null ? "dim" : rate >= 0.95 ? "good" : rate >= 0.8 ? "warn" : "bad");
const NO_REFUSALS = "A refusal has no skill, so this filter leaves it out.";
const HAS_PACKAGES = CHOICES.package.length > 1;

function figureColumn(view, heading, name, format, kind = "number") {
  return { heading, kind, value: (row) => row[name], show: (row) => figure(view, name, row[name], format) };
}

// Worst first: by success rate, and then by the calls that did not succeed.
function skillRows(view) {
  const calls = Map.groupBy(view.calls, (row) => row.series.key);
  const rows = [...Map.groupBy(view.skills, (series) => series.key)].map(([key, all]) => {
    const own = calls.get(key) ?? [],
      series = own.length ? [...new Set(own.map((row) => row.series))] : all;
    const latest = own.reduce(
      (span, row) => (row.outcome !== "succeeded" || span?.last > row.span.last ? span : row.span),
      null,
    );
    return {
      ...callFigures(own),
      key,
      series,
      skill: all[0].skill,
      package: all[0].package,
      error: ranked(own.filter(isFailed), (row) => row.code)[0]?.name,
      "last-success": latest && { low: latest.first, high: latest.last },
    };
  });
  return rows.sort(
    (a, b) => (a.rate ?? 2) - (b.rate ?? 2) || b.failed + b.fallback - a.failed - a.fallback || b.calls - a.calls,
  );
}

const skillName = (row) => [HAS_PACKAGES && row.package && el("span.dim", `${row.package}.`), row.skill];

function chooseSkill(row) {
  const isChosen = address().get("skill") === row.skill;
  setFilters({ skill: isChosen ? "" : row.skill, ...(HAS_PACKAGES && { package: isChosen ? "" : row.package }) });
}

function drawTiles(view, worst) {
  const calls = callFigures(view.calls),
    show = (name, value, format) => figure(view, name, value, format);
  const tile = (name, value, more, tone = "plain") =>
    el("div.tile", el("span.dim", name), el(`b.${tone}`, value), el("small.dim", more));
  const tiles = [
    tile("Calls", show("calls", calls.calls), [
      show("failed", calls.failed),
      " failed, ",
      show("fallback", calls.fallback),
      " by fallback",
      ...(calls.held ? [", ", show("held", calls.held), " to confirm"] : []),
    ]),
    tile("Success rate", show("rate", calls.rate, percent), "by the skill itself", rateTone(calls.rate)),
    tile("Median latency", show("p50", calls.p50, duration), ["95th percentile ", show("p95", calls.p95, duration)]),
  ];
  if (worst?.rate != null && worst.rate < 1) {
    const told = [show("worst-rate", worst.rate, percent), " success, ", show("worst-failed", worst.failed), " failed"];
    if (worst.fallback) told.push(", ", show("worst-fallback", worst.fallback), " by fallback");
    const name = button("worst", () => chooseSkill(worst), skillName(worst));
    tiles.unshift(Object.assign(tile("Worst skill", name, told, rateTone(worst.rate)), { id: "worst" }));
  }
  if (TABLES.routes.length) {
    const refused = total(view.routes, (row) => row.status === "refused");
    const routed = ["of ", show("routed", total(view.routes)), " routed", view.needsSkill && `. ${NO_REFUSALS}`];
    tiles.push(tile("Refused requests", show("refused", refused), routed));
  }
  if (TABLES.feedback.length) {
    const good = total(view.feedback, (row) => row.good);
    tiles.push(tile("Good feedback", show("good-feedback", good), ["of ", show("feedback", total(view.feedback))]));
  }
  if (TABLES.tokens.length) tiles.push(tile("Model tokens", show("tokens", total(view.tokens))));
  $("tiles").replaceChildren(...tiles);
}

function drawSkills(view, rows) {
  $("skill-count").textContent = counted(rows.length, "skill");
  const versions = (row, side) => distinct(row.series.filter((one) => one.side === side).map((one) => one.version));
  const canaries = (row) => versions(row, "canary").filter((version) => !versions(row, "stable").includes(version));
  const rate = (row) => el(`span.${rateTone(row.rate)}`, figure(view, "rate", row.rate, percent));
  table(
    $("skills"),
    [
      { heading: "Skill", value: (row) => row.skill, show: skillName },
      { heading: "Success", kind: "number", value: (row) => row.rate, show: rate },
      figureColumn(view, "Failed", "failed"),
      figureColumn(view, "Calls", "calls"),
      figureColumn(view, "By fallback", "fallback", whole, "number extra"),
      figureColumn(view, "To confirm", "held", whole, "number extra"),
      figureColumn(view, "Median", "p50", duration, "number extra"),
      figureColumn(view, "95th", "p95", duration, "number extra"),
      {
        heading: "Commonest error",
        kind: "extra",
        value: (row) => row.error,
        show: (row) => row.error && el("code", row.error),
      },
      {
        heading: "Versions",
        kind: "extra",
        value: (row) => versions(row, "stable").join(", "),
        show: (row) => [
          versions(row, "stable").join(", "),
          " ",
          canaries(row).map((version) => tag(`canary ${version}`, "warn")),
        ],
      },
      { heading: "Owner", kind: "extra", value: (row) => distinct(row.series.map((one) => one.owner)).join(", ") },
      figureColumn(view, "Last success", "last-success", moment, "time extra"),
    ],
    rows,
    { pick: chooseSkill, key: (row) => row.key, order: { by: 1, sign: 1 } },
  );
}

function listRequests(changes) {
  setFilters({ find: "", code: "", pair: "", bad: "", ...changes });
  $("request-list").querySelector("h2").focus({ preventScroll: true });
  $("request-list").scrollIntoView();
}

function drawErrors(view) {
  const sources = (row) => ranked(row.own, (one) => one.series.skill).slice(0, 3);
  const source = (one, index) => [index ? ", " : "", `${one.name} (`, figure(view, "from-skill", one.count), ")"];
  table(
    $("errors"),
    [
      { heading: "Code", value: (row) => row.name, show: (row) => el("code", row.name) },
      figureColumn(view, "Calls", "count"),
      {
        heading: "Mostly from",
        kind: "extra",
        value: (row) => sources(row)[0].name,
        show: (row) => sources(row).flatMap(source),
      },
    ],
    ranked(view.calls.filter(isFailed), (row) => row.code),
    { pick: (row) => listRequests({ code: row.name }), key: (row) => row.name },
  );
}

const pairName = ({ a, b, how }) => (how === "close" ? `${a} or ${b}` : `${b || "refused"}, not ${a || "a refusal"}`);

function drawPairs(view) {
  const how = (row) => row.own[0].how;
  table(
    $("pairs"),
    [
      { heading: "Picked", value: (row) => row.name },
      {
        heading: "Kind",
        kind: "time",
        value: how,
        show: (row) => tag(how(row), how(row) === "close" ? "warn" : "bad"),
      },
      figureColumn(view, "Times", "count"),
    ],
    ranked(view.pairs, pairName),
    { pick: (row) => listRequests({ pair: row.name }), key: (row) => row.name },
  );
}

function drawVerdicts(view) {
  const groups = ranked(view.judgments, (row) => JSON.stringify([row.scenario, row.verdict]));
  table(
    $("verdicts"),
    [
      { heading: "Scenario", value: (row) => row.scenario },
      { heading: "Verdict", value: (row) => row.verdict, show: (row) => tag(row.verdict, verdictTone(row.verdict)) },
      figureColumn(view, "Times", "count"),
    ],
    groups.map(({ own, count }) => ({ ...own[0], count })),
  );
}

function drawEvaluation() {
  if (!DATA.evaluation) return;
  const groups = Object.entries(DATA.evaluation.groups),
    figures = el("div.scroll"),
    confused = el("div.scroll.short");
  const measures = new Set(
    groups.flatMap(([, { overall }]) => Object.keys(overall).filter((name) => overall[name]?.of)),
  );
  const columns = groups.map(([group, { overall }]) => ({
    heading: `${group} cases`,
    value: (name) => overall[name]?.value,
    show: (name) => (overall[name]?.of ? interval(overall[name], "accent") : "–"),
  }));
  table(figures, [{ heading: "Measure", value: (name) => name.replaceAll("_", " ") }, ...columns], [...measures], {
    name: "evaluation",
  });
  table(
    confused,
    [
      { heading: "Expected", value: (row) => row.expected },
      { heading: "Picked", value: (row) => row.picked },
      { heading: "Times", kind: "number", value: (row) => row.count },
      { heading: "For example", kind: "extra", value: (row) => row.request },
    ],
    groups.flatMap(([, group]) => group.confused),
    { name: "confused", empty: "No skills were confused." },
  );
  const about = `Not from the trace, so the filters do not apply. With 95% intervals. Embedder: ${DATA.evaluation.embedder}`;
  $("evaluation").append(el("section", el("h2", "Evaluation ", el("small", about)), figures, el("br"), confused));
}
