// Setting the page up, and drawing it again when a filter changes.

function setUpFilters() {
  const { elements } = $("filters");
  const ranges = [300, 3600, 6 * 3600, 86400, 7 * 86400].filter((seconds) => seconds >= DATA.width && seconds < DATA.last - DATA.first);
  elements.range.append(new Option("All", ""), ...ranges.map((seconds) => new Option(`Last ${span(seconds)}`, seconds)));
  for (const [name, key] of [["package", "pkg"], ["skill", "skill"], ["owner", "owner"], ["side", "side"]]) {
    const values = [...new Set(SERIES.map((one) => one[key]))].filter(Boolean).sort();
    elements[name].append(new Option("All", ""), ...values.map((value) => new Option(value, value)));
    elements[name].parentNode.hidden = values.length < 2;
  }
  for (const form of [$("filters"), $("finding")]) {
    form.oninput = ({ target }) => setFilters({ [target.name]: target.type === "checkbox" ? target.checked : target.value });
    form.onsubmit = (event) => event.preventDefault();
  }
  $("reset").onclick = () => (location.hash = "");
  $("chain").onclose = () => setFilters({ open: "" });
  $("chain").onclick = ({ target }) => target === $("chain") && target.close();
}

function showFilters({ given, start, end }) {
  const { range } = $("filters").elements;
  range.querySelector(".own")?.remove();
  if (given.range?.includes("_") && start <= end) {
    range.append(Object.assign(new Option(`${span(end - start)} from ${moment(start).slice(5, 16)}`, given.range), { className: "own" }));
  }
  for (const field of document.querySelectorAll("form [name]")) {
    if (field.type === "checkbox") field.checked = Boolean(given[field.name]);
    else if (field !== document.activeElement || field.type !== "search") field.value = given[field.name] ?? "";
  }
}

let drawn;

function draw() {
  const view = select(), { find, bad, open, ...shared } = view.given, key = JSON.stringify(shared) + colour("ink");
  showFilters(view);
  if (key !== drawn) {
    drawn = key;
    $("per").textContent = `per ${span(view.step)}; drag to zoom${DATA.rollouts.some((one) => one.events.length) ? "; dotted: canary changes" : ""}`;
    for (const part of [drawTiles, drawSkills, drawErrors, drawPairs, drawCalls]) part(view);
    if (!$("routing").hidden) drawRoutes(view);
    if (!$("judging").hidden) drawJudgments(view);
  }
  drawRequests(view);
  drawChain(open);
  document.body.dataset.drawn = location.hash;
}

document.title = `${DATA.title} · Skills report`;
const period = DATA.records ? ` · ${moment(DATA.first)} to ${moment(DATA.last)} UTC` : "";
$("about").textContent = `${DATA.title} · ${whole(DATA.records)} records${period}`;
$("notes").append(...[...DATA.notes, ...(DATA.records || DATA.notes.length ? [] : ["The trace has no records."])].map((note) => el("p.note", note)));
$("sampled").textContent = `This page holds ${whole(CHAINS.length)}: the latest, the slowest, and some with each error`;
$("routing").hidden = !TABLES.routes.length && !TABLES.pairs.length;
$("judging").hidden = !TABLES.judgments.length;
setUpFilters();
drawCanaries();
drawEvaluation();
loadLibrary().then(() => {
  addEventListener("hashchange", draw);
  matchMedia("(prefers-color-scheme: dark)").onchange = draw;
  draw();
});
