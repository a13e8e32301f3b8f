// Connects the parts, and draws the page.

function filterAgain() {
  refresh();
  scrollToPlace();
}

function openAddress() {
  readAddress();
  refresh();
  if (!view.current || !rowOf(view.current)) return;
  goTo(view.current);
  if (hasDraft(view.current)) correct(view.current);
}

const on = (id, type, action) => byId(id).addEventListener(type, action);

for (const id of CONTROLS) on(id, "input", filterAgain);
on("slider", "input", () => {
  byId("cutoff").value = byId("slider").value;
  filterAgain();
});
on("everywhere", "click", () => {
  view.everywhere = !view.everywhere;
  filterAgain();
});
on("previous", "click", () => turnPage(-1));
on("next", "click", () => turnPage(1));
on("export", "click", exportDecisions);
on("start-over", "click", startOver);
on("rows", "focusin", followFocus);
addEventListener("keydown", onKey);
addEventListener("storage", followOtherTab);
addEventListener("hashchange", openAddress);
addEventListener("beforeunload", warnBeforeLosingWork);
// Not at every move of a held key, since browsers limit how often the address may change.
for (const type of ["keyup", "click", "input"]) addEventListener(type, writeAddress);

// A row that is scrolled into sight must stop below the toolbar, however many lines that has.
function leaveRoomForToolbar() {
  const height = NARROW.matches ? 0 : byId("toolbar").offsetHeight;
  document.documentElement.style.scrollPaddingTop = `${height + 8}px`;
}
new ResizeObserver(leaveRoomForToolbar).observe(byId("toolbar"));

const foldPanel = () => (byId("settings").open = !NARROW.matches);
NARROW.addEventListener("change", foldPanel);

history.scrollRestoration = "manual";
foldPanel();
drawTotals();
drawFiles();
drawLegend();
loadWork();
leaveRoomForToolbar();
openAddress();
