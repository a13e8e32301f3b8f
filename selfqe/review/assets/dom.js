// Small helpers. Users' text reaches the page only as text nodes and attributes, never as HTML.

const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;
const percent = (part, whole) => `${whole ? +((100 * part) / whole).toFixed(1) : 0}%`;
const joined = (parts) => parts.filter(Boolean).join(" · ");

// Children that are empty or false are left out.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function button(label, action, className = "") {
  const node = element("button", className, label);
  node.addEventListener("click", action);
  return node;
}

// An unchanged text is left alone, since a screen reader would announce it again.
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

// Says what just happened, to the eye and to a screen reader.
let announcementTimer;
function announce(message) {
  byId("announcement").textContent = message;
  clearTimeout(announcementTimer);
  announcementTimer = setTimeout(() => setText("announcement", ""), 6000);
}
