// Small helpers. The page's scripts are joined into one module, this one first.

const MOST_KEPT_CHARACTERS = 1_000_000; // a browser stores only a few megabytes
const data = JSON.parse(document.getElementById("data").textContent);

const byId = (id) => document.getElementById(id);
const figure = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

/** An element, as in element("td.number", "9"). Strings become text nodes, never markup. */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const child of children.flat()) node.append(child); // a list may be too long to spread
  return node;
}

const tableHead = (...cells) => element("thead", element("tr", cells));

function bar(share) {
  const node = element("div.bar");
  node.style.width = `${100 * share}%`;
  return node;
}

function tell(line, text, isError = false) {
  line.textContent = text;
  line.classList.toggle("error", isError);
}

/** Scrolls `panel`, and not the page, to the first of `nodes`, unless one of them is in sight. */
function follow(panel, nodes) {
  const frame = panel.getBoundingClientRect();
  const top = frame.top + (panel.querySelector("thead")?.offsetHeight ?? 0);
  const boxes = [...nodes].map((node) => node.getBoundingClientRect());
  if (!boxes.length || boxes.some((box) => top <= box.top && box.bottom <= frame.bottom)) return;
  const spare = Math.max(0, frame.bottom - top - boxes[0].height);
  panel.scrollTop += boxes[0].top - top - spare / 2;
}

/** Keeps what is typed in `field` over a reload. It is stored for this tab alone. */
function keepOverReload(field) {
  try {
    field.value = sessionStorage.getItem(field.id) ?? field.value;
    field.addEventListener("input", () => {
      sessionStorage.removeItem(field.id);
      if (field.value.length <= MOST_KEPT_CHARACTERS) sessionStorage.setItem(field.id, field.value);
    });
  } catch {
    // The browser is set to store nothing.
  }
}
