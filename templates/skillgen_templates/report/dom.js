"use strict";
// Elements and wording. Every text from a trace goes in as a text node, never as markup.

const $ = (id) => document.getElementById(id);
const present = (children) => children.flat(2).filter((child) => child != null && child !== false);

// `name` is a tag and its classes, as in "span.dim".
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  node.append(...present(children));
  return node;
}

function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null) node.setAttribute(name, value);
  }
  return node;
}

// `key` finds the button again after a redraw, so that it keeps the keyboard's focus.
function button(key, onclick, ...children) {
  return Object.assign(withAttributes(el("button.link", ...children), { type: "button", "data-key": key }), {
    onclick,
  });
}

function keepingFocus(redraw) {
  const before = document.activeElement,
    key = before?.dataset.key;
  const section = before?.closest("section");
  redraw();
  if (!key || before.isConnected) return;
  const again = [...document.querySelectorAll("[data-key]")].find((node) => node.dataset.key === key);
  (again ?? section?.querySelector("button") ?? $("reset")).focus();
}

const NUMBERS = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const whole = (number) => NUMBERS.format(number);
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const moment = (ms) => new Date(ms).toISOString().slice(0, -5).replace("T", " ");
const tag = (text, tone) => el(`span.tag.${tone}`, text);
const note = (...children) => el("p.note", ...children);

function duration(ms) {
  if (!ms) return "0 ms";
  if (ms >= 1000) return `${(ms / 1000).toFixed(1)} s`;
  return `${ms < 10 ? ms.toFixed(1) : Math.round(ms)} ms`;
}

function percent(share) {
  if (share > 0.999 && share < 1) return ">99.9%";
  if (share > 0 && share < 0.001) return "<0.1%";
  return `${(share * 100).toFixed(1)}%`;
}

function period(seconds) {
  const units = [
    [86400, "d"],
    [3600, "h"],
    [60, "min"],
  ];
  const [size, unit] = units.find(([size]) => seconds >= size) ?? [1, "s"];
  return `${Math.round(seconds / size)} ${unit}`;
}

// A number of the view. `value` may be a range, { low, high }. Whatever is not a plain count is marked here.
function figure(view, name, value, format = whole) {
  const node = withAttributes(el("span"), { "data-figure": name });
  if (value == null) return Object.assign(node, { textContent: "–" });
  const doubts = view.isWidened ? [`Counted from ${moment(view.from)} to ${moment(view.to)}.`] : [];
  if (value.low < value.high) {
    doubts.push(`Between ${format(value.low)} and ${format(value.high)}.`);
    Object.assign(node.dataset, { low: value.low, high: value.high });
  }
  node.dataset.value = middle(value);
  node.textContent = (doubts.length ? "≈" : "") + format(middle(value));
  return doubts.length ? Object.assign(node, { className: "approximate", title: doubts.join(" ") }) : node;
}

const middle = (value) => (value?.high == null ? value : (value.low + value.high) / 2);

function track(from, to, tone) {
  const bar = el("i");
  Object.assign(bar.style, { left: `${Math.min(from, 0.98) * 100}%`, width: `${(to - from) * 100}%` });
  return el(`span.track.${tone}`, bar);
}

function interval(rate, tone, value = percent(rate.value)) {
  const bounds = `${percent(rate.low)} to ${percent(rate.high)}, of ${whole(rate.of)}`;
  return el("span.interval", el("b", value), track(rate.low, rate.high, tone), el("small.dim", bounds));
}

const MAX_ROWS = 200;
const tableStates = new Map();

// A column is { heading, value, show, kind }: it sorts by `value`, and `kind` is its cells' class.
// With `pick`, a row's first cell is a button, and `key` names the row.
function table(holder, columns, rows, options = {}) {
  const { name = holder.id, empty = "None." } = options;
  if (!rows.length) return holder.replaceChildren(el("p.dim", empty));
  if (!tableStates.has(name)) tableStates.set(name, { ...options.order });
  const state = tableStates.get(name);
  const change = (changes) => {
    Object.assign(state, changes);
    keepingFocus(() => table(holder, columns, rows, options));
  };
  const head = columns.map(({ heading, kind }, by) => {
    const firstSign = kind?.includes("number") ? -1 : 1;
    const sort = () => change({ by, sign: by === state.by ? -state.sign : firstSign });
    const order = by !== state.by ? null : state.sign > 0 ? "ascending" : "descending";
    return withAttributes(el("th", button(`${name} by ${by}`, sort, heading)), {
      class: kind,
      scope: "col",
      "aria-sort": order,
    });
  });
  const shown = sorted(rows, columns[state.by], state.sign).slice(0, state.showsAll ? Infinity : MAX_ROWS);
  const body = el(
    "tbody",
    shown.map((row) => tableRow(name, columns, row, options)),
  );
  moveByArrows(body);
  const toggle = () => change({ showsAll: !state.showsAll });
  const more =
    rows.length > MAX_ROWS &&
    button(`${name} all`, toggle, state.showsAll ? "Show fewer" : `Show all ${whole(rows.length)}`);
  holder.replaceChildren(...present([el("table", el("thead", el("tr", head)), body), more]));
}

// Rows with no value go last in either direction.
function sorted(rows, column, sign) {
  if (!column) return rows;
  return rows.toSorted((one, other) => {
    const a = middle(column.value(one)),
      b = middle(column.value(other));
    if (a == null || b == null) return (a == null) - (b == null);
    return sign * ((a > b) - (a < b));
  });
}

function tableRow(name, columns, row, { pick, key }) {
  const cells = columns.map(({ heading, value, show = value, kind }, index) => {
    if (index) return withAttributes(el("td", show(row)), { class: kind, "data-heading": heading });
    const content = pick ? button(`${name} row ${key(row)}`, null, show(row)) : show(row);
    return withAttributes(el("th", content), { class: kind, scope: "row" });
  });
  return pick ? Object.assign(el("tr.pickable", cells), { onclick: () => pick(row) }) : el("tr", cells);
}

// The rows of a table are one stop for Tab.
function moveByArrows(body) {
  const buttons = [...body.querySelectorAll("button")];
  const stopAt = (chosen) => buttons.forEach((one) => (one.tabIndex = one === chosen ? 0 : -1));
  stopAt(buttons[0]);
  body.addEventListener("focusin", ({ target }) => stopAt(target));
  body.addEventListener(
    "click",
    ({ target }) => target.closest("tr").querySelector("button")?.focus({ preventScroll: true }),
    true,
  );
  body.onkeydown = (event) => {
    const at = buttons.indexOf(event.target);
    const next = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: buttons.length - 1 }[event.key];
    if (next == null) return;
    event.preventDefault();
    buttons[next]?.focus();
  };
}
