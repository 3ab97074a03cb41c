// The charts, drawn by Plotly, which the page holds compressed.

async function loadLibrary() {
  const packed = Uint8Array.from(atob($("library").textContent), (char) => char.charCodeAt(0));
  const text = new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  document.head.append(el("script", await text));
}

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
// Plotly reads some tags and placeholders in a label.
const label = (text) => text.slice(0, 40).replace(/[&<>%]/g, (char) => `&#${char.charCodeAt(0)};`);
const ERROR_COLOURS = ["#d1414b", "#e58a2b", "#8b5fc7", "#2f6bd8", "#1aa3a8", "#a7b0bd"];

function plot(id, traces, layout = {}) {
  const axis = { gridcolor: colour("line"), zeroline: false, automargin: true };
  const none = traces.every((trace) => !trace.y.some((value) => value != null));
  Plotly.react($(id), traces, {
    height: 220,
    margin: { l: 8, r: 8, t: 24, b: 8 },
    font: { family: "system-ui, sans-serif", size: 11, color: colour("dim") },
    paper_bgcolor: "transparent", plot_bgcolor: "transparent",
    legend: { orientation: "h", y: 1, yanchor: "bottom", traceorder: "normal", font: { size: 10 } },
    hoverlabel: { bgcolor: colour("card"), font: { color: colour("ink") }, namelength: -1 },
    barmode: "stack", bargap: 0.15,
    annotations: none ? [{ text: "Nothing here", showarrow: false, xref: "paper", yref: "paper" }] : [],
    ...layout,
    xaxis: { ...axis, showgrid: false, fixedrange: true, visible: !none, ...layout.xaxis },
    yaxis: { ...axis, rangemode: "tozero", fixedrange: true, visible: !none, ...layout.yaxis },
  }, { displayModeBar: false, responsive: true, showTips: false });
}

// Dragging across any chart of time narrows the whole page to that time.
function timePlot(id, view, traces, yaxis = {}) {
  const range = [Math.floor(view.start / view.step) * view.step, Math.floor(view.end / view.step + 1) * view.step];
  const changes = DATA.rollouts.flatMap((one) => one.events).filter(({ time }) => time >= range[0] && time <= range[1]);
  const shapes = changes.map(({ time, share }) => ({
    type: "line", x0: moment(time), x1: moment(time), yref: "paper", y0: 0, y1: 1,
    line: { color: colour(share ? "dim" : "bad"), width: 1, dash: "dot" },
  }));
  plot(id, traces, { hovermode: "x unified", shapes, yaxis, xaxis: { type: "date", fixedrange: false, range: range.map(moment) } });
  $(id).removeAllListeners("plotly_relayout");
  $(id).on("plotly_relayout", (change) => {
    const ends = [0, 1].map((end) => Math.round(Date.parse(`${change[`xaxis.range[${end}]`]}Z`.replace(" ", "T")) / 1000));
    if (ends.every(Number.isFinite)) setFilters({ range: ends.join("_") });
  });
}

// A step with no rows has no value, so that a line does not bridge a silence.
function overTime(view, rows, measure) {
  const groups = grouped(rows, (row) => Math.floor(row.time / view.step));
  const steps = [...new Set([...groups.keys()].flatMap((at) => [at, at + 1]))].sort((a, b) => a - b);
  return { x: steps.map((at) => moment((at + 0.5) * view.step)), y: steps.map((at) => (groups.has(at) ? measure(groups.get(at)) : null)) };
}

const bars = (view, rows, name, color) =>
  ({ type: "bar", name: label(name), marker: { color }, width: view.step * 850, ...overTime(view, rows, total) });
const line = (view, rows, name, color, measure) =>
  ({ mode: "lines+markers", name, line: { color, width: 1.6 }, marker: { size: 3 }, ...overTime(view, rows, measure) });

function drawCalls(view) {
  const { calls } = view;
  const parts = [["succeeded", "good", (row) => !row.code], ["failed", "bad", failed], ["to confirm", "held", (row) => row.code === HELD]];
  timePlot("volume", view, parts.map(([name, tone, test]) => bars(view, calls.filter(test), name, colour(tone))));
  const sides = [...grouped(calls, (row) => SERIES[row.series].side)].sort().reverse();
  const rates = sides.map(([side, own]) => line(view, own, side, colour(side === "canary" ? "warn" : "good"), (rows) => callFigures(rows).rate));
  timePlot("success", view, rates, { tickformat: ".0%", hoverformat: ".1%", range: [-0.03, 1.04] });
  const speeds = [["median", "accent", "p50"], ["95th percentile", "warn", "p95"]];
  const lines = speeds.map(([name, tone, key]) => line(view, calls, name, colour(tone), (rows) => callFigures(rows)[key]));
  timePlot("latency", view, lines, { ticksuffix: " ms", hoverformat: ".3r" });
  const errors = ranked(calls.filter(failed), (row) => row.code);
  const shown = errors.length > 6 ? [...errors.slice(0, 5), { name: "others", own: errors.slice(5).flatMap((one) => one.own) }] : errors;
  timePlot("error-times", view, shown.map((one, index) => bars(view, one.own, one.name, ERROR_COLOURS[index])));
}

function drawRoutes(view) {
  const tones = { matched: "good", incomplete: "accent", ambiguous: "warn", refused: "bad", failed: "held" };
  const own = (status) => view.routes.filter((row) => row.status === status);
  timePlot("routes", view, Object.entries(tones).map(([status, tone]) => bars(view, own(status), status, colour(tone))));
}

function drawJudgments(view) {
  const tones = { valid: "good", invalid: "bad", need_review: "warn" };
  const verdicts = [...grouped(view.judgments, (row) => row.verdict)];
  const style = (verdict) => ({ type: "bar", name: label(verdict), marker: { color: colour(Object.hasOwn(tones, verdict) ? tones[verdict] : "held") } });
  plot("verdicts", verdicts.map(([verdict, own]) => {
    const counts = ranked(own, (row) => row.scenario);
    return { ...style(verdict), orientation: "h", y: counts.map((one) => label(one.name)), x: counts.map((one) => one.count) };
  }), { bargap: 0.5, showlegend: true, yaxis: { type: "category", ticksuffix: " " } });
  plot("confidence", verdicts.map(([verdict, own]) => {
    const counts = ranked(own.filter((row) => row.sure >= 0), (row) => row.sure);
    return { ...style(verdict), width: 0.045, x: counts.map((one) => (one.name + 0.5) / 20), y: counts.map((one) => one.count) };
  }), { showlegend: true, xaxis: { range: [0, 1] } });
}
