// The charts, in SVG.

const CHART = { height: 180, left: 52, right: 8, top: 8, bottom: 20, minSlot: 5, labelWidth: 90, minDrag: 6 };
const MAX_MARKS = 10;
const ERROR_TONES = ["bad", "warn", "purple", "accent", "teal", "dim"];

function svg(name, attributes, ...children) {
  const node = withAttributes(document.createElementNS("http://www.w3.org/2000/svg", name), attributes);
  node.append(...present(children));
  return node;
}

const plotWidth = (id) => Math.max(100, $(id).clientWidth - CHART.left - CHART.right);

// A round number, of which half is whole too.
function axisTop(max) {
  const power = 10 ** Math.floor(Math.log10(Math.max(max, 1)));
  return [2, 4, 6, 8, 10].map((times) => times * power).find((top) => top >= max);
}

// A slot is { from, to, label, tick, rows }, and a part is { name, tone, measure }. The parts are stacked bars, or lines.
function chart(id, slots, parts, { isLines, format = whole, top, marks = [], zoom } = {}) {
  const values = slots.map((slot) => parts.map((part) => (slot.rows.length ? part.measure(slot.rows) : null)));
  const heights = values.map((own) => own.map(middle));
  if (heights.flat().every((value) => (isLines ? value == null : !value)))
    return $(id).replaceChildren(el("p.dim", "None."));
  top ??= axisTop(
    Math.max(...heights.map((own) => (isLines ? Math.max(...own) : own.reduce((sum, one) => sum + one, 0)))),
  );
  const width = plotWidth(id),
    slotWidth = width / slots.length,
    floor = CHART.height - CHART.bottom;
  const scale = {
    x: (index) => CHART.left + index * slotWidth,
    y: (value) => floor - (value / top) * (floor - CHART.top),
    slotWidth,
  };

  const readout = el("p.readout.dim");
  const targets = slots.map((slot, index) => {
    const own = parts.map((part, at) => [part.name, values[index][at]]).filter(([, value]) => value != null);
    const told = own.map(
      ([name, value]) => `${name} ${value.high ? `${format(value.low)} to ${format(value.high)}` : format(value)}`,
    );
    const target = svg("rect", {
      class: "slot",
      x: scale.x(index),
      y: CHART.top,
      width: slotWidth,
      height: floor - CHART.top,
      "data-from": slot.from,
      "data-to": slot.to,
      "data-values": JSON.stringify(Object.fromEntries(own)),
    });
    target.onpointerenter = () => (readout.textContent = `${slot.label}: ${told.join(", ") || "none"}`);
    return target;
  });
  const rules = marks.map(({ at, tone }) =>
    svg("line", { class: `mark ${tone}`, x1: scale.x(at), x2: scale.x(at), y1: 0, y2: floor }),
  );
  const title = $(id).closest("section").querySelector("h2").firstChild.textContent.trim();
  const picture = svg(
    "svg",
    {
      role: "img",
      "aria-label": `${title}, as a chart`,
      width: CHART.left + width + CHART.right,
      height: CHART.height,
    },
    axes(slots, top, format, scale),
    (isLines ? lines : bars)(parts, heights, scale),
    rules,
    targets,
  );
  if (zoom) zoomOnDrag(picture, targets, (first, last) => zoom(slots[first].from, slots[last].to));
  const legend = el(
    "p.legend",
    parts.map((part) => el("span", el(`i.${part.tone}`), part.name)),
  );
  $(id).replaceChildren(legend, picture, readout);
}

function axes(slots, top, format, { x, y, slotWidth }) {
  const levels = [0, top / 2, top].flatMap((value) => [
    svg("line", { class: "rule", x1: x(0), x2: x(slots.length), y1: y(value), y2: y(value) }),
    svg("text", { x: x(0) - 6, y: y(value) + 4, "text-anchor": "end" }, format(value).replace(".0%", "%")),
  ]);
  const every = Math.ceil(CHART.labelWidth / slotWidth);
  const hasRoom = (index) => index % every === 0 && (slots.length - index) * slotWidth > CHART.labelWidth / 3;
  const ticks = slots.map(
    (slot, index) =>
      hasRoom(index) && svg("text", { x: x(index), y: CHART.height - 4, "text-anchor": "middle" }, slot.tick),
  );
  return [...levels, ...ticks];
}

function bars(parts, heights, { x, y, slotWidth }) {
  return heights.flatMap((own, index) => {
    let stacked = 0;
    return own.map((value, at) => {
      if (!value) return null;
      stacked += value;
      const box = { x: x(index + 0.08), y: y(stacked), width: slotWidth * 0.84, height: Math.max(1, y(0) - y(value)) };
      return svg("rect", { class: `point ${parts[at].tone}`, ...box });
    });
  });
}

// A line does not bridge a slot with no value.
function lines(parts, heights, { x, y }) {
  return parts.flatMap(({ tone }, at) => {
    const points = heights.map((own, index) => (own[at] == null ? null : { cx: x(index + 0.5), cy: y(own[at]) }));
    const path = points.map((point, index) => (point ? `${points[index - 1] ? "L" : "M"}${point.cx} ${point.cy}` : ""));
    const dots = points.map((point) => point && svg("circle", { class: `point ${tone}`, r: 2, ...point }));
    return [svg("path", { class: tone, d: path.join("") }), ...dots];
  });
}

// Only a mouse drags: a finger on a chart scrolls the page.
function zoomOnDrag(picture, targets, zoom) {
  const slotAt = (event) =>
    Math.max(
      0,
      targets.findLastIndex((target) => target.getBoundingClientRect().left <= event.clientX),
    );
  picture.onpointerdown = (down) => {
    if (down.pointerType !== "mouse" || down.button) return;
    const ends = (event) => [slotAt(down), slotAt(event)].sort((a, b) => a - b);
    const shade = (first, last) =>
      targets.forEach((target, index) => target.classList.toggle("chosen", index >= first && index <= last));
    picture.setPointerCapture(down.pointerId);
    picture.onpointermove = (event) => shade(...ends(event));
    picture.onpointerup = picture.onpointercancel = (event) => {
      picture.onpointermove = picture.onpointerup = picture.onpointercancel = null;
      shade(-1, -1);
      if (event.type === "pointerup" && Math.abs(event.clientX - down.clientX) >= CHART.minDrag) zoom(...ends(event));
    };
  };
}

// The finest step that fits the chart and splits no span, so that each slot is a plain count.
function timeStep(view) {
  const maxSlots = plotWidth("volume") / CHART.minSlot,
    steps = DATA.widths.map((seconds) => seconds * 1000);
  const splits = (step) => view.spans.some((span) => Math.floor(span.first / step) !== Math.floor(span.last / step));
  const longest = steps.at(-1) * Math.max(1, Math.ceil((view.to - view.from) / steps.at(-1) / maxSlots));
  return steps.find((step) => (view.to - view.from) / step <= maxSlots && !splits(step)) ?? longest;
}

function timeChart(id, view, rows, parts, options) {
  const step = timeStep(view),
    first = Math.floor(view.from / step);
  const groups = Map.groupBy(rows, (row) => Math.floor(row.span.first / step) - first);
  const [tickFrom, tickTo] = step >= 86400e3 ? [0, 10] : step >= 3600e3 ? [5, 16] : step >= 60e3 ? [11, 16] : [11, 19];
  const slots = Array.from({ length: rows.length && Math.floor(view.to / step) - first + 1 }, (_, index) => {
    const start = (first + index) * step;
    const from = Math.max(start, view.from),
      to = Math.min(start + step, view.to + 1);
    const label = `${moment(from)} to ${moment(to).slice(step < 86400e3 ? 11 : 0)}`;
    return { from, to, label, tick: moment(start).slice(tickFrom, tickTo), rows: groups.get(index) ?? [] };
  });
  const events = DATA.events.filter(({ time }) => time >= view.from && time <= view.to).slice(-MAX_MARKS);
  const marks = events.map(({ time, share }) => ({ at: time / step - first, tone: share ? "dim" : "bad" }));
  const zoom = (from, to) => setFilters({ range: `${Math.floor(from / 1000)}_${Math.ceil(to / 1000)}` });
  chart(id, slots, parts, { marks, zoom, ...options });
}

const countPart = (name, tone, test) => ({ name, tone, measure: (rows) => total(rows, test) });

function drawCallCharts(view) {
  const marked = DATA.events.length ? " Dotted lines are a canary's latest changes." : "";
  $("per").textContent = `Per ${period(timeStep(view) / 1000)}.${marked}`;
  const outcomes = [
    ["failed", "failed", "bad"],
    ["fallback", "by fallback", "warn"],
    ["succeeded", "succeeded", "good"],
    ["held", "to confirm", "dim"],
  ];
  timeChart(
    "volume",
    view,
    view.calls,
    outcomes.map(([outcome, name, tone]) => countPart(name, tone, (row) => row.outcome === outcome)),
  );

  const sides = [
    ["stable", "good"],
    ["canary", "warn"],
  ].filter(([side]) => view.calls.some((row) => row.series.side === side));
  const rates = sides.map(([name, tone]) => ({
    name,
    tone,
    measure: (rows) => callFigures(rows.filter((row) => row.series.side === name)).rate,
  }));
  timeChart("success", view, view.calls, rates, { isLines: true, format: percent, top: 1 });

  const latencies = [
    ["median", "accent", "p50"],
    ["95th percentile", "purple", "p95"],
  ];
  const latencyParts = latencies.map(([name, tone, key]) => ({
    name,
    tone,
    measure: (rows) => callFigures(rows)[key],
  }));
  timeChart("latency", view, view.calls, latencyParts, { isLines: true, format: duration });

  const failures = view.calls.filter(isFailed),
    codes = ranked(failures, (row) => row.code).map((group) => group.name);
  const named = codes.length > ERROR_TONES.length ? codes.slice(0, ERROR_TONES.length - 1) : codes;
  const errors = named.map((code, index) => countPart(code, ERROR_TONES[index], (row) => row.code === code));
  if (named !== codes) errors.push(countPart("others", ERROR_TONES.at(-1), (row) => !named.includes(row.code)));
  timeChart("error-times", view, failures, errors);
}

function drawRoutes(view) {
  const tones = Object.entries({
    matched: "good",
    incomplete: "accent",
    ambiguous: "warn",
    refused: "bad",
    failed: "dim",
  });
  timeChart(
    "routes",
    view,
    view.routes,
    tones.map(([status, tone]) => countPart(status, tone, (row) => row.status === status)),
  );
}

function drawConfidence(view) {
  const groups = Map.groupBy(view.judgments, (row) => row.confidence);
  const slots = Array.from({ length: 20 }, (_, index) => {
    const from = index / 20,
      to = (index + 1) / 20;
    return { from, to, label: `${from} to ${to}`, tick: String(from), rows: groups.get(index) ?? [] };
  });
  const verdicts = distinct(view.judgments.map((row) => row.verdict));
  chart(
    "confidence",
    slots,
    verdicts.map((verdict) => countPart(verdict, verdictTone(verdict), (row) => row.verdict === verdict)),
  );
}
