// The side panel: how much there is to read, how much is done, and what the marks mean.

const BINS = 25;
const LISTED_FILES = 1000; // a search finds the others by name
const NARROW = matchMedia("(max-width: 56rem)"); // as in page.css

const wordCount = (list) => list.reduce((sum, { words = "" }) => sum + words.length / 3, 0);
const hasBadWord = ({ words }) => unpack(words).some((word) => word.bad);

function showCutoff() {
  const { score, share } = view.cutoff;
  const highest = score ?? view.inFile[Math.round(view.inFile.length * share) - 1]?.score ?? 0;
  const isValid = parseCutoff(byId("cutoff").value) !== null;
  const meaning = `The worst ${percent(share, 1)} score up to ${highest.toFixed(3)}.`;
  const help = "A score from 0 to 1, or a share such as 20%.";
  byId("slider").value = highest;
  byId("cutoff").ariaInvalid = !isValid;
  setText("cutoff-help", isValid ? (score === undefined ? meaning : help) : `Not applied. ${help}`);
}

function showWorkload() {
  const { inFile, toRead } = view;
  const [words, allWords] = [wordCount(toRead), wordCount(inFile)];
  const whole = byId("file").value ? "this file" : "segments";
  const shares = [
    `${percent(toRead.length, inFile.length)} of ${whole}`,
    allWords && `${counted(words, "word")} (${percent(words, allWords)})`,
  ];
  setText("workload", `${counted(toRead.length, "segment")} to read`);
  setText("workload-detail", joined(shares));
  drawHistogram(binned(inFile), binned(toRead));
}

function showProgress() {
  const decided = view.toRead.filter(isDecided).length;
  const drafts = [...work.keys()].filter(hasDraft).length;
  Object.assign(byId("progress"), { max: view.toRead.length || 1, value: decided });
  const done = `${count(decided)} of ${count(view.toRead.length)} done`;
  setText("decided", `${done}${drafts ? `\n${count(drafts)} unfinished` : ""}`);
  byId("start-over").hidden = !work.size;
}

function binned(segments) {
  const bins = Array(BINS).fill(0);
  for (const { score } of segments) bins[Math.max(0, Math.ceil(score * BINS) - 1)] += 1;
  return bins;
}

function drawHistogram(all, toRead) {
  const bars = all.map((segments, bin) => {
    const bar = element("div");
    bar.style.height = segments ? `max(2px, ${percent(segments, Math.max(...all))})` : "0";
    bar.style.setProperty("--read", percent(toRead[bin], segments));
    bar.title = `${bin / BINS} to ${(bin + 1) / BINS}: ${counted(segments, "segment")}`;
    return bar;
  });
  const filled = bars.filter((_, bin) => all[bin]).map((bar) => bar.title);
  byId("histogram").replaceChildren(...bars);
  byId("histogram").ariaLabel = `Histogram of scores. ${filled.join("; ")}`;
}

function drawTotals() {
  const total = inFileOrder.length;
  const failed = inFileOrder.filter((segment) => segment.issues).length;
  const scored = inFileOrder.filter((segment) => segment.score !== null);
  const mean = scored.reduce((sum, segment) => sum + segment.score, 0) / scored.length;
  const totals = [
    joined([
      counted(total, "segment"),
      scored.length && `mean score ${mean.toFixed(3)}`,
      scored.length < total && `${count(total - scored.length)} unreadable`,
    ]),
    failed && `${count(failed)} with a failed check`,
  ];
  setText("totals", totals.filter(Boolean).join("\n"));
  byId("failed-field").hidden = !failed;
  const skipped = summary.skipped.map(([reason, segments]) => `${count(segments)} ${reason}`);
  setText("skipped", skipped.length ? `Not scored: ${skipped.join(", ")}` : "");
}

// In the order of the input, or the worst first if the model gives them an MQM score.
function drawFiles() {
  const names = [...new Set(inFileOrder.map((segment) => segment.document).filter(Boolean))];
  names.sort((a, b) => (documentScores.get(a) ?? 0) - (documentScores.get(b) ?? 0));
  for (const name of names.slice(0, LISTED_FILES)) {
    const mqm = documentScores.has(name) && `MQM ${documentScores.get(name).toFixed(1)}`;
    byId("file").add(new Option(joined([name, mqm]), name));
  }
  if (names.length > LISTED_FILES) {
    const others = new Option(`Search for the other ${count(names.length - LISTED_FILES)}`);
    byId("file").add(Object.assign(others, { disabled: true }));
  }
  byId("file-field").hidden = names.length < 2;
}

function drawLegend() {
  for (const kind of ["words", "gaps", "sourceWords", "spans", "issues"]) {
    byId(`legend-${kind}`).hidden = !inFileOrder.some((segment) => segment[kind]);
  }
  byId("legend-bad").hidden = !inFileOrder.some(hasBadWord);
  byId("legend-mqm").hidden = !documentScores.size;
  byId("legend").hidden = !byId("legend").querySelector("p:not([hidden])");
}
