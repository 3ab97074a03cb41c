// The one filter, and its controls. Every panel draws from what `select` returns.

const FACETS = ["package", "skill", "version", "owner", "side"];
const MAX_SECONDS = 253402300799; // the end of the year 9999

// The filter lives in the address, so that a reload keeps it and a link shares it.
const address = () => new URLSearchParams(location.hash.slice(1));

function setFilters(changes, replacesEntry = false) {
  const now = address();
  for (const [name, value] of Object.entries(changes)) {
    if (value) now.set(name, value);
    else now.delete(name);
  }
  goTo(now, replacesEntry);
}

// Assigning an empty `location.hash` would scroll to the top, and take the focus there.
function goTo(filters, replacesEntry) {
  if (String(filters) === String(address())) return;
  history[replacesEntry ? "replaceState" : "pushState"](null, "", `#${filters}`);
  draw();
}

// Both ends are included. Returns null for text that is no range.
function askedTime(range) {
  if (!range) return { from: -Infinity, to: Infinity };
  if (/^\d{1,10}$/.test(range)) return { from: DATA.last - range * 1000, to: Infinity };
  const [matched, from, until] = range.match(/^(-?\d+)?_(-?\d+)?$/) ?? [];
  if (!matched || Math.abs(from) > MAX_SECONDS || Math.abs(until) > MAX_SECONDS) return null;
  return { from: from ? from * 1000 : -Infinity, to: until ? until * 1000 - 1 : Infinity };
}

// A name that does not give its package means the skill in the record's own package, if there is one.
function packageOf(name, own) {
  if (name.includes(".")) return name.slice(0, name.lastIndexOf("."));
  if (name === own.skill) return own.package;
  const packages = SERIES.filter((series) => series.skill === name && series.package).map((series) => series.package);
  return packages.includes(own.package) ? own.package : (packages[0] ?? own.package);
}

function select(given) {
  const asked = askedTime(given.range) ?? askedTime("");
  const spans = asked.from > asked.to ? [] : SPANS.filter((span) => span.last >= asked.from && span.first <= asked.to);
  // A span is counted whole, so the range grows to hold one that it cuts.
  const from = spans.reduce((min, span) => Math.min(min, span.first), asked.from);
  const to = spans.reduce((max, span) => Math.max(max, span.last), asked.to);

  const facets = FACETS.filter((name) => given[name]);
  const isNamed = (name) => name === given.skill || name?.endsWith(`.${given.skill}`);
  const isSide = (name, row) =>
    name && (!given.skill || isNamed(name)) && (!given.package || packageOf(name, row.series) === given.package);
  // A confused pair belongs to both of its skills, and to the package of each.
  const fits = (row, facet) =>
    row.series[facet] === given[facet] ||
    (["package", "skill"].includes(facet) && (isSide(row.a, row) || isSide(row.b, row)));
  const isChosen = (row) => facets.every((facet) => fits(row, facet));
  const admits = (row) => row.span.first >= from && row.span.last <= to && isChosen(row);

  return {
    ...Object.fromEntries(Object.entries(TABLES).map(([name, rows]) => [name, rows.filter(admits)])),
    skills: SKILLS.filter((series) => isChosen({ series })),
    spans,
    admits,
    asked,
    from: Math.max(from, DATA.first),
    to: Math.min(to, DATA.last),
    needsSkill: facets.some((facet) => facet !== "side"),
    isWidened: from < asked.from || to > asked.to,
  };
}

const CHOICES = {
  ...Object.fromEntries(FACETS.map((name) => [name, distinct(SERIES.map((series) => series[name]))])),
  code: distinct(TABLES.calls.filter(isFailed).map((row) => row.code)),
};
const RANGES = DATA.ranges.filter((seconds) => seconds * 1000 < DATA.last - DATA.first);
const TRACE_ENDS = { from: Math.floor(DATA.first / 1000), to: Math.floor(DATA.last / 1000) + 1 };
const control = (name) => document.querySelector(`form [name=${name}]`);

function changesFrom(field) {
  if (field.type === "checkbox") return { [field.name]: field.checked };
  if (field.type !== "datetime-local") return { [field.name]: field.value };
  const ends = ["from", "to"].map((name) => {
    const seconds = Math.floor(control(name).valueAsNumber / 1000);
    return Number.isNaN(seconds) || seconds === TRACE_ENDS[name] ? "" : seconds;
  });
  const range = ends.join("_");
  return { range: range === "_" ? "" : range };
}

function setUpControls() {
  control("range").append(
    new Option("All", ""),
    ...RANGES.map((seconds) => new Option(`Last ${period(seconds)}`, seconds)),
  );
  for (const [name, values] of Object.entries(CHOICES)) {
    control(name).append(new Option("All", ""));
    for (const value of values) control(name).append(new Option(value, value));
  }
  // Typing in one field makes one step of history.
  let typedIn;
  for (const form of document.forms) {
    form.onsubmit = (event) => event.preventDefault();
    form.addEventListener("focusout", ({ target }) => {
      typedIn = null;
      if (target.type === "datetime-local" && !target.value) draw(); // so that half a date does not look applied
    });
    form.oninput = ({ target }) => {
      setFilters(changesFrom(target), target === typedIn);
      typedIn = ["search", "datetime-local"].includes(target.type) ? target : null;
    };
  }
  $("reset").onclick = () => goTo("");
}

// A value that the trace lacks is still shown, so that no filter is ever hidden.
function showChoice(name, value = "", label = value) {
  const field = control(name);
  field.querySelector(".own")?.remove();
  if (![...field.options].some((option) => option.value === value)) {
    field.append(Object.assign(new Option(label, value), { className: "own" }));
  }
  field.value = value;
  field.parentNode.hidden = !value && field.length < 3 && name !== "range" && field !== document.activeElement;
}

function showControls(given, view) {
  for (const name of Object.keys(CHOICES)) showChoice(name, given[name]);
  showChoice("range", given.range, /^\d+$/.test(given.range) ? `Last ${period(given.range)}` : "Custom");
  // An open end shows the trace's own, so that changing one part of a date is enough.
  const time = (name, ms) => moment(Number.isFinite(ms) ? ms : TRACE_ENDS[name] * 1000).replace(" ", "T");
  const texts = { from: time("from", view.asked.from), to: time("to", view.asked.to + 1), find: given.find ?? "" };
  for (const [name, text] of Object.entries(texts)) {
    const isBeingTyped = control(name) === document.activeElement && (text || name !== "find");
    if (!isBeingTyped) control(name).value = text;
  }
  for (const name of Object.keys(TRACE_ENDS)) control(name).parentNode.hidden = !DATA.records;
  control("bad").checked = Boolean(given.bad);
}

function drawFilterNotes(given, view) {
  const unknown = Object.keys(CHOICES).filter((name) => given[name] && !CHOICES[name].includes(given[name]));
  const notes = unknown.map((name) => `The trace has no ${name} “${given[name]}”. Choose another, or press Reset.`);
  if (!askedTime(given.range)) notes.push(`“${given.range}” is not a range of time, so the page shows all.`);
  else if (view.asked.from > view.asked.to) notes.push("The range of time ends before it starts.");
  else if (SPANS.length && !view.spans.length) notes.push("The trace has nothing to count in this range of time.");
  $("filter-notes").replaceChildren(...notes.map((text) => note(text)));

  const coverage = withAttributes($("coverage"), { "data-from": view.from, "data-to": view.to });
  coverage.hidden = !view.isWidened;
  coverage.textContent = view.isWidened
    ? `≈ Every figure and chart covers ${moment(view.from)} to ${moment(view.to)}, since a trace this large is summed in steps.`
    : "";
}
