// SPDX-License-Identifier: MIT
// Draws the report. Text from a log only ever becomes text nodes, never markup.
"use strict";

/**
 * @typedef {{function: ?string, file: ?string, line: ?number, object: ?string,
 *            offset?: string, owner?: string, vendor?: string}} Frame
 * @typedef {Object<string, any>} Finding See report.schema.json.
 */

const PAGE_SIZE = 100;
const MOST_PLOTS = 12;
const MOST_ROWS = 12;
const NOUNS = { user: "fault", suspect: "suspect", note: "note", live: "live group" };
const { summary, findings, help, live } = JSON.parse(byId("report").textContent);

/** @param {string} id @returns {HTMLElement} */
function byId(id) {
  return document.getElementById(id);
}

/** @param {string} tag @param {string} className @param {...(Node|string)} children @returns {HTMLElement} */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** @param {string} tag @param {Object<string, string|number>} attributes @param {...(Node|string)} children @returns {Element} */
function draw(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** @param {number} count @param {string} noun @returns {string} */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} bytes @returns {string} */
function size(bytes) {
  if (bytes < 10240) return counted(Math.round(bytes), "byte");
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), 4);
  const value = bytes / 1024 ** power;
  return `${value.toFixed(value < 10 ? 1 : 0)} ${" KMGT"[power]}iB`;
}

/** @param {?Frame} frame @returns {string} */
function place(frame) {
  if (frame?.file) return frame.line ? `${frame.file}:${frame.line}` : frame.file;
  if (!frame?.object) return "unknown place";
  return frame.object.split("/").pop() + (frame.offset ? `+${frame.offset}` : "");
}

/** @param {Frame} frame @returns {HTMLElement} */
function frameLine(frame) {
  return make("div", "", `${frame.function ?? "???"} (${place(frame)})`);
}

/** @param {{stack: Frame[], lines: [string, number][]}} owner @returns {HTMLElement} */
function stackView({ stack, lines }) {
  let at = 0;
  return make("div", "stack", ...lines.map(([text, count]) => {
    const frames = stack.slice(at, (at += count));
    return count > 1 || text.startsWith("[")
      ? make("details", "", make("summary", "", text), ...frames.map(frameLine)) : make("div", "", text);
  }));
}

/** @param {Finding} finding @returns {HTMLElement} */
function findingView(finding) {
  const label = finding.change ? `${finding.change}, ${finding.label}` : finding.label;
  const view = make("article", finding.label,
    make("h3", "", make("span", "verdict", label), `${place(finding.lead)}: ${finding.summary}`));
  const say = (text) => view.append(make("p", "", text));

  if (finding.source) view.append(make("pre", "", `${finding.lead.line} | ${finding.source}`));
  for (const retain of finding.retains) say(`${finding.retain_label}: ${retain.function ?? "???"} (${place(retain)})`);
  if (finding.work_items) say(`By ${finding.work_items}`);
  if (finding.api) view.append(make("p", "", "In ", make("code", "", finding.api), finding.first ? `, first ${finding.first}` : ""));
  view.append(stackView(finding));
  for (const related of finding.related) {
    say(related.text);
    view.append(stackView(related));
  }
  if (finding.callers.length > 1)
    for (const caller of finding.callers) say(`${caller.count} from ${caller.function ?? "???"} (${place(caller)})`);
  if (finding.commands) say(`Occurred in: ${finding.commands.join("; ")}`);
  if (finding.held.records) say(`Keeps ${size(finding.held.bytes)} of driver memory alive.`);
  if (finding.grows_with) say("Probably grows only because another site does.");
  view.append(make("p", "quiet", finding.reason, finding.advice ? ` To fix it, ${finding.advice}.` : ""));
  if (Object.hasOwn(help, finding.kind))
    view.append(make("details", "quiet", make("summary", "", `About ${finding.kind}`), help[finding.kind]));
  if (finding.followers.length)
    view.append(make("details", "followers",
      make("summary", "", `${counted(finding.followers.length, "other line")} with the same cause: ${finding.followers[0].cause}`),
      ...finding.followers.map(findingView)));
  return view;
}

/** The findings that have one cause count as one fault. @param {Finding[]} all @returns {Finding[]} */
function gather(all) {
  const leads = [];
  for (const finding of all) {
    finding.followers = [];
    ("cause" in finding && leads.length ? leads.at(-1).followers : leads).push(finding);
  }
  return leads;
}

/** Both the heading and the counter say this. @param {Finding[]} leads @returns {string} */
function tally(leads) {
  const counts = new Map();
  for (const { change, label } of leads) {
    const noun = change ? "change" : NOUNS[label] ?? `${label} finding`;
    counts.set(noun, (counts.get(noun) ?? 0) + 1);
  }
  return [...counts].map(([noun, count]) => counted(count, noun) + (noun === "fault" ? " of yours" : "")).join(", ");
}

/** @param {Finding[]} leads */
function showHeader(leads) {
  const nothing = summary.iterations ? "No change" : summary.baseline.accepted ? "No new fault" : "No fault listed";
  byId("title").textContent = document.title = (tally(leads) || nothing) + (summary.complete ? "" : " (incomplete)");

  const drivers = summary.drivers.map((d) => (d.platform ? `${d.platform} ${d.version}` : place(d)));
  byId("run").textContent = [summary.command, ...drivers, summary.valgrind && `Valgrind ${summary.valgrind}`,
    (summary.memcheck || summary.sanitizer) && counted(summary.records, "record")].filter(Boolean).join(" · ");
  const shortage = summary.device_memory?.at_failure;
  byId("warnings").append(...[...summary.warnings, ...(shortage?.refused ? ["Device memory ran out."] : [])]
    .map((text) => make("li", "warning", text)));
}

function showNotes() {
  const notes = [...summary.notes,
    ...summary.ignored.map((entry) => `${counted(entry.count, entry.object_type)} ignored by: ${entry.rule}`),
    ...summary.baseline.grown.map((entry) => `${place(entry.site)}: accepted by the baseline, but grown much: ${entry.summary}`),
    ...summary.failed_calls.map((call) => `${place(call.site)}: ${call.api} gave ${call.status}, ${counted(call.count, "time")}` +
      (call.explanation ? `: ${call.explanation}` : ""))];
  byId("remarks").hidden = !notes.length;
  byId("notes").append(...notes.map((text) => make("li", "quiet", text)));
}

/** @param {number} seconds @returns {string} */
function time(seconds) {
  return seconds < 1 ? `${Math.round(1000 * seconds)} ms` : seconds < 600 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds / 60)} min`;
}

/** @param {?Frame} site @returns {string} */
function lineName(site) {
  return !site ? "other lines" : site.function ? `${place(site)} in ${site.function}` : place(site);
}

/** @param {string} caption @param {{sites: Object[]}} figure @returns {HTMLElement[]} */
function memoryTable(caption, { sites }) {
  const row = (...cells) => make("tr", "", ...cells.map((text) => make("td", "", text)));
  return !sites.length ? [] : [make("table", "", make("caption", "", caption),
    ...sites.slice(0, MOST_ROWS).map((line) => row(size(line.bytes), counted(line.count, "object"), lineName(line.site))),
    ...(sites.length > MOST_ROWS ? [row("", "", `and ${sites.length - MOST_ROWS} more, which the JSON report lists`)] : []))];
}

/** Each period's mean bytes, stacked by line. @param {Object} device @returns {HTMLElement[]} */
function memoryPlot({ timeline: { period_seconds, sites }, peak }) {
  if (!sites.length) return [];
  const count = sites[0].bytes.length;
  const steps = (levels) => levels.flatMap((level, i) =>
    [i, i + 1].map((edge) => `${80 + (700 * edge) / count},${200 - (185 * level) / peak.bytes}`));
  const label = (x, y, anchor, text) => draw("text", { x, y, "text-anchor": anchor }, text);
  let levels = Array(count).fill(0);
  const bands = sites.map((line, i) => {
    const floor = steps(levels).reverse();
    levels = levels.map((level, at) => level + line.bytes[at]);
    return draw("polygon", { class: `band band${i}`, points: [...steps(levels), ...floor].join(" ") },
      draw("title", {}, lineName(line.site)));
  });
  return [make("figure", "",
    draw("svg", { viewBox: "0 0 790 220", role: "img", "aria-label": "Device memory over time, by line" }, ...bands,
      draw("polyline", { class: "axes", points: "80,15 80,200 780,200" }),
      draw("polyline", { class: "peak", points: "80,15 780,15" }),
      label(74, 19, "end", size(peak.bytes)), label(780, 11, "end", "peak"), label(74, 202, "end", "0"),
      label(80, 215, "start", "first allocation"), label(780, 215, "end", time(count * period_seconds))),
    make("figcaption", "", ...sites.map((line, i) => make("span", `key band${i}`, lineName(line.site))),
      make("span", "quiet", `Each step is the mean over ${time(period_seconds)}.`)))];
}

function showDeviceMemory() {
  for (const device of summary.device_memory?.devices ?? []) {
    const shortage = device.at_failure;
    byId("device").hidden = false;
    byId("device").append(
      make("h3", "", `Peak of ${size(device.peak.bytes)}${device.capacity ? ` of ${size(device.capacity)}` : ""} on ${device.name}`),
      ...(shortage ? [make("p", "warning", `${place(shortage.site)}: ${shortage.summary}`)] : []),
      ...memoryPlot(device),
      make("div", "tables", ...(shortage ? memoryTable("Alive at that call", shortage) : []),
        ...memoryTable("Alive at the peak", device.peak),
        ...(device.before ? memoryTable("Alive at the older run's peak", device.before) : []),
        ...memoryTable("Held across the peak, but used by no command after it", device.idle),
        ...memoryTable("Used by no command at all", device.never_used)));
  }
}

function showOwners() {
  const largest = Math.max(1, ...summary.owners.map((owner) => owner.bytes));
  for (const owner of summary.owners) {
    const bar = make("i", "");
    bar.style.width = `${(100 * owner.bytes) / largest}%`;
    byId("owners").hidden = false;
    byId("owners").append(make("div", `bar ${owner.verdict}`,
      make("span", "", owner.name ? `${owner.verdict}: ${owner.name}` : owner.verdict), bar,
      make("span", "quiet", `${size(owner.bytes)} in ${counted(owner.records, "record")}`)));
  }
}

/**
 * @param {string} caption @param {string} tone @param {number[][]} points
 * @param {function(number): string} xText @param {function(number): string} yText
 */
function plot(caption, tone, points, xText, yText) {
  if (points.length < 2 || byId("plots").childElementCount >= MOST_PLOTS) return;
  const [first, last] = [points[0][0], points.at(-1)[0]];
  const top = Math.max(1, ...points.map(([, y]) => y));
  const curve = points.map(([x, y]) => `${80 + (232 * (x - first)) / (last - first || 1)},${120 - (110 * y) / top}`);
  const label = (x, y, anchor, text) => draw("text", { x, y, "text-anchor": anchor }, text);
  byId("growth").hidden = false;
  byId("plots").append(make("figure", tone, make("figcaption", "", caption),
    draw("svg", { viewBox: "0 0 320 140", role: "img", "aria-label": caption },
      draw("polyline", { class: "axes", points: "80,10 80,120 312,120" }),
      draw("polyline", { class: "curve", points: curve.join(" ") }),
      label(74, 16, "end", yText(top)), label(74, 122, "end", "0"),
      label(80, 135, "start", xText(first)), label(312, 135, "end", xText(last)))));
}

/** @param {Finding[]} all */
function showGrowth(all) {
  if (summary.resident) {
    const rate = summary.resident.bytes_per_minute;
    plot(`Resident memory${rate ? `: climbs by ${size(rate)} a minute` : ""}`, "vendor",
      summary.resident.samples, time, size);
  }
  for (const finding of all) {
    const where = place(finding.site);
    if (finding.samples) {
      plot(`${where}: live ${finding.object_type} objects`, finding.label, finding.samples, time,
        (count) => count.toLocaleString("en"));
    } else if (finding.bytes_per_iteration) {
      plot(`${where}: ${size(finding.bytes_per_iteration)} per iteration`, finding.label,
        [finding.before, finding.after].map((side, i) => [summary.iterations[i], side.bytes]),
        (count) => counted(count, "iteration"), size);
    }
  }
}

/** Only a page of findings is in the document at a time. @param {Finding[]} all */
function showFindings(all) {
  const hidden = new Set();
  let matching = [];

  const showMore = () => {
    const shown = byId("findings").childElementCount;
    byId("findings").append(...matching.slice(shown, shown + PAGE_SIZE).map(findingView));
    byId("more").hidden = shown + PAGE_SIZE >= matching.length;
  };
  const haystack = (finding) =>
    (finding.haystack ??= [finding.id, finding.kind, finding.summary, finding.api, finding.source, place(finding.site),
      ...finding.stack.map((frame) => `${frame.function ?? ""} ${place(frame)}`)].join(" ").toLowerCase());
  const update = () => {
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    matching = all.filter((f) => !hidden.has(f.label) &&
      [f, ...f.followers].some((each) => words.every((word) => haystack(each).includes(word))));
    byId("count").textContent = tally(matching) || "nothing matches";
    byId("findings").replaceChildren();
    showMore();
  };

  for (const label of new Set(all.map((finding) => finding.label))) {
    const box = Object.assign(make("input", ""), { type: "checkbox", checked: true, name: label });
    box.addEventListener("change", () => {
      if (box.checked) hidden.delete(label);
      else hidden.add(label);
      update();
    });
    byId("filters").append(make("label", "", box, ` ${label}`));
  }
  byId("listing").hidden = !all.length;
  byId("search").addEventListener("input", update);
  byId("more").addEventListener("click", showMore);
  update();
}

for (const finding of findings) finding.label = finding.harmless ? "note" : finding.verdict;
for (const finding of live) finding.label = "live";
const leads = gather([...findings, ...live]);
showHeader(leads);
showFindings(leads);
showDeviceMemory();
showGrowth([...findings, ...live]);
showOwners();
showNotes();
