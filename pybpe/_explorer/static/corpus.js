// The form that trains on a corpus of the user's own.

function startOwnCorpus() {
  const [field, message] = [byId("corpus"), byId("corpus-message")];
  const train = asker("/train");
  field.value = data.corpus;
  let trainedOn = field.value;
  const tellIfTrained = () =>
    field.value === trainedOn ? tellHowRead() : tell(message, "Press Train to use this corpus.");

  keepOverReload(field);
  tellIfTrained();
  field.oninput = tellIfTrained;
  byId("own-corpus").onsubmit = async (event) => {
    event.preventDefault();
    const text = field.value;
    tell(message, "Training…");
    const answer = await train({ text });
    if (!answer) return;
    if (answer.error) {
      tell(message, `${answer.error} The previous corpus is still shown.`, true);
    } else {
      trainedOn = text;
      loadRun(answer);
      tellIfTrained(); // the user may have typed on
      byId("forward").focus({ preventScroll: true });
    }
    // On a small screen, the first merge and the corpus then fit below the message.
    const isStacked = getComputedStyle(byId("controls")).position === "sticky";
    message.scrollIntoView({ block: isStacked && !answer.error ? "start" : "nearest" });
  };
}
