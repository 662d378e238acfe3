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
const { summary, findings, live } = JSON.parse(byId("report").textContent);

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

/** Folds each run of frames that are not the user's. @param {Frame[]} frames @returns {HTMLElement} */
function stackView(frames) {
  const view = make("div", "stack");
  for (let start = 0, end; start < frames.length; start = end) {
    for (end = start + 1; frames[start].owner !== "user" && frames[end] && frames[end].owner !== "user"; ) end++;
    const run = frames.slice(start, end);
    if (run.length === 1) {
      view.append(frameLine(run[0]));
      continue;
    }
    const owner = run.find((frame) => frame.vendor)?.vendor ?? "the system";
    view.append(make("details", "", make("summary", "", `${run.length} frames of ${owner}`), ...run.map(frameLine)));
  }
  return view;
}

/** @param {Finding} finding @returns {HTMLElement} */
function findingView(finding) {
  const label = finding.change ? `${finding.change}, ${finding.label}` : finding.label;
  const view = make("article", finding.label,
    make("h3", "", make("span", "verdict", label), `${place(finding.lead)}: ${finding.summary}`));
  const say = (text) => view.append(make("p", "", text));

  if (finding.source) view.append(make("pre", "", `${finding.lead.line} | ${finding.source}`));
  for (const retain of finding.retains) say(`${finding.retain_label}: ${retain.function ?? "???"} (${place(retain)})`);
  if (finding.api) view.append(make("p", "", "In ", make("code", "", finding.api)));
  view.append(stackView(finding.stack));
  for (const related of finding.related) {
    say(related.text);
    view.append(stackView(related.stack));
  }
  if (finding.callers.length > 1)
    for (const caller of finding.callers) say(`${caller.count} from ${caller.function ?? "???"} (${place(caller)})`);
  if (finding.commands) say(`Occurred in: ${finding.commands.join("; ")}`);
  if (finding.company) say(`Leaks together with the finding at ${place(finding.company.lead)}: ${finding.company.reason}.`);
  if (finding.held.records) say(`Keeps ${size(finding.held.bytes)} of driver memory alive.`);
  if (finding.grows_with) say("Probably grows only because another site does.");
  view.append(make("p", "quiet", finding.reason, finding.advice ? ` To fix it, ${finding.advice}.` : ""));
  return view;
}

function showHeader() {
  const total = (verdict) => findings.filter((f) => f.verdict === verdict && f.change !== "fixed" && !f.company).length;
  const faults = total("user") ? `${counted(total("user"), "fault")} of yours` : "No certain fault listed";
  const suspects = total("suspect") ? `, ${counted(total("suspect"), "suspect")}` : "";
  const changes = findings.some((finding) => finding.change) || summary.iterations;
  byId("title").textContent = document.title =
    (changes ? counted(findings.length, "change") : faults + suspects) + (summary.complete ? "" : " (incomplete)");

  const drivers = summary.drivers.map((d) => (d.platform ? `${d.platform} ${d.version}` : place(d)));
  byId("run").textContent = [summary.command, ...drivers, summary.valgrind && `Valgrind ${summary.valgrind}`,
    (summary.memcheck || summary.sanitizer) && counted(summary.records, "record")].filter(Boolean).join(" · ");
  byId("notes").append(...summary.warnings.map((text) => make("li", "warning", text)),
    ...summary.notes.map((text) => make("li", "quiet", text)),
    ...summary.ignored.map((entry) =>
      make("li", "quiet", `${counted(entry.count, entry.object_type)} ignored by: ${entry.rule}`)),
    ...summary.baseline.grown.map((entry) =>
      make("li", "quiet", `${place(entry.site)}: accepted by the baseline, but grown much: ${entry.summary}`)),
    ...summary.failed_calls.map((call) =>
      make("li", "quiet", `${place(call.site)}: ${call.api} gave ${call.status}, ${counted(call.count, "time")}` +
        (call.explanation ? `: ${call.explanation}` : ""))));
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
  const time = (seconds) => (seconds < 600 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds / 60)} min`);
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
    matching = all.filter((f) => !hidden.has(f.label) && words.every((word) => haystack(f).includes(word)));
    byId("count").textContent = `${matching.length.toLocaleString("en")} of ${all.length.toLocaleString("en")}`;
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
  byId("search").addEventListener("input", update);
  byId("more").addEventListener("click", showMore);
  update();
}

for (const finding of findings) finding.label = finding.verdict;
for (const finding of live) finding.label = "live";
showHeader();
showOwners();
showGrowth([...findings, ...live]);
showFindings([...findings, ...live]);
