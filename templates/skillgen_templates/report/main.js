// Setting the page up, and drawing it again when the filter changes.

let view,
  drawn = {};

function drawCharts() {
  drawCallCharts(view);
  if (!$("routing").hidden) drawRoutes(view);
  if (!$("judging").hidden) drawConfidence(view);
}

function drawPanels() {
  const skills = skillRows(view);
  drawTiles(view, skills[0]);
  drawSkills(view, skills);
  for (const drawPanel of [drawCanaries, drawErrors, drawPairs, drawRefusals, drawVerdicts]) drawPanel(view);
  drawCharts();
}

function draw() {
  const given = Object.fromEntries(address());
  const filter = JSON.stringify(["range", ...FACETS].map((name) => given[name]));
  const isNewFilter = filter !== drawn.filter,
    isNewRequest = given.open !== drawn.open;
  drawn = { filter, open: given.open };
  if (isNewFilter) view = select(given);
  showControls(given, view);
  drawFilterNotes(given, view);
  // A dialog gives the focus back to the element that had it, so the list stays as it is while one is open.
  if (isNewRequest) drawChain(given.open);
  keepingFocus(() => {
    if (isNewFilter) drawPanels();
    if (isNewFilter || !$("chain").open) drawRequests(given, view);
  });
  if (isNewRequest && given.open && !$("chain").open) $("request-list").scrollIntoView();
  document.body.dataset.drawn = location.hash;
}

function describeTrace() {
  document.title = `${DATA.title} · Skills report`;
  const times = DATA.records ? ` · ${moment(DATA.first)} to ${moment(DATA.last)} UTC` : "";
  $("about").textContent = `${DATA.title} · ${counted(DATA.records, "record")}${times}`;
  const notes = DATA.records || DATA.notes.length ? DATA.notes : ["The trace has no records."];
  $("notes").append(...notes.map((text) => note(text)));
  for (const node of document.querySelectorAll(".sampled")) {
    node.textContent = OTHERS.gaps.length ? `From a sample of ${counted(CHAINS.length, "request")}` : "";
  }
  for (const node of document.querySelectorAll(".binned")) node.hidden = !DATA.latency;
  $("routing").hidden = !TABLES.routes.length && !TABLES.pairs.length;
  $("judging").hidden = !TABLES.judgments.length;
}

loadRequests().then(() => {
  describeTrace();
  setUpControls();
  drawEvaluation();
  $("chain").onclose = () => chainWithId(drawn.open) && !$("chain").open && setFilters({ open: "" });
  $("chain").onclick = ({ target }) => target === $("chain") && target.close();
  addEventListener("hashchange", draw);
  // A phone changes the height of its window as it scrolls, which needs no new charts.
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== width) drawCharts();
    width = innerWidth;
  });
  draw();
});
