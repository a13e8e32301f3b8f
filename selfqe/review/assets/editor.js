// The text box in which a translation is corrected, and the codes that belong in it.

const RIGHT_TO_LEFT_LANGUAGE = /^(ar|ckb|dv|fa|he|iw|ps|sd|ug|ur|yi)(-[A-Z]{2})?$/;

function editor(segment) {
  const box = element("textarea", "text");
  // The language matters where the translation is empty, or is a copy of the source.
  const stated = RIGHT_TO_LEFT_LANGUAGE.test(segment.unit.language);
  box.dir = stated ? "rtl" : plainText(segment.translation, segment).dir;
  box.lang = segment.unit.language ?? "";
  box.ariaLabel = `Correction of segment ${segment.unit.id}`;
  box.setAttribute("aria-describedby", "editor-help");
  const { toBox, fromBox } = spelling(segment, box.dir);
  box.value = toBox(workOn(segment).draft ?? textOf(segment));

  const [codes, length, fault] = ["codes", "quiet", "fault"].map((name) => element("p", name));
  fault.role = "alert";
  const typed = () => fromBox(box.value);

  // Unlike setting the value, this can be undone with Ctrl+Z.
  function insert(text) {
    box.focus();
    document.execCommand("insertText", false, toBox(text));
  }

  function showCodesAndLength() {
    const chips = codeCounts(segment, typed()).map((each) => codeChip(each, toBox, insert));
    codes.replaceChildren(...chips);
    const characters = shownLength(segment, typed());
    length.textContent = segment.limit ? `${characters} of ${segment.limit} characters` : "";
    length.classList.toggle("fault", characters > segment.limit);
  }

  // A fault in the codes stops the first attempt. The reviewer may know better, and insist.
  function save() {
    if (!typed().trim()) {
      fault.textContent = "A translation cannot be empty.";
    } else if (!fault.textContent && codeFault(segment, typed())) {
      fault.textContent = `${codeFault(segment, typed())} Mend it, or save again to insist.`;
    } else {
      decide(segment, typed());
    }
  }

  const keys = {
    Enter: save,
    Escape: () => redrawRow(segment).focus(),
    "Ctrl+Comma": () => codes.querySelector(".missing")?.click(),
  };
  box.addEventListener("keydown", (event) => {
    const action = keys[event.ctrlKey && event.code === "Comma" ? "Ctrl+Comma" : event.key];
    if (!action || event.shiftKey || isComposing(event)) return;
    event.preventDefault();
    if (!event.repeat) action();
  });
  box.addEventListener("input", () => {
    fault.textContent = "";
    keepDraft(segment, typed());
    showCodesAndLength();
  });
  showCodesAndLength();

  const help = element("span", "quiet", "Enter saves · Shift+Enter breaks the line · Esc leaves");
  const footer = element("p", "footer", button("Save", save, "primary"), help);
  return Object.assign(element("div", "editor", box, codes, length, fault, footer), { insert });
}

function codeChip({ code, source, now }, toBox, insert) {
  const label = toBox(code) === code ? code : `${toBox(code)} ${code}`;
  const chip = button(label, () => insert(code), now < source ? "code missing" : "code");
  chip.ariaLabel = `Insert ${code}${now < source ? ", which is missing" : ""}`;
  chip.title = now < source ? "Missing. Click, or press Ctrl+comma, to insert it." : "Insert";
  return chip;
}

// Enter and Esc belong to an input method while it composes. Safari shows that only by the code.
const isComposing = (event) => event.isComposing || event.keyCode === 229;
