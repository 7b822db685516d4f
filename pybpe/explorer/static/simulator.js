// Replays a recording of the trainer (see simulator.py). Nothing here counts or merges.

const PLAY_MILLISECONDS = 900;
const MOST_COLOURED_BARS = 40;

let run; // the recording
let step; // how many of its merges are done
let player = null;

const lastStep = () => run.states.length - 1;

/** A learned token wears the colour of the rule that made it. */
function symbol(id, classes = "") {
  const { label, rule } = run.tokens[id];
  const node = tokenElement(label, rule === null ? classes : `${hue(rule)}.${classes}`);
  node.dataset.id = id;
  return node;
}

const site = (left, right) => element(`span.site.${hue(step)}`, symbol(left), " ", symbol(right));

function ruleParts({ left, right, merged }, classes = "") {
  return [symbol(left), operator("+"), symbol(right), operator("→"), symbol(merged, `made.${classes}`)];
}

function drawStory({ merge, ties }) {
  byId("progress").textContent = merge ? `Next: merge ${step + 1} of ${lastStep()}` : "Finished";
  byId("equation").replaceChildren(
    ...(merge ? ruleParts(merge, "strong") : [`${counted(step, "rule")} learned`]),
  );
  if (!merge) {
    byId("caption").textContent = run.states[step].pairs.length
      ? "The recording stops here. Training could go on."
      : "Every word is one token, so no pair is left to merge.";
    return;
  }
  const times = element("b", counted(merge.count, "time"));
  const tied = element("b", `${figure(ties.count)}${ties.more ? " or more" : ""} pairs tie`);
  byId("caption").replaceChildren(
    ...(ties.count > 1
      ? [tied, " for first place: each occurs ", times, ". The one with the smallest ids becomes a token."]
      : ["This pair occurs ", times, ", more than any other, so it becomes a token."]),
  );
}

function drawTimeline({ length, vocabulary }) {
  const first = run.states[0];
  const since = (start) => element("small", step ? ` from ${figure(start)}` : "");
  byId("corpus-tokens").replaceChildren(figure(length), since(first.length));
  byId("vocabulary-size").replaceChildren(figure(vocabulary), since(first.vocabulary));
  byId("scrub").value = step;
  [...byId("lengths").children].forEach((bar, index) => {
    bar.classList.toggle("done", index < step);
    bar.classList.toggle("now", index === step);
  });
}

function drawWords({ splits, sites }, fresh) {
  const rows = run.words.map(({ label, count }, word) => {
    const ids = splits[word];
    const parts = [];
    for (let at = 0; at < ids.length; at++) {
      if (sites[word].includes(at)) parts.push(site(ids[at], ids[++at]));
      else parts.push(symbol(ids[at], ids[at] === fresh ? "fresh" : ""));
    }
    const name = element("td.word", element("bdi", label));
    name.title = label;
    return element("tr", name, element("td.number", figure(count)), element("td.split", ...spaced(parts)));
  });
  byId("words").tBodies[0].replaceChildren(...rows);
}

function drawPairs({ pairs, ties, merge }) {
  const rows = pairs.map(({ left, right, count }, place) => {
    const tied = ties.count > 1 && place < ties.count;
    const best = merge && place === 0;
    const bar = element("div.bar");
    bar.style.width = `${(100 * count) / pairs[0].count}%`;
    const row = element(
      `tr.${hue(step)}.${best ? "best" : ""}.${tied ? "tied" : ""}`,
      element("td.pair", ...(best ? [site(left, right)] : [symbol(left), " ", symbol(right)])),
      element("td", bar),
      element("td.number", ...(tied ? [element("span.tie", "tie"), " "] : []), figure(count)),
    );
    return pointsAt(row, [left, right]);
  });
  byId("pairs").tBodies[0].replaceChildren(...rows);
  const hidden = ties.count - pairs.length;
  const note = hidden > 0 ? `${figure(hidden)}${ties.more ? "+" : ""} more tied for first place.` : "";
  byId("more-pairs").textContent = pairs.length ? note : "No pairs are left.";
}

function drawRules({ merge }) {
  const row = (rule, rank, name) =>
    element(
      `tr.${hue(rank)}`,
      element("td.rank", name),
      element("td.rule", ...ruleParts(rule)),
      element("td.number", figure(rule.count)),
    );
  const learned = run.states.slice(0, step).map((state) => state.merge);
  const rows = learned.map((rule, rank) => pointsAt(row(rule, rank, rank + 1), [rule.merged]));
  byId("rules").tBodies[0].replaceChildren(...rows);
  byId("rules").tFoot.replaceChildren(...(merge ? [row(merge, step, "next")] : []));
  byId("no-rules").hidden = step > 0;
  byId("rules-scroll").scrollTop = byId("rules-scroll").scrollHeight;
}

/** While the pointer is on `row`, outlines the places where the corpus has these ids in a row. */
function pointsAt(row, ids) {
  const outline = (on) => {
    for (const split of document.querySelectorAll(".split")) {
      const tokens = [...split.querySelectorAll(".token")];
      tokens.forEach((_, at) => {
        if (ids.every((id, offset) => tokens[at + offset]?.dataset.id === String(id))) {
          tokens.slice(at, at + ids.length).forEach((token) => token.classList.toggle("pointed", on));
        }
      });
    }
  };
  row.onpointerenter = () => outline(true);
  row.onpointerleave = () => outline(false);
  return row;
}

function goTo(target) {
  const before = step;
  step = Math.max(0, Math.min(target, lastStep()));
  const state = run.states[step];
  drawStory(state);
  drawTimeline(state);
  drawWords(state, step === before + 1 ? run.states[before].merge.merged : null);
  drawPairs(state);
  drawRules(state);
  // Not `disabled`, which would take the keyboard's focus away.
  byId("forward").ariaDisabled = step === lastStep();
  byId("back").ariaDisabled = step === 0;
  if (step === lastStep()) pause();
}

function pause() {
  clearInterval(player);
  player = null;
  byId("play").textContent = "Play";
}

function playOrPause() {
  if (player) return pause();
  player = setInterval(() => goTo(step + 1), PLAY_MILLISECONDS);
  byId("play").textContent = "Pause";
  goTo(step === lastStep() ? 0 : step + 1);
}

function jumpTo(target) {
  pause();
  goTo(target);
}

function loadRun(recording) {
  run = recording;
  const bars = run.states.map(({ length }, index) => {
    const bar = element(`div.${index ? hue(index - 1) : ""}`);
    bar.style.height = `${(100 * length) / run.states[0].length}%`;
    return bar;
  });
  byId("lengths").replaceChildren(...bars);
  byId("lengths").style.setProperty("--bars", bars.length);
  byId("lengths").classList.toggle("dense", bars.length > MOST_COLOURED_BARS);
  byId("scrub").max = lastStep();
  const unseen = run.word_count - run.words.length;
  byId("more-words").textContent = unseen ? `${counted(unseen, "more word")} counted but not shown.` : "";
  jumpTo(0);
}

function onSimulatorKey(event) {
  const modified = event.altKey || event.ctrlKey || event.metaKey;
  if (byId("simulator-view").hidden || modified || event.target.matches("textarea")) return;
  const target = { ArrowRight: step + 1, ArrowLeft: step - 1, Home: 0, End: lastStep() }[event.key];
  if (target !== undefined) jumpTo(target);
  else if (event.key === " " && !event.target.matches("button")) playOrPause();
  else return;
  event.preventDefault();
}

function startSimulator() {
  byId("forward").onclick = () => jumpTo(step + 1);
  byId("back").onclick = () => jumpTo(step - 1);
  byId("reset").onclick = () => jumpTo(0);
  byId("play").onclick = playOrPause;
  byId("scrub").oninput = (event) => jumpTo(event.target.valueAsNumber);
  document.addEventListener("keydown", onSimulatorKey);
  loadRun(data.run);
}

function startOwnCorpus() {
  const train = asker("/train", byId("corpus-message"));
  byId("corpus").value = data.corpus;
  byId("own-corpus").onsubmit = async (event) => {
    event.preventDefault();
    const recording = await train({ text: byId("corpus").value });
    if (!recording) return;
    loadRun(recording);
    tell(byId("corpus-message"), `Read as ${run.read_as}: ${counted(run.word_count, "distinct word")}.`);
    byId("forward").focus();
    window.scrollTo(0, 0);
  };
}
