// The segments, as review/page.py wrote them, and what is worked out from them once.

function takeData(name) {
  return [...document.querySelectorAll(`script.${name}`)].flatMap((block) => {
    block.remove();
    return JSON.parse(block.textContent);
  });
}

const [summary] = takeData("summary");
const inFileOrder = takeData("segments");
const worstFirst = [...inFileOrder].sort((a, b) => (a.score ?? -1) - (b.score ?? -1));
const byKey = new Map(inFileOrder.map((segment) => [segment.key, segment]));
const documentScores = new Map(summary.documents);
const worstFifthEnd = worstFirst[Math.floor(worstFirst.length / 5)]?.score ?? 0;

const fold = (text) => text.normalize("NFC").toLowerCase();

function searchable(segment) {
  const { unit, document, source, translation, details = [], issues = [] } = segment;
  const reasons = issues.map(([check, reason]) => `${check} ${reason}`);
  const about = details.map(([, text]) => text);
  return fold([`#${unit.id}`, document, source, translation, ...about, ...reasons].join("\n"));
}
