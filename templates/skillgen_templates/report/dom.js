"use strict";
// Elements and wording. Every text from a trace goes in as a text node, never as markup.

const $ = (id) => document.getElementById(id);

function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  node.append(...children.flat().filter((child) => child != null && child !== false));
  return node;
}

const whole = (number) => Math.round(number).toLocaleString("en");
const duration = (ms) =>
  ms == null ? "–" : ms >= 1000 ? `${(ms / 1000).toFixed(1)} s` : `${ms < 10 ? ms.toFixed(1) : Math.round(ms)} ms`;
const percent = (share) =>
  share == null ? "–" : share < 1 && share > 0.999 ? ">99.9%" : `${(share * 100).toFixed(1)}%`;
const moment = (seconds) => new Date(seconds * 1000).toISOString().slice(0, -5).replace("T", " ");
const tag = (text, tone) => el(`span.tag.${tone}`, text);

function span(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]].find(([size]) => seconds >= size) ?? [1, "s"];
  return `${Math.round(seconds / size)} ${unit}`;
}

function track(from, to, tone, wide) {
  const bar = el("i");
  Object.assign(bar.style, { left: `${Math.min(from, 0.98) * 100}%`, width: `${(to - from) * 100}%` });
  return el(`span.track.${tone}${wide ? ".wide" : ""}`, bar);
}

function interval(rate, tone = "accent") {
  if (!rate || typeof rate !== "object") return el("span.dim", rate ?? "–");
  const bounds = `${percent(rate.low)} to ${percent(rate.high)}, of ${whole(rate.of)}`;
  return el("span.interval", el("b", percent(rate.value)), track(rate.low, rate.high, tone, true), el("small.dim", bounds));
}

const MOST_ROWS = 200;
const orders = new WeakMap();

// A column is [heading, value to sort by, what to show, class]. A heading's click sorts.
function table(holder, columns, rows, { pick, empty = "None." } = {}) {
  if (!rows.length) return holder.replaceChildren(el("p.dim", empty));
  const [by, sign] = orders.get(holder) ?? [];
  if (by != null) {
    const key = (row) => columns[by][1](row) ?? -Infinity;
    rows = [...rows].sort((a, b) => sign * (key(a) > key(b) ? 1 : key(a) < key(b) ? -1 : 0));
  }
  const pressable = (node, act) =>
    Object.assign(node, { tabIndex: 0, onclick: act, onkeyup: (event) => event.key === "Enter" && act() });
  const head = columns.map(([heading, , , kind], index) => {
    const cell = el(kind ? `th.${kind}` : "th", heading);
    if (index === by) cell.ariaSort = sign > 0 ? "ascending" : "descending";
    return pressable(cell, () => {
      orders.set(holder, [index, index === by ? -sign : kind === "number" ? -1 : 1]);
      table(holder, columns, rows, { pick, empty });
    });
  });
  const body = rows.slice(0, MOST_ROWS).map((row) => {
    const cells = columns.map(([, value, show, kind]) => {
      const cell = el(kind ? `td.${kind}` : "td", show ? show(row) : value(row));
      return /^(text|name)/.test(kind) ? Object.assign(cell, { title: cell.textContent }) : cell;
    });
    return pick ? pressable(el("tr", cells), () => pick(row)) : el("tr", cells);
  });
  const more = rows.length > MOST_ROWS && el("p.dim", `And ${whole(rows.length - MOST_ROWS)} more. Sort or filter to see them.`);
  holder.replaceChildren(el("table", el("thead", el("tr", head)), el("tbody", body)), more || "");
}
