// One text, with its marks: doubtful words, codes, gaps, severities and what a check found.

const LETTER = /\p{L}/gu;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/gu;

// Words as review/page.py packs them: three numbers each, written as characters.
const ZERO = "]".charCodeAt(0);

function unpack(packed = "") {
  const number = (index) => packed.charCodeAt(index) - ZERO;
  const words = [];
  for (let index = 0, end = 0; index < packed.length; index += 3) {
    const start = end + number(index);
    const verdict = number(index + 2);
    end = start + number(index + 1);
    words.push({ start, end, score: Math.floor(verdict / 2) / 1000, bad: verdict % 2 });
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
  for (const offset of gaps) signAt(offset, gapSign());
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
  sign.role = "img";
  sign.title = sign.ariaLabel = "something may be missing";
  return sign;
}

function severitySign(severity) {
  const sign = element("span", "severity");
  sign.role = "img";
  sign.ariaLabel = `${severity} error`;
  sign.dataset.severity = severity;
  return sign;
}

// A text that the model has not seen, in which only the segment's codes are marked.
function plainText(text, segment) {
  const pieces = splitAtCodes(text, knownCodes(segment));
  const marked = pieces.map((piece, index) => (index % 2 ? element("span", "code", piece) : piece));
  const node = element("div", "text", ...marked);
  node.dir = direction(pieces.filter((_, index) => index % 2 === 0).join(""));
  return node;
}
