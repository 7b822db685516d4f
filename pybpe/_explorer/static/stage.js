// The top of the simulator: the next merge, the reason for it, and the chart of the corpus's length.

const MOST_COLOURED_BARS = 40;
const EQUATION_PIXELS = [32, 26, 21, 17, 14];

function drawStory(state) {
  const { merge, pairs } = state;
  const next = `Next: merge ${figure(step + 1)} of ${figure(lastStep())}`;
  byId("progress").textContent = merge ? next : "Finished";
  drawEquation(merge ? ruleElement(merge, "strong") : `${counted(step, "rule")} learned`);
  const ending = pairs.length
    ? "The recording stops here. Training could go on."
    : "Every word is one token, so no pair is left to merge.";
  byId("caption").replaceChildren(...(merge ? [...whyThisPair(state), ...overlapNote(merge)] : [ending]));
}

/** In the largest type that fits, because the equation's box keeps its height. */
function drawEquation(content) {
  const equation = byId("equation");
  equation.replaceChildren(content);
  for (const pixels of EQUATION_PIXELS) {
    equation.style.fontSize = `${pixels}px`;
    if (equation.scrollHeight <= equation.clientHeight) break;
  }
}

function whyThisPair({ merge, ties, pairs }) {
  const times = element("b", counted(merge.count, "time"));
  if (ties.count === 1) return ["This pair occurs ", times, ", more than any other, so it becomes a token."];
  const tied = element("b", `${figure(ties.count)}${ties.more ? " or more" : ""} pairs tie`);
  const [own, next] = pairs.map(({ left, right }) => `(${left},\u00a0${right})`);
  const reason = `. The smallest first id wins, then the smallest second: ${own} here beats ${next}.`;
  return [tied, ": each occurs ", times, reason];
}

function overlapNote({ count, joins }) {
  if (joins === count) return [];
  const reason = ": three in a row hold the pair twice, but the middle one can join only once.";
  const result = ` Merging starts at the front, and joins ${figure(joins)} of the ${figure(count)}.`;
  return [" ", element("b", "Some overlap"), reason, result];
}

function drawChart() {
  const bars = run.states.map(({ length }, index) => {
    const column = element(`div.${index ? hue(index - 1) : ""}`);
    column.style.height = `${(100 * length) / run.states[0].length}%`;
    return column;
  });
  byId("lengths").replaceChildren(...bars);
  byId("lengths").style.setProperty("--bars", bars.length);
  byId("lengths").classList.toggle("dense", bars.length > MOST_COLOURED_BARS);
  byId("scrub").max = lastStep();
}

function drawTimeline({ length, vocabulary }) {
  const first = run.states[0];
  const since = (start) => element("small", step ? ` from ${figure(start)}` : "");
  byId("corpus-tokens").replaceChildren(figure(length), since(first.length));
  byId("vocabulary-size").replaceChildren(figure(vocabulary), since(first.vocabulary));
  byId("scrub").value = step;
  [...byId("lengths").children].forEach((column, index) => {
    column.classList.toggle("done", index < step);
    column.classList.toggle("now", index === step);
  });
}
