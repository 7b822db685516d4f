// The recording of the trainer (see simulator.py), and the step that is shown. Nothing here counts or merges.

let run; // the recording
let step; // how many of its merges are done

const lastStep = () => run.states.length - 1;

/** The tokens that `id` consists of once `done` merges are done. */
function partsAfter(done, id) {
  const { rule } = run.tokens[id];
  if (rule === null || rule < done) return [id];
  const { left, right } = run.states[rule].merge;
  return [...partsAfter(done, left), ...partsAfter(done, right)];
}

/** A learned token wears the colour of the rule that made it. */
function symbol(id, classes = "") {
  const { label, rule } = run.tokens[id];
  const node = tokenElement(label, rule === null ? classes : `${hue(rule)}.${classes}`);
  node.dataset.id = id;
  return node;
}

/** Two neighbours that the next step joins. */
const site = ({ left, right }) => element(`span.site.${hue(step)}`, symbol(left), " ", symbol(right));

function ruleElement({ left, right, merged, level }, classes = "") {
  const operator = (sign) => element("span.operator", ` ${sign} `);
  const made = symbol(merged, `made.${classes}`);
  const parts = [symbol(left), operator("+"), symbol(right), operator(level ? "←" : "→"), made];
  return directed(element("span", parts), level);
}
