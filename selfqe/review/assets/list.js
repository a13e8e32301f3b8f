// The list of segments: its pages, and the reviewer's place in it.

const PAGE_SIZE = 50; // only one page of rows exists at a time, however long the file

// The first segment stands in while there is no place yet, or a filter hides it.
const currentSegment = () => (view.listed.includes(view.current) ? view.current : view.listed[0]);
const placeOf = (segment) => Math.max(0, view.listed.indexOf(segment));
const firstOfPage = () => placeOf(view.current) - (placeOf(view.current) % PAGE_SIZE);

function refresh() {
  showHiddenMatches(applyFilters());
  showCutoff();
  showWorkload();
  showProgress();
  drawPage();
}

// After a filter has changed, the current row stays in sight, or else the list starts at its top.
function scrollToPlace() {
  const top = document.querySelector("main").offsetTop;
  const control = document.activeElement;
  if (view.current && rowOf(view.current)) {
    rowOf(view.current).scrollIntoView({ block: "nearest" });
    // In a narrow window the controls scroll with the list, and the one in use comes first.
    if (NARROW.matches && control.matches("input, select")) {
      control.scrollIntoView({ block: "nearest" });
    }
  } else {
    scrollTo(0, Math.min(scrollY, top));
  }
}

function drawPage() {
  const [first, total] = [firstOfPage(), view.listed.length];
  const shown = view.listed.slice(first, first + PAGE_SIZE);
  byId("rows").replaceChildren(...shown.map((segment) => drawRow(segment)));
  const range = total ? `${count(first + 1)}–${count(first + shown.length)}` : "0";
  setText("position", `${range} of ${count(total)}`);
  // Not `disabled`, which would drop the keyboard's focus on reaching the last page.
  byId("previous").ariaDisabled = first === 0;
  byId("next").ariaDisabled = first + PAGE_SIZE >= total;
  byId("nothing").hidden = total > 0;
  markCurrentRow();
}

// Tab stops only in the current row, so that it takes a few presses to pass the list.
function markCurrentRow() {
  const current = currentSegment();
  for (const row of byId("rows").children) {
    const isCurrent = row.segment === current;
    row.ariaCurrent = isCurrent ? "true" : null;
    for (const node of [row, ...row.querySelectorAll("button, textarea")]) {
      node.tabIndex = isCurrent ? 0 : -1;
    }
  }
}

function goTo(segment, step = 0) {
  if (!view.listed.length) return;
  view.current = view.listed[Math.max(0, placeOf(segment) + step)] ?? view.listed.at(-1);
  if (!rowOf(view.current)) drawPage();
  rowOf(view.current).focus({ preventScroll: true });
  rowOf(view.current).scrollIntoView({ block: "nearest" });
}

function turnPage(step) {
  const first = view.listed[firstOfPage() + step * PAGE_SIZE];
  if (!first) return;
  goTo(first);
  scrollTo(0, document.querySelector("main").offsetTop);
}

function followFocus({ target }) {
  view.current = target.closest("tr").segment;
  markCurrentRow();
}

function showHiddenMatches(hidden) {
  const parts = [...hidden].map(([filter, matches]) => `${count(matches)} by ${filter}`);
  const lead = view.everywhere ? "Also listed are matches that would be hidden" : "Hidden matches";
  setText("hidden-matches", parts.length ? `${lead}: ${parts.join(", ")}.` : "");
  setText("everywhere", view.everywhere ? "Hide them" : "Show them");
  byId("everywhere").hidden = !parts.length;
}
