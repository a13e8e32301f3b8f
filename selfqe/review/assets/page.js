// The review page. Users' text reaches it only as text nodes and attributes, never as HTML.
"use strict";

const PAGE_SIZE = 50; // only one page of rows exists at a time, however long the file
const BINS = 25;
const LISTED_DOCUMENTS = 200;
const LETTER = /\p{L}/gu;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/gu;

const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (part, whole) => `${whole ? +((100 * part) / whole).toFixed(1) : 0}%`;
const fold = (text) => text.normalize("NFC").toLowerCase();
const wordCount = (list) => list.reduce((sum, { words = [] }) => sum + words.length / 4, 0);
const hasBadWord = ({ words = [] }) => words.some((value, index) => index % 4 === 3 && value);

function takeData(name) {
  return [...document.querySelectorAll(`script.${name}`)].flatMap((block) => {
    block.remove();
    return JSON.parse(block.textContent);
  });
}

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

const inFileOrder = takeData("segments");
const worstFirst = [...inFileOrder].sort((a, b) => (a.score ?? -1) - (b.score ?? -1));
const [summary] = takeData("summary");
const documentScores = new Map(summary.documents);
const allBins = binned(inFileOrder);
const allWords = wordCount(inFileOrder);
const view = { segments: [], page: 0, document: null };

// One text, with its marks

function unpack(numbers = []) {
  const words = [];
  for (let index = 0, end = 0; index < numbers.length; index += 4) {
    const [distance, length, score, bad] = numbers.slice(index, index + 4);
    const start = end + distance;
    end = start + length;
    words.push({ start, end, score: score / 1000, bad });
  }
  return words;
}

// Marks may overlap, so the text is cut wherever one starts or ends. Offsets count code points.
function markedText(text, { words, codes = [], gaps = [], spans = [], issues = [] }) {
  const characters = Array.from(text);
  const marks = characters.map(() => ({}));
  const cuts = new Set([0, characters.length]);
  const cover = (start, end, mark) => {
    cuts.add(start).add(end);
    for (const covered of marks.slice(start, end)) Object.assign(covered, mark);
  };
  const signs = new Map();
  const signAt = (offset, sign) => {
    cuts.add(offset);
    signs.set(offset, [...(signs.get(offset) ?? []), sign]);
  };
  for (const word of unpack(words)) cover(word.start, word.end, { word });
  for (const [start, end] of codes) cover(start, end, { code: true });
  for (const [, reason, start, end] of issues) if (start !== null) cover(start, end, { reason });
  for (const [start, end] of spans) cover(start, end, { spanned: true });
  const emptySpans = spans.filter(([start, end]) => start === end).map(([start]) => start);
  for (const offset of new Set([...gaps, ...emptySpans])) signAt(offset, gapSign());
  for (const [, end, severity] of spans) signAt(end, severitySign(severity));

  const node = element("div", "text");
  node.dir = direction(characters.filter((_, index) => !marks[index].code).join(""));
  [...cuts].sort((a, b) => a - b).forEach((start, index, offsets) => {
    node.append(...(signs.get(start) ?? []));
    const piece = characters.slice(start, offsets[index + 1]).join("");
    if (piece) node.append(markedPiece(piece, marks[start]));
  });
  return node;
}

// Not dir="auto", which goes by the first letter: an Arabic sentence may open with a Latin name.
function direction(text) {
  const found = (pattern) => text.match(pattern)?.length ?? 0;
  return found(RIGHT_TO_LEFT) > 0.3 * found(LETTER) ? "rtl" : "ltr";
}

function markedPiece(text, { word, code, reason, spanned }) {
  const classes = Object.entries({ word, bad: word?.bad, code, faulty: reason, spanned })
    .filter(([, applies]) => applies)
    .map(([name]) => name);
  if (!classes.length) return text;
  const node = element(word?.bad ? "mark" : "span", classes.join(" "), text);
  if (word) {
    // Cubed, so that the many middling words stay pale and the few low ones stand out.
    const doubt = (1 - word.score) ** 3;
    node.style.setProperty("--doubt", (word.bad ? 0.18 + 0.32 * doubt : 0.3 * doubt).toFixed(3));
  }
  const notes = [word && `score ${word.score.toFixed(3)}`, word?.bad && "probably wrong", reason];
  node.title = notes.filter(Boolean).join(", ");
  return node;
}

function gapSign() {
  const sign = element("span", "gap");
  sign.title = "something is missing";
  return sign;
}

function severitySign(severity) {
  const sign = element("span", "severity");
  sign.dataset.severity = severity;
  return sign;
}

// The rows

function row(segment) {
  const source = markedText(segment.source, {
    words: segment.sourceWords,
    codes: segment.sourceCodes,
  });
  const translation = markedText(segment.translation, segment);
  source.lang = ""; // unknown, and not the page's English
  translation.lang = segment.language ?? "";
  const node = element(
    "tr",
    "",
    scoreCell(segment),
    element("td", "source", source),
    element("td", "translation", translation),
  );
  if (segment.issues) node.lastChild.append(issueList(segment.issues));
  node.tabIndex = -1;
  return node;
}

function scoreCell(segment) {
  const score = element("div", "score", segment.score?.toFixed(3) ?? "not scored");
  score.style.setProperty("--score", percent(segment.score ?? 0, 1));
  const id = element("bdi", "place", `#${segment.id}`);
  id.title = segment.id;
  const cell = element("th", "", score, id);
  cell.scope = "row";
  if (segment.document) {
    cell.append(documentButton(segment.document, "place"));
    const mqm = documentScores.get(segment.document);
    if (mqm !== undefined) cell.append(element("div", "place", `MQM ${mqm.toFixed(1)}`));
  }
  return cell;
}

function issueList(issues) {
  const list = element("ul", "issues");
  for (const [check, reason] of issues) {
    list.append(element("li", "", element("b", "", check), " ", element("bdi", "", reason)));
  }
  return list;
}

function documentButton(name, className) {
  const button = element("button", className, element("bdi", "", name));
  button.title = `Show only ${name}`;
  button.addEventListener("click", () => showDocument(name));
  return button;
}

function showPage(page) {
  const total = view.segments.length;
  const first = page * PAGE_SIZE;
  const shown = view.segments.slice(first, first + PAGE_SIZE);
  view.page = page;
  byId("rows").replaceChildren(...shown.map(row));
  byId("position").textContent = total
    ? `${count(first + 1)}–${count(first + shown.length)} of ${count(total)}`
    : "0 of 0";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + PAGE_SIZE >= total;
  byId("nothing").hidden = total > 0;
}

// What there is to read

function toRead() {
  const typed = byId("threshold").valueAsNumber;
  const threshold = Number.isNaN(typed) ? 1 : typed;
  const low = (segment) => segment.score === null || segment.score <= threshold;
  const wanted = {
    always: (segment) => low(segment) || segment.issues,
    only: (segment) => segment.issues,
    score: low,
  }[byId("failed").value];
  return (byId("order").value === "file" ? inFileOrder : worstFirst).filter(wanted);
}

function searchable(segment) {
  const { id, source, translation, issues = [] } = segment;
  const reasons = issues.map(([check, reason]) => `${check} ${reason}`).join("\n");
  segment.folded ??= fold([`#${id}`, segment.document, source, translation, reasons].join("\n"));
  return segment.folded;
}

function refresh() {
  const segments = toRead();
  showWorkload(segments);
  const query = fold(byId("search").value.trim());
  view.segments = segments.filter(
    (segment) =>
      (view.document === null || segment.document === view.document) &&
      (!query || searchable(segment).includes(query)),
  );
  showPage(0);
}

function showDocument(name) {
  view.document = name;
  byId("all-documents").hidden = name === null;
  byId("all-documents").textContent = `× ${name}`;
  refresh();
  byId(name === null ? "search" : "all-documents").focus();
}

function binned(segments) {
  const bins = Array(BINS).fill(0);
  for (const { score } of segments) bins[Math.max(0, Math.ceil(score * BINS) - 1)] += 1;
  return bins;
}

function showWorkload(segments) {
  const words = wordCount(segments);
  const shares = [`${percent(segments.length, inFileOrder.length)} of segments`];
  if (allWords) shares.push(`${counted(words, "word")} (${percent(words, allWords)})`);
  byId("workload").textContent = `${counted(segments.length, "segment")} to read`;
  byId("workload-detail").textContent = shares.join(" · ");
  binned(segments).forEach((read, bin) => {
    byId("histogram").children[bin].style.setProperty("--read", percent(read, allBins[bin]));
  });
}

// What never changes

function drawHistogram() {
  const tallest = Math.max(...allBins);
  const bars = allBins.map((segments, bin) => {
    const bar = element("div");
    bar.style.height = segments ? `max(2px, ${percent(segments, tallest)})` : "0";
    bar.title = `${bin / BINS} to ${(bin + 1) / BINS}: ${counted(segments, "segment")}`;
    return bar;
  });
  const filled = bars.filter((_, bin) => allBins[bin]).map((bar) => bar.title);
  byId("histogram").append(...bars);
  byId("histogram").setAttribute("aria-label", `Histogram of scores. ${filled.join("; ")}`);
}

function drawTotals() {
  const total = inFileOrder.length;
  const failed = inFileOrder.filter((segment) => segment.issues).length;
  const scored = inFileOrder.filter((segment) => segment.score !== null);
  const mean = scored.reduce((sum, segment) => sum + segment.score, 0) / scored.length;
  byId("totals").textContent = [
    counted(total, "segment"),
    scored.length && `mean score ${mean.toFixed(3)}`,
    scored.length < total && `${count(total - scored.length)} unreadable`,
    failed && `${count(failed)} with a failed check`,
  ].filter(Boolean).join(" · ");
  byId("failed-field").hidden = !failed;
  const skipped = summary.skipped.map(([reason, segments]) => `${count(segments)} ${reason}`);
  byId("skipped").textContent = `Not scored: ${skipped.join(", ")}`;
  byId("skipped").hidden = !skipped.length;
}

function drawDocuments() {
  const worst = [...documentScores].sort((a, b) => a[1] - b[1]).slice(0, LISTED_DOCUMENTS);
  for (const [name, mqm] of worst) {
    const button = documentButton(name);
    button.append(element("b", "", mqm.toFixed(1)));
    byId("document-list").append(button);
  }
  if (worst.length < documentScores.size) {
    byId("documents-heading").append(`: worst ${worst.length} of ${count(documentScores.size)}`);
  }
  byId("documents").hidden = !worst.length;
}

function drawLegend() {
  for (const kind of ["words", "gaps", "sourceWords", "spans", "issues"]) {
    byId(`legend-${kind}`).hidden = !inFileOrder.some((segment) => segment[kind]);
  }
  byId("legend-bad").hidden = !inFileOrder.some(hasBadWord);
  document.querySelector(".legend").hidden = !document.querySelector(".legend p:not([hidden])");
}

// Keyboard and mouse

function turnPage(step, rowToFocus = 0) {
  if (byId(step > 0 ? "next" : "previous").disabled) return;
  showPage(view.page + step);
  byId("rows").children[rowToFocus].focus();
}

function moveFocus(step) {
  const current = document.activeElement.closest("tbody tr");
  const target = byId("rows").children[current ? current.sectionRowIndex + step : 0];
  if (target) target.focus();
  else turnPage(step, step > 0 ? 0 : PAGE_SIZE - 1);
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const keys = event.target.matches("#search, #threshold, select")
    ? { Enter: event.target.matches("input") && (() => moveFocus(1)) }
    : {
        j: () => moveFocus(1),
        k: () => moveFocus(-1),
        n: () => turnPage(1),
        p: () => turnPage(-1),
        "/": () => byId("search").focus(),
      };
  if (!keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
}

function listen() {
  for (const [from, to] of [["slider", "threshold"], ["threshold", "slider"]]) {
    byId(from).addEventListener("input", () => (byId(to).value = byId(from).value || 1));
  }
  document.addEventListener("input", () => {
    refresh();
    // Back to the first row, but not past a side panel that a narrow window puts above it.
    scrollTo(0, Math.min(scrollY, document.querySelector("main").offsetTop));
  });
  document.addEventListener("keydown", onKey);
  byId("previous").addEventListener("click", () => turnPage(-1));
  byId("next").addEventListener("click", () => turnPage(1));
  byId("all-documents").addEventListener("click", () => showDocument(null));
}

drawTotals();
drawHistogram();
drawDocuments();
drawLegend();
listen();
refresh();
