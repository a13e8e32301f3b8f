// A segment's row: its score, its texts, why it is doubted, and what the reviewer decided.

const rowOf = (segment) => [...byId("rows").children].find((row) => row.segment === segment);

function drawRow(segment, editing = false) {
  const cells = [scoreCell(segment), sourceCell(segment), translationCell(segment, editing)];
  const row = Object.assign(element("tr", "", ...cells, decisionCell(segment)), { segment });
  showState(row);
  return row;
}

// Returns the new row, if the segment is on this page.
function redrawRow(segment, editing = false) {
  rowOf(segment)?.replaceWith(drawRow(segment, editing));
  markCurrentRow();
  return rowOf(segment);
}

function scoreCell({ score, unit, document }) {
  const meter = element("div", "score", score?.toFixed(3) ?? "not scored");
  meter.style.setProperty("--score", percent(score ?? 0, 1));
  meter.classList.toggle("none", score === null);
  const mqm = documentScores.get(document);
  const cell = element(
    "th",
    "",
    meter,
    element("bdi", "place id", `#${unit.id}`),
    // The ids of a folder's segments begin with their file's name.
    document && !`${unit.id}`.startsWith(`${document}:`) && element("bdi", "place", document),
    mqm !== undefined && element("div", "place", `MQM ${mqm.toFixed(1)}`),
  );
  cell.scope = "row";
  return cell;
}

function sourceCell({ source, sourceWords, sourceCodes, unit, details = [] }) {
  const text = markedText(source, { words: sourceWords, codes: sourceCodes });
  text.lang = unit.source_language ?? ""; // unknown is not the page's English
  const lines = details.map(([label, value]) => labelled("detail", label, value));
  return element("td", "source", text, lines.length && element("ul", "about", ...lines));
}

function translationCell(segment, editing) {
  const texts = [markedText(segment.translation, segment)];
  if (editing || hasDraft(segment)) texts.push(editor(segment));
  else if ("corrected" in workOn(segment)) texts.push(correction(segment));
  for (const text of texts) text.lang = text.matches(".editor") ? "en" : languageOf(segment);
  return element("td", "translation", ...texts, reasonList(segment), memoryMatch(segment));
}

const languageOf = (segment) => segment.unit.language ?? "";

function correction(segment) {
  const text = plainText(textOf(segment), segment);
  text.classList.add("correction");
  text.role = "insertion";
  return text;
}

function labelled(className, label, text) {
  return element("li", className, element("b", "", label), " ", element("bdi", "", text));
}

function reasonList({ issues = [], doubts = [], score }) {
  const lines = [
    ...issues.map(([check, reason]) => labelled("issue", check, reason)),
    ...doubts.map(doubtLine),
  ];
  if (!lines.length && score < worstFifthEnd) {
    lines.push(doubtLine("Among the lowest fifth of the scores here, though no word is flagged."));
  }
  if (!lines.length) return null;
  const list = element("ul", "about reasons", ...lines);
  list.ariaLabel = "Why it is doubted";
  return list;
}

// Each quotation is set apart, so that right-to-left words do not reorder the English around them.
function doubtLine(sentence) {
  const pieces = sentence.split(/(?<=“)([^”]*)(?=”)/);
  const parts = pieces.map((piece, index) => (index % 2 ? element("bdi", "", piece) : piece));
  return element("li", "doubt", ...parts);
}

function memoryMatch(segment) {
  if (!segment.match) return null;
  const [source, translation] = ["source", "translation"].map((side) =>
    plainText(segment.match[side], segment),
  );
  source.lang = segment.unit.source_language ?? "";
  translation.lang = languageOf(segment);
  const use = button("Use", () => useMatch(segment));
  use.ariaLabel = `Use the memory's translation for segment ${segment.unit.id}`;
  const heading = element("b", "", `Memory, ${segment.match.percent}% match`);
  return element("div", "match", element("p", "", heading, use), source, translation);
}

function decisionCell(segment) {
  const actions = Object.entries({ Accept: accept, Correct: correct, Reset: reset });
  const buttons = actions.map(([label, action]) => {
    const node = button(label, () => action(segment), label.toLowerCase());
    node.ariaLabel = `${label} segment ${segment.unit.id}`;
    return node;
  });
  return element("td", "decision", element("p", "state"), element("p", "actions", ...buttons));
}

function showState(row) {
  const { accepted, corrected, draft } = workOn(row.segment);
  const states = { unfinished: draft !== undefined, accepted, corrected };
  row.dataset.state = Object.keys(states).find((name) => states[name]) ?? "";
  row.querySelector(".state").textContent = row.dataset.state;
}
