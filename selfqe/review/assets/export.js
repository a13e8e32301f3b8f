// The decisions file, which selfqe/data/formats/decisions.py reads.

const exported = new Map(); // each segment's work, as it was last exported

function decisionLine(segment) {
  const { unit, source, translation } = segment;
  const decision = workOn(segment).accepted ? "accepted" : "corrected";
  const fields = { ...unit, source, translation, post_edit: textOf(segment), decision };
  return `${JSON.stringify(fields)}\n`;
}

function exportDecisions() {
  const decided = inFileOrder.filter(isDecided);
  if (!decided.length) return announce("There is nothing to export: no segment is decided yet.");
  const link = element("a");
  const file = new Blob(decided.map(decisionLine), { type: "application/jsonl" });
  link.href = URL.createObjectURL(file);
  link.download = summary.exportName;
  link.click();
  for (const segment of decided) exported.set(segment, workOn(segment));
  const drafts = inFileOrder.filter(hasDraft).length;
  const leftOut = drafts ? ` Left out: ${counted(drafts, "unfinished correction")}.` : "";
  announce(`Exported ${counted(decided.length, "decision")} as ${link.download}.${leftOut}`);
}

function warnBeforeLosingWork(event) {
  const isAtRisk = (segment) => hasDraft(segment) || exported.get(segment) !== work.get(segment);
  if ([...unstored].some(isAtRisk)) event.preventDefault();
}
