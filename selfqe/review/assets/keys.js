// The keyboard. From every field, Esc leads back to the list.

const withCurrent = (action) => () => view.listed.length && action(currentSegment());
const toList = () => goTo(currentSegment());
const inList = () => byId("rows").contains(document.activeElement);

// From outside the list, the first press only returns to the current row.
const step = (distance) => () => goTo(currentSegment(), inList() ? distance : 0);

// Acts on the row only if it is in sight, so that nothing is decided unseen.
const onRow = (action) =>
  withCurrent((segment) => {
    const { top, bottom } = rowOf(segment).getBoundingClientRect();
    if (bottom > 0 && top < innerHeight) action(segment);
    else toList();
  });

function focusField(id) {
  byId(id).closest("details")?.setAttribute("open", "");
  byId(id).focus();
  byId(id).select();
}

const REPEATING_KEYS = { j: step(1), k: step(-1), n: () => turnPage(1), p: () => turnPage(-1) };
const KEYS = {
  a: onRow(accept),
  e: withCurrent(correct),
  m: withCurrent(useMatch),
  x: onRow(reset),
  u: undo,
  s: exportDecisions,
  c: () => focusField("cutoff"),
  "/": () => focusField("search"),
  Escape: toList,
};
const ROW_KEYS = { ArrowDown: "j", ArrowUp: "k", Enter: "e" };

// On a keyboard for another script, such as Arabic or Cyrillic, a key counts by its place.
function keyName({ key, code, target }) {
  if (target.matches("tr, body") && key in ROW_KEYS) return ROW_KEYS[key];
  if (/^[ -~]+$/.test(key) && key !== "Process") return key.length > 1 ? key : key.toLowerCase();
  return code === "Slash" ? "/" : code.replace(/^Key/, "").toLowerCase();
}

function leaveField({ key, target }) {
  if (key !== "Escape" && (key !== "Enter" || target.matches("select"))) return null;
  return view.listed.length ? toList : () => byId("everywhere").focus();
}

function onKey(event) {
  const { target, ctrlKey, metaKey, altKey } = event;
  if (ctrlKey || metaKey || altKey || target.matches("textarea")) return;
  const isTyping = target.matches("#search, #cutoff, select");
  if (isTyping && isComposing(event)) return;
  const name = keyName(event);
  const action = isTyping ? leaveField(event) : (REPEATING_KEYS[name] ?? KEYS[name]);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || name in REPEATING_KEYS) action();
}
