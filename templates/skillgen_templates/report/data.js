// The page's data, and sums over its rows. Times are milliseconds since 1970.

const DATA = JSON.parse($("data").textContent);
const NUMERIC_COLUMNS = ["weighed", "ms", "confidence", "good"];

const SPANS = DATA.spans.map(([offset, length]) => ({
  first: DATA.first + offset,
  last: DATA.first + offset + length,
}));
const SERIES = DATA.series.map(([pkg, skill, version, owner, sides]) => ({
  package: pkg,
  skill,
  version,
  owner,
  sides: new Map(sides),
  side: sides.some(([, side]) => side === "canary") ? "canary" : "stable",
  key: JSON.stringify([pkg, skill]),
}));

function unpack({ columns, rows: flat }) {
  const rows = [],
    isNumeric = columns.map((column) => NUMERIC_COLUMNS.includes(column));
  for (let at = 0; at < flat.length; at += columns.length + 3) {
    const row = { span: SPANS[flat[at]], series: SERIES[flat[at + 1]], count: flat[at + 2 + columns.length] };
    for (let index = 0; index < columns.length; index++) {
      const cell = flat[at + 2 + index];
      row[columns[index]] = isNumeric[index] ? cell : DATA.names[cell];
    }
    rows.push(row);
  }
  return rows;
}

const TABLES = Object.fromEntries(Object.entries(DATA.tables).map(([name, packed]) => [name, unpack(packed)]));
// The series that were called, or that a package lists.
const SKILLS = [...new Set(TABLES.calls.map((row) => row.series)), ...DATA.known.map((number) => SERIES[number])];

const total = (rows, test = () => true) => rows.reduce((sum, row) => sum + (test(row) ? row.count : 0), 0);
const COLLATOR = new Intl.Collator("en", { numeric: true });
const distinct = (values) => [...new Set(values)].filter(Boolean).sort(COLLATOR.compare);
const isFailed = (row) => row.outcome === "failed";

function ranked(rows, key) {
  const groups = [...Map.groupBy(rows, key)].map(([name, own]) => ({ name, own, count: total(own) }));
  return groups.sort((a, b) => b.count - a.count);
}

// A call that waits for confirmation counts neither way. One that a fallback answered is no success of its skill.
function callFigures(rows) {
  const counts = { succeeded: 0, fallback: 0, failed: 0, held: 0 },
    latencies = new Map();
  for (const row of rows) {
    counts[row.outcome] += row.count;
    if (row.ms != null) latencies.set(row.ms, (latencies.get(row.ms) ?? 0) + row.count);
  }
  const ended = counts.succeeded + counts.fallback + counts.failed;
  const ordered = [...latencies].sort(([a], [b]) => a - b);
  return {
    ...counts,
    calls: ended + counts.held,
    rate: ended ? counts.succeeded / ended : null,
    p50: percentile(ordered, 50),
    p95: percentile(ordered, 95),
  };
}

// By nearest rank. A large trace keeps only the bin of each latency, so the result is then a range.
function percentile(ordered, rank) {
  let left = Math.ceil((ordered.reduce((sum, [, count]) => sum + count, 0) * rank) / 100);
  for (const [value, count] of ordered) {
    left -= count;
    if (left > 0) continue;
    if (!DATA.latency) return value;
    const high = DATA.latency.min * DATA.latency.step ** value;
    return { low: value ? high / DATA.latency.step : 0, high };
  }
  return null;
}
