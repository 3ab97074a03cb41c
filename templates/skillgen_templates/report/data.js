// The page's data, the filters, and the sums that they select.

const DATA = JSON.parse($("data").textContent);
const HELD = "CONFIRMATION_REQUIRED"; // a step towards a destructive call, and no failure

function unpack(name, ...columns) {
  const flat = DATA.tables[name], rows = [];
  for (let at = 0; at < flat.length; at += columns.length + 2) {
    const row = { time: DATA.origin + flat[at] * DATA.width, count: flat[at + columns.length + 1] };
    columns.forEach((column, index) => {
      const cell = flat[at + 1 + index];
      row[column.replace("#", "")] = column.startsWith("#") ? cell : DATA.names[cell];
    });
    rows.push(row);
  }
  return rows;
}

const SERIES = [
  ...DATA.series.map(([pkg, skill, version, side, owner, seen, succeeded]) => ({ pkg, skill, version, side, owner, seen, succeeded })),
  ...DATA.known.map(([pkg, skill, version, owner]) => ({ pkg, skill, version, side: "stable", owner, seen: 0, succeeded: 0 })),
];
const TABLES = {
  calls: unpack("calls", "#series", "code", "#speed"),
  routes: unpack("routes", "skill", "status", "side"),
  pairs: unpack("pairs", "a", "b", "how"),
  judgments: unpack("judgments", "scenario", "verdict", "#sure"),
  feedback: unpack("feedback", "skill", "#good", "side"),
  tokens: unpack("tokens", "kind"),
};

// The filters live in the address, so that a reload keeps them and a link shares them.
const filters = () => new URLSearchParams(location.hash.slice(1));

function setFilters(changes) {
  const now = filters();
  for (const [name, value] of Object.entries(changes)) value ? now.set(name, value) : now.delete(name);
  if ("find" in changes && filters().has("find")) location.replace(`#${now}`); // typing makes one step of history
  else location.hash = now;
}

function select() {
  const given = Object.fromEntries(filters());
  const [first, second] = (given.range ?? "").split("_").map(Number);
  const [from, to] = second ? [first, second] : [first ? DATA.last - first : -Infinity, Infinity];
  const fits = (name, value) => !given[name] || given[name] === value;
  const admits = (one) => fits("package", one.pkg) && fits("skill", one.skill) && fits("owner", one.owner) && fits("side", one.side);
  const series = SERIES.map(admits);
  const narrowed = Boolean(given.package || given.skill || given.owner);
  const names = new Set(SERIES.filter((_, index) => series[index]).flatMap((one) => [one.skill, `${one.pkg}.${one.skill}`]));
  const named = (skill) => !narrowed || skill === given.skill || names.has(skill);
  const timely = (name) => TABLES[name].filter((row) => row.time + DATA.width > from && row.time < to);
  const start = Math.max(from, DATA.first), end = Math.min(to, DATA.last);
  const step = DATA.width * ([1, 2, 3, 4, 6, 12].find((times) => (end - start) / (DATA.width * times) <= 100) ?? 24);
  return {
    given, from, to, start, end, step, series, named,
    calls: timely("calls").filter((row) => series[row.series]),
    routes: timely("routes").filter((row) => named(row.skill) && fits("side", row.side)),
    pairs: timely("pairs").filter((row) => named(row.a) || named(row.b)),
    feedback: timely("feedback").filter((row) => named(row.skill) && fits("side", row.side)),
    judgments: timely("judgments"),
    tokens: timely("tokens"),
  };
}

const total = (rows, test = () => true) => rows.reduce((sum, row) => sum + (test(row) ? row.count : 0), 0);
const failed = (row) => row.code && row.code !== HELD;
const grouped = (rows, key) => Map.groupBy(rows, key);
const ranked = (rows, key) => [...grouped(rows, key)].map(([name, own]) => ({ name, own, count: total(own) })).sort((a, b) => b.count - a.count);

function callFigures(rows) {
  const good = total(rows, (row) => !row.code), bad = total(rows, failed), speeds = [];
  for (const row of rows) if (row.speed >= 0) speeds[row.speed] = (speeds[row.speed] ?? 0) + row.count;
  const timed = speeds.reduce((sum, count) => sum + count, 0);
  const quantile = (share) => {
    let seen = 0;
    const speed = speeds.findIndex((count) => (seen += count ?? 0) >= timed * share);
    return timed ? DATA.latency_step ** speed / 10 : null;
  };
  return { calls: total(rows), bad, rate: good + bad ? good / (good + bad) : null, p50: quantile(0.5), p95: quantile(0.95) };
}
