// Inline codes (tags and placeholders): what a correction must keep, and how they are typed.

function codesIn(text, places = []) {
  const characters = Array.from(text);
  return places.map(([start, end]) => characters.slice(start, end).join(""));
}

// Each code of the segment once, the source's first.
function knownCodes({ source, sourceCodes, translation, codes }) {
  return [...new Set([...codesIn(source, sourceCodes), ...codesIn(translation, codes)])];
}

// The text in pieces, of which every second one is a code.
function splitAtCodes(text, codes) {
  if (!codes.length) return [text];
  const longestFirst = [...codes].sort((a, b) => b.length - a.length);
  const literals = longestFirst.map((code) => code.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return text.split(new RegExp(`(${literals.join("|")})`));
}

// For each code, how often the source, the scored translation and this text have it.
function codeCounts(segment, text) {
  const codes = knownCodes(segment);
  const counts = new Map(codes.map((code) => [code, { code, source: 0, before: 0, now: 0 }]));
  const texts = { source: segment.source, before: segment.translation, now: text };
  for (const [name, each] of Object.entries(texts)) {
    splitAtCodes(each, codes).forEach((piece, index) => index % 2 && counts.get(piece)[name]++);
  }
  return [...counts.values()];
}

// As the exact check `length` counts: tags take no room.
function shownLength(segment, text) {
  const tags = knownCodes(segment).filter((code) => code.startsWith("<"));
  const shown = splitAtCodes(text, tags).filter((_, index) => index % 2 === 0);
  return Array.from(shown.join("").normalize("NFC")).length;
}

// A correction may come closer to the source's codes, but not move away from them.
function codeFault(segment, text) {
  for (const { code, source, before, now } of codeCounts(segment, text)) {
    if (now < Math.min(source, before)) return `${code} is missing or damaged.`;
    if (now > Math.max(source, before)) return `${code} is there too often.`;
  }
  const pieces = (each) => splitAtCodes(each, knownCodes(segment));
  const wasNested = isNested(pieces(segment.translation));
  return wasNested && !isNested(pieces(text)) ? "A tag is closed before it is opened." : "";
}

function isNested(pieces) {
  const open = new Map();
  return pieces.every((piece, index) => {
    const [, slash, name] = (index % 2 && piece.match(/^<(\/?)([^\s/>]+)(?:[^>]*[^/])?>$/)) || [];
    if (name) open.set(name, (open.get(name) ?? 0) + (slash ? -1 : 1));
    return !name || open.get(name) >= 0;
  });
}

// How a text is spelt in its text box. Right-to-left text scrambles a code such as <g id="1">,
// so there each code is typed as its number, ⟦1⟧. And a text box turns every line end into \n.
function spelling(segment, dir) {
  const canNumber = dir === "rtl" && !(segment.source + segment.translation).includes("⟦");
  const codes = canNumber ? knownCodes(segment) : [];
  const lineEnd = segment.translation.match(/\r\n?|\n/)?.[0] ?? "\n";
  const numbered = (piece, index) => (index % 2 ? `⟦${codes.indexOf(piece) + 1}⟧` : piece);
  const toBox = (text) => splitAtCodes(text, codes).map(numbered).join("").replace(/\r\n?/g, "\n");
  const fromBox = (typed) =>
    typed === toBox(segment.translation)
      ? segment.translation
      : typed.replaceAll("\n", lineEnd).replace(/⟦(\d+)⟧/g, (all, n) => codes[n - 1] ?? all);
  return { toBox, fromBox };
}
