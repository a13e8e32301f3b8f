// What a reviewer does to a segment. Only `reset` discards typed text, and that can be undone.

let undoable = []; // [segment, its work before], the latest last

function change(segment, entry) {
  undoable.push([segment, workOn(segment)]);
  setWork(segment, entry);
  redrawRow(segment);
  showProgress();
}

function decide(segment, text) {
  const accepted = text === segment.translation;
  change(segment, accepted ? { accepted } : { corrected: text });
  const done = `Segment ${segment.unit.id} ${accepted ? "accepted" : "corrected"}.`;
  const isLast = segment === view.listed.at(-1);
  announce(isLast ? `${done} That was the last one; press s to export.` : done);
  goTo(segment, 1);
}

function accept(segment) {
  if (hasDraft(segment) || !textOf(segment).trim()) correct(segment);
  else decide(segment, textOf(segment));
}

function correct(segment) {
  const row = rowOf(segment).querySelector(".editor") ? rowOf(segment) : redrawRow(segment, true);
  const box = row.querySelector("textarea");
  box.focus();
  box.setSelectionRange(box.value.length, box.value.length);
  row.scrollIntoView({ block: "nearest" });
  return box;
}

function useMatch(segment) {
  if (!segment.match) return;
  const box = correct(segment);
  box.select();
  box.closest(".editor").insert(segment.match.translation);
}

function keepDraft(segment, text) {
  const { draft, ...decision } = workOn(segment);
  setWork(segment, text === textOf(segment) ? decision : { ...decision, draft: text });
  showState(rowOf(segment));
  showProgress();
}

function reset(segment) {
  if (!work.has(segment)) return;
  change(segment, {});
  announce(`Segment ${segment.unit.id} is undecided again. Press u to undo.`);
  goTo(segment);
}

function undo() {
  if (!undoable.length) return announce("There is nothing to undo.");
  const [segment, before] = undoable.pop();
  const { draft } = workOn(segment); // what was typed since then stays
  setWork(segment, draft === undefined ? before : { ...before, draft });
  announce(`Undid the last change to segment ${segment.unit.id}.`);
  view.current = segment;
  refresh();
  goTo(currentSegment());
}

// Another tab has changed an entry of the storage.
function followOtherTab({ key }) {
  const segment = key && loadEntry(key);
  if (!segment) return;
  undoable = undoable.filter(([other]) => other !== segment);
  const hadFocus = rowOf(segment)?.contains(document.activeElement);
  const row = redrawRow(segment);
  if (hadFocus) (row.querySelector("textarea") ?? row).focus({ preventScroll: true });
  showProgress();
}

function startOver() {
  if (!confirm("Delete all decisions and corrections of this job from this browser?")) return;
  forgetWork();
  undoable = [];
  refresh();
}
