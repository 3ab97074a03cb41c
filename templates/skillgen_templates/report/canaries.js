// Each canary: what happened to it, and how it compares with the stable version.

const MAX_COMPARED_SKILLS = 6,
  MAX_NAMED_VERSIONS = 4;
const ROLLOUTS = [
  ...new Set([...SERIES.flatMap((series) => [...series.sides.keys()]), ...DATA.events.map((event) => event.rollout)]),
];

// A share with its 95% Wilson interval.
function shareOf(rows, isGood) {
  const of = total(rows),
    count = total(rows, isGood),
    z = 1.96;
  if (!of) return null;
  const centre = (count + z ** 2 / 2) / (of + z ** 2);
  const spread = (z * Math.sqrt((count * (of - count)) / of + z ** 2 / 4)) / (of + z ** 2);
  return { value: count / of, low: Math.max(0, centre - spread), high: Math.min(1, centre + spread), count, of };
}

function comparisons(view, id) {
  const compare = (measure, rows, isGood) => {
    const sides = Map.groupBy(rows, (row) => row.series.sides.get(id));
    return {
      measure,
      stable: shareOf(sides.get("stable") ?? [], isGood),
      canary: shareOf(sides.get("canary") ?? [], isGood),
    };
  };
  const calls = view.calls.filter((row) => row.weighed && row.series.sides.has(id));
  const succeeded = (row) => row.outcome === "succeeded";
  const worseSkills = [...Map.groupBy(calls, (row) => row.series.skill)]
    .map(([skill, own]) => ({ ...compare(skill, own, succeeded), isSkill: true }))
    .filter(({ stable, canary }) => stable && canary && canary.value < stable.value)
    .sort((a, b) => a.canary.high - a.stable.low - (b.canary.high - b.stable.low));
  const routes = view.routes.filter((row) => row.status !== "failed");
  return [
    compare("Calls that succeed", calls, succeeded),
    ...worseSkills.slice(0, MAX_COMPARED_SKILLS),
    compare("Requests routed to one skill", routes, (row) => ["matched", "incomplete"].includes(row.status)),
    compare("Feedback that is good", view.feedback, (row) => row.good),
  ].filter((row) => row.stable || row.canary);
}

function comparisonTable(view, id) {
  const holder = el("div.scroll");
  const sideColumn = (heading, side, tone) => ({
    heading,
    value: (row) => row[side]?.value,
    show: ({ [side]: rate }) => {
      const value = withAttributes(figure(view, side, rate?.value, percent), {
        "data-count": rate?.count,
        "data-of": rate?.of,
      });
      return rate ? interval(rate, tone, value) : value;
    },
  });
  const verdict = ({ stable, canary }) => {
    if (!stable || !canary) return ["", "dim"];
    if (canary.high < stable.low) return ["worse", "bad"];
    return canary.low > stable.high ? ["better", "good"] : ["not clearly different", "dim"];
  };
  table(
    holder,
    [
      {
        heading: "Measure",
        value: (row) => row.measure,
        show: (row) => el(row.isSkill ? "span.within" : "span", row.measure),
      },
      sideColumn("Stable", "stable", "good"),
      sideColumn("Canary", "canary", "warn"),
      {
        heading: "The canary is",
        value: (row) => verdict(row)[0],
        show: (row) => el(`span.${verdict(row)[1]}`, verdict(row)[0]),
      },
    ],
    comparisons(view, id),
    { name: `canary ${id}`, empty: "No traffic to compare." },
  );
  return holder;
}

// For an event that does not name the versions, the calls on each side do.
function calledVersions(id) {
  const skills = Map.groupBy(
    SKILLS.filter((series) => series.sides.has(id)),
    (series) => series.skill,
  );
  const on = (side, own) =>
    distinct(own.filter((series) => series.sides.get(id) === side).map((series) => series.version)).join(", ");
  const pairs = [...skills].map(([skill, own]) => [skill, [on("stable", own), on("canary", own)]]);
  return pairs.filter(([, [stable, canary]]) => stable && canary && stable !== canary);
}

function eventItem(event, before, called) {
  const users = (share) => `${+(share * 100).toFixed(2)}%`,
    previous = event.previous ?? before?.share;
  let happened = `Share changed from ${users(previous)} to ${users(event.share)} by hand.`;
  if (!event.share)
    happened = `Rolled back by ${event.reason ? "the guard" : "hand"}${previous ? `, from ${users(previous)}` : ""}.`;
  else if (!previous) happened = `${before ? "Resumed" : "Started"} by hand, at ${users(event.share)} of users.`;
  else if (previous === event.share) happened = `Set again by hand, at ${users(event.share)} of users.`;

  const versions = event.versions ? Object.entries(event.versions) : called;
  const named = versions
    .slice(0, MAX_NAMED_VERSIONS)
    .map(([skill, [stable, canary]]) => `${skill}: stable ${stable ?? "none"}, canary ${canary ?? "none"}.`);
  const details = [
    event.stable && `Stable is ${event.stable}.`,
    event.skills?.length && `Only for ${event.skills.join(", ")}.`,
    ...named,
    versions.length > named.length && "More skills differ.",
  ];
  const told = [
    el(event.share ? "b" : "b.bad", happened),
    " ",
    event.reason,
    el("small.dim", details.filter(Boolean).join(" ")),
  ];
  return el("li", el("time", moment(event.time)), " ", el("span", told));
}

// A long history scrolls.
function eventList(items) {
  return withAttributes(el("ol.events.scroll", items), { tabindex: items.length > 3 ? 0 : null });
}

function drawCanaries(view) {
  $("canaries").replaceChildren(
    ...ROLLOUTS.toReversed().map((id) => {
      const events = DATA.events.filter((event) => event.rollout === id),
        last = events.at(-1);
      const called = calledVersions(id);
      const state = last && (last.share ? tag("running", "accent") : tag("rolled back", "bad"));
      const history = last && [
        el("h3", "Events ", el("small", "All of them: the filters do not apply")),
        eventList(events.map((event, index) => eventItem(event, events[index - 1], called))),
      ];
      const heading = el("h2", `Canary ${id} `, state, el("small", "While both sides had traffic, with 95% intervals"));
      return el("section", heading, comparisonTable(view, id), history);
    }),
  );
}
