// The reviewer's work, kept in the browser's local storage at every keystroke.
//
// A segment's work is {accepted: true} or {corrected: text}, and may have a half-typed `draft`.
// Each segment has an entry of its own, so that two tabs never write over each other's work, and
// the entry's name begins with the job's, since a browser may give all local files one storage.

const PREFIX = `selfqe:${summary.job}:`;
const work = new Map(); // by segment
const unstored = new Set(); // segments whose work the browser refused

const workOn = (segment) => work.get(segment) ?? {};
const isDecided = (segment) => workOn(segment).accepted || "corrected" in workOn(segment);
const hasDraft = (segment) => "draft" in workOn(segment);
const textOf = (segment) => workOn(segment).corrected ?? segment.translation;

function setWork(segment, entry) {
  const isEmpty = !Object.keys(entry).length;
  if (isEmpty) work.delete(segment);
  else work.set(segment, entry);
  try {
    if (isEmpty) localStorage.removeItem(PREFIX + segment.key);
    else localStorage.setItem(PREFIX + segment.key, JSON.stringify(entry));
    unstored.delete(segment);
  } catch {
    unstored.add(segment);
  }
  showStorageWarning();
}

// Returns the segment, if the entry belongs to one on this page.
function loadEntry(name) {
  const segment = name.startsWith(PREFIX) && byKey.get(name.slice(PREFIX.length));
  if (!segment) return null;
  const text = localStorage.getItem(name);
  if (text) work.set(segment, JSON.parse(text));
  else work.delete(segment);
  return segment;
}

let storageWorks = true;
function loadWork() {
  try {
    Object.keys(localStorage).forEach(loadEntry);
    localStorage.setItem(PREFIX, ""); // a storage that is full can still be read
    localStorage.removeItem(PREFIX);
  } catch {
    storageWorks = false;
  }
  showStorageWarning();
}

// With it goes the work on segments that an earlier page of this job had.
function forgetWork() {
  for (const segment of [...work.keys()]) setWork(segment, {});
  const names = storageWorks ? Object.keys(localStorage) : [];
  for (const name of names) if (name.startsWith(PREFIX)) localStorage.removeItem(name);
}

function showStorageWarning() {
  const warning =
    "This browser cannot store your work: its storage is turned off or full. " +
    "Export your decisions before you reload or close this page.";
  setText("storage-warning", storageWorks && !unstored.size ? "" : warning);
}
