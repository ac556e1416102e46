"use strict";

// Text from the cluster reaches the page only through append, which never reads it as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const tip = element("div", { id: "tip", role: "status", hidden: true });
const cursor = element("i", { className: "cursor" });
document.body.append(tip);
// owner is the area that the tip last spoke for, and anchor the element that it stands beside now.
let owner, anchor;

function hideTip() {
  anchor = undefined;
  tip.hidden = true;
  cursor.remove();
  document.querySelector(".chosen")?.classList.remove("chosen");
}

function showTip({ title, remark, tables }, beside) {
  const row = cells => element("tr", {}, ...cells.map(cell => element("td", {}, ...[cell].flat())));
  tip.replaceChildren(element("b", {}, title), remark ? element("p", {}, remark) : "",
    ...tables.map(rows => element("table", {}, ...rows.map(row))));
  anchor = beside;
  placeTip();
}

// placeTip puts the tip beside its anchor, or above or below it where there is no room. It hides while the anchor is out of view.
function placeTip() {
  if (!anchor) return;
  const box = anchor.getBoundingClientRect();
  tip.hidden = box.bottom < 0 || box.top > innerHeight;
  const { offsetWidth: width, offsetHeight: height } = tip, room = document.documentElement.clientWidth;
  let left = box.right + 14, top = box.top;
  if (left + width > room - 8) left = box.left - 14 - width;
  if (left < 8) {
    left = Math.max(8, Math.min(box.left - width / 2, room - width - 8));
    top = box.top > height + 16 ? box.top - height - 8 : box.bottom + 8;
  }
  tip.style.left = left + "px";
  tip.style.top = Math.max(8, Math.min(top, innerHeight - height - 8)) + "px";
}

// follow lets a pointer, a finger or the arrow keys choose among an area's stops.
function follow(area, { count, find, show }) {
  let at = null;
  const go = stop => {
    hideTip();
    owner = area;
    if (stop >= 0) show(at = stop);
  };
  const point = event => go(find(event));
  area.tabIndex = 0;
  area.addEventListener("pointermove", point);
  area.addEventListener("pointerdown", point);
  area.addEventListener("pointerleave", event => event.pointerType !== "touch" && owner === area && hideTip());
  area.addEventListener("focus", () => area.matches(":focus-visible") && go(at ?? 0));
  area.addEventListener("blur", () => owner === area && hideTip());
  area.addEventListener("keydown", event => {
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, PageUp: at - 10, PageDown: at + 10, Home: 0, End: Infinity }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    go(Math.max(0, Math.min(next, count() - 1)));
    anchor?.scrollIntoView({ block: "nearest" });
  });
}

addEventListener("pointerdown", hideTip, true);
addEventListener("keydown", event => event.key === "Escape" && hideTip());
addEventListener("wheel", hideTip, { passive: true });
addEventListener("scroll", placeTip, { passive: true });
addEventListener("resize", placeTip);
addEventListener("pointercancel", hideTip);

const digits = (value, most) => value.toLocaleString("en-US", { maximumFractionDigits: most });
const moment = seconds => new Date(seconds * 1000).toISOString().slice(0, 16).replace("T", " ") + " UTC";

function amountCells(value, inBytes, exact) {
  if (value === null) return ["unknown"];
  if (!inBytes || value === 0) return [digits(value, exact ? 3 : 1)];
  const size = value < 2 ** 30 ? digits(value / 2 ** 20, 2) + "Mi" : digits(value / 2 ** 30, exact ? 2 : 0) + "Gi";
  return exact ? [size, digits(value, 0) + " bytes"] : [size];
}

// stopsOf lists what a chart has to say, in order of time: snapshots, gaps and forecasts.
function stopsOf(data) {
  const readings = (table, exact) => table.times.map((time, i) => ({
    time,
    title: exact ? moment(time) : "Forecast for " + moment(time).slice(0, 10),
    get tables() {
      return [table.readings.map(reading => [
        [element("i", { className: "key " + (reading.class ?? "") }), reading.name], ...amountCells(reading.values[i], data.bytes, exact)])];
    },
  }));
  const gaps = (data.gaps ?? []).map(([from, to]) => (
    { time: (from + to) / 2, title: "No snapshots", remark: `between ${moment(from)} and ${moment(to)}`, tables: [] }));
  return [...readings(data.past, true), ...gaps, ...(data.ahead ? readings(data.ahead, false) : [])]
    .map(stop => Object.assign(stop, { share: (stop.time - data.from) / (data.to - data.from) }))
    .sort((a, b) => a.time - b.time);
}

function followChart(chart) {
  const plot = chart.firstElementChild;
  let parsed;
  const stops = () => parsed ??= stopsOf(JSON.parse(chart.lastElementChild.textContent));
  follow(chart, {
    count: () => stops().length,
    find(event) {
      const box = plot.getBoundingClientRect(), distances = stops().map(stop => Math.abs(box.left + stop.share * box.width - event.clientX));
      return distances.indexOf(Math.min(...distances));
    },
    show(at) {
      cursor.style.left = stops()[at].share * 100 + "%";
      plot.append(cursor);
      showTip(stops()[at], cursor);
    },
  });
}
document.querySelectorAll(".chart").forEach(followChart);

for (const tiles of document.querySelectorAll(".tiles")) {
  tiles.addEventListener("keydown", event => event.key === "Enter" && event.target === tiles && tiles.querySelector(".chosen a")?.click());
  follow(tiles, {
    count: () => tiles.children.length,
    find: event => [...tiles.children].indexOf(event.target.closest(".tiles > *")),
    show(at) {
      const tile = tiles.children[at];
      // The title serves where scripts are stripped. Here it would be a second tip.
      tile.dataset.text ??= tile.title;
      tile.removeAttribute("title");
      const [[[title], ...facts], ...workloads] = tile.dataset.text.split("\n\n").map(part => part.split("\n").map(line => line.split("\t")));
      tile.classList.add("chosen");
      showTip({ title, remark: facts.find(line => line.length === 1)?.[0], tables: [facts.filter(line => line.length > 1), ...workloads] }, tile);
    },
  });
}
