// Moves through the recording, by buttons, keys and the chart.

const PLAY_MILLISECONDS = 900;

let player = null;

function goTo(target) {
  const before = step;
  step = Math.max(0, Math.min(target, lastStep()));
  const state = run.states[step];
  drawStory(state);
  drawTimeline(state);
  drawPairs(state);
  drawRules(state);
  drawWords(state, step === before + 1 ? run.states[before].merge.merged : null);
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

function tellHowRead() {
  tell(byId("corpus-message"), `Read as ${run.read_as}: ${counted(run.word_count, "distinct word")}.`);
}

function loadRun(recording) {
  run = recording;
  tellHowRead();
  drawChart();
  drawWordsNote();
  byId("words-scroll").scrollTop = 0;
  jumpTo(0);
}

/** Space plays even while a button has the focus. Enter still presses that button. */
function onSimulatorKey(event) {
  const modified = event.altKey || event.ctrlKey || event.metaKey;
  if (byId("simulator-view").hidden || modified || event.target.closest("form")) return;
  const target = { ArrowRight: step + 1, ArrowLeft: step - 1, Home: 0, End: lastStep() }[event.key];
  if (target === undefined && event.key !== " ") return;
  event.preventDefault(); // on keyup too, which is when a browser presses a button
  if (event.type === "keyup") return;
  if (target !== undefined) jumpTo(target);
  else if (!event.repeat) playOrPause();
}

function startSimulator() {
  byId("forward").onclick = () => jumpTo(step + 1);
  byId("back").onclick = () => jumpTo(step - 1);
  byId("reset").onclick = () => jumpTo(0);
  byId("play").onclick = playOrPause;
  byId("scrub").oninput = (event) => jumpTo(event.target.valueAsNumber);
  document.addEventListener("keydown", onSimulatorKey);
  document.addEventListener("keyup", onSimulatorKey);
  loadRun(data.run);
}
