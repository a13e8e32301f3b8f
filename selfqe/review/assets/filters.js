// Which segments are listed. The settings live in the page's address, so a reload keeps them.

const CONTROLS = ["cutoff", "failed", "file", "show", "order", "search"]; // ids of their fields
const defaults = Object.fromEntries(CONTROLS.map((id) => [id, byId(id).value]));

const view = {
  cutoff: { score: 1 }, // the last one that could be read
  everywhere: false, // whether a search passes over the other filters
  inFile: [], // the segments of the chosen file, worst first
  toRead: [], // those of them that the cut-off leaves
  listed: [], // those of them that the search and the choice of decisions leave, in order
  current: null, // the reviewer's place, which stays while a filter hides it
};

// A score, with a point or a comma, or a share of the segments. Null if it is neither.
function parseCutoff(text) {
  const [, digits, sign] = text.normalize("NFKC").match(/^\s*(\d*[.,]?\d*)\s*(%?)\s*$/) ?? [];
  if (digits === "" && !sign) return { score: 1 };
  const number = parseFloat(digits?.replace(",", "."));
  if (sign) return number <= 100 ? { share: number / 100 } : null;
  return number <= 1 ? { score: number } : null;
}

function underCutoff(segments, { score, share }) {
  const worst = segments.slice(0, Math.round(segments.length * share));
  const low = new Set(share === undefined ? segments.filter((x) => x.score <= score) : worst);
  const isLow = (segment) => segment.score === null || low.has(segment);
  const wanted = {
    always: (segment) => isLow(segment) || segment.issues,
    only: (segment) => segment.issues,
    score: isLow,
  }[byId("failed").value];
  return segments.filter(wanted);
}

function matcher(query) {
  return (segment) =>
    (segment.folded ??= searchable(segment)).includes(query) ||
    fold(workOn(segment).corrected ?? "").includes(query);
}

// Returns how many matches of the search each filter hides.
function applyFilters() {
  const file = byId("file").value;
  view.cutoff = parseCutoff(byId("cutoff").value) ?? view.cutoff;
  view.inFile = file ? worstFirst.filter((segment) => segment.document === file) : worstFirst;
  view.toRead = underCutoff(view.inFile, view.cutoff);
  const toRead = new Set(view.toRead);
  const isShown = {
    all: () => true,
    undecided: (segment) => !isDecided(segment),
    decided: isDecided,
    unfinished: hasDraft,
  }[byId("show").value];
  const cutoffName = byId("failed").value === "only" ? "“Failed checks”" : "the cut-off";
  const hiddenBy = (segment) =>
    (file && segment.document !== file && "the choice of file") ||
    (!toRead.has(segment) && cutoffName) ||
    (!isShown(segment) && `“${byId("show").selectedOptions[0].text}”`);

  const query = fold(byId("search").value.trim());
  view.everywhere &&= Boolean(query);
  const ordered = byId("order").value === "file" ? inFileOrder : worstFirst;
  const hidden = new Map();
  view.listed = (query ? ordered.filter(matcher(query)) : ordered).filter((segment) => {
    const filter = hiddenBy(segment);
    if (filter && query) hidden.set(filter, (hidden.get(filter) ?? 0) + 1);
    return !filter || view.everywhere;
  });
  return hidden;
}

function writeAddress() {
  const changed = CONTROLS.filter((id) => byId(id).value !== defaults[id]);
  const settings = new URLSearchParams(changed.map((id) => [id, byId(id).value]));
  if (view.everywhere) settings.set("everywhere", "1");
  if (view.current) settings.set("at", view.current.key);
  if (location.hash.slice(1) !== `${settings}`) history.replaceState(null, "", `#${settings}`);
}

function readAddress() {
  const settings = new URLSearchParams(location.hash.slice(1));
  for (const id of CONTROLS) {
    byId(id).value = settings.get(id) ?? defaults[id];
    if (byId(id).selectedIndex === -1) byId(id).value = defaults[id];
  }
  view.everywhere = settings.has("everywhere");
  view.current = byKey.get(settings.get("at")) ?? null;
}
