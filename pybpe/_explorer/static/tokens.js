// Draws tokens, from the labels of labels.py and the levels of direction.py.

const HUES = 8;
const MARK_FOLLOWS = "\x03";
// A space, or an escape such as ‹e5a4›, <0x0A> or \n, which reads left to right in any script.
const SPECIAL_PART = /( |▁|‹[0-9a-f]+›|<0x..>|\\[nrt]|\\[xuU][0-9a-f]+)/;

const hue = (index) => `hue-${index % HUES}`;

function directed(node, level) {
  node.dir = level % 2 ? "rtl" : "ltr";
  return node;
}

function specialPart(part) {
  if (part === " ") return element("span.space", part);
  return part === "▁" ? element("span.metaspace", part) : directed(element("span", part), 0);
}

function tokenElement(label, classes = "", tag = "span") {
  const [text, mark] = label.split(MARK_FOLLOWS);
  const parts = text.split(SPECIAL_PART).map((part, index) => (index % 2 ? specialPart(part) : part));
  if (mark) parts.push(directed(element("span.end-of-word", mark), 0));
  return element(`${tag}.token.${classes}`, parts.filter(Boolean));
}

/** Fills `parent` with items of {node, level}, nesting each run of a higher level in a span of its own. */
function inReadingOrder(parent, base, items, gap = " ") {
  const open = [directed(parent, base)]; // the innermost run is the last
  items.forEach(({ node, level }, index) => {
    const depth = Math.max(level - base, 0) + 1;
    open.splice(depth);
    if (index && gap) open.at(-1).append(gap);
    while (open.length < depth) {
      open.push(open.at(-1).appendChild(directed(element("span.run"), base + open.length)));
    }
    open.at(-1).append(node);
  });
  return parent;
}
