// Draws what the server's tokenizers make of the text (see playground.py).

const TYPING_PAUSE_MILLISECONDS = 60;

let encoded = null; // the server's answer, with the text that it is for
let columns; // one {summary, flow, derivation} a tokenizer
let askForMerges;

function figures(entries) {
  return entries.map(([name, value]) => element("div", element("dt", name), element("dd", value)));
}

function drawTokens() {
  const face = byId("faces").querySelector(":checked").value;
  encoded?.results.forEach(({ tokens, round_trips }, index) => {
    const { summary, flow } = columns[index];
    summary.replaceChildren(
      ...figures([
        ["Tokens", figure(tokens.length)],
        ["Bytes a token", tokens.length ? (encoded.bytes / tokens.length).toFixed(2) : "–"],
        ["Round trip", round_trips ? "exact" : "lossy"],
      ]),
    );
    const drawn = new DocumentFragment();
    tokens.forEach((token, place) => {
      const node = tokenElement(face === "label" ? token.label : "", hue(place), "button");
      node.append(face === "label" ? "" : token.bytes, element("small", token.id));
      node.title = `id ${token.id}, bytes ${token.bytes}`;
      node.onclick = () => pickWord(token.position);
      drawn.append(node, ...(token.ends_line ? [element("br")] : []));
    });
    flow.replaceChildren(drawn);
  });
  markPicked();
}

function markPicked() {
  encoded?.words?.forEach(({ first, last }, index) => {
    columns[index].flow.querySelectorAll(".token").forEach((node, place) => {
      node.classList.toggle("strong", first <= place && place <= last);
    });
  });
}

function mergeTable(states) {
  const rows = states.map(({ rank, symbols, position }) => {
    const drawn = symbols.map((label, at) => tokenElement(label, at === position ? "strong" : ""));
    return element(
      "tr",
      element("td.rank.number", rank === null ? "start" : figure(rank)),
      element("td.symbols", ...spaced(drawn)),
    );
  });
  const head = tableHead(element("th.number", "Rank"), element("th", "Split"));
  return element("div.scroll", element("table.merges", head, element("tbody", ...rows)));
}

function tokenTable(tokens, firstPlace) {
  const rows = tokens.map(({ label, id, bytes }, at) =>
    element(
      "tr",
      element("td.rank.number", id),
      element("td.symbols", tokenElement(label, hue(firstPlace + at))),
      element("td.bytes", bytes),
    ),
  );
  const head = tableHead(element("th.number", "Id"), element("th", "Token"), element("th", "Bytes"));
  return element("div.scroll", element("table.result", head, element("tbody", ...rows)));
}

async function pickWord(position) {
  const asked = encoded;
  const answer = await askForMerges({ text: asked.text, position });
  if (!answer || asked !== encoded) return;
  encoded.words = answer.words;
  answer.words.forEach(({ label, first, last, states, note }, index) => {
    const tokens = encoded.results[index].tokens.slice(first, last + 1);
    columns[index].derivation.replaceChildren(
      ...(tokens.length ? [element("h3", "The word ", tokenElement(label)), tokenTable(tokens, first)] : []),
      states.length ? mergeTable(states) : element("p.note", note),
    );
  });
  markPicked();
}

function startPlayground() {
  byId("no-tokenizers").hidden = data.tokenizers.length > 0;
  byId("typing").hidden = data.tokenizers.length === 0;
  if (!data.tokenizers.length) return;

  columns = data.tokenizers.map(({ name, kind }) => {
    const summary = element("dl.figures");
    const flow = element("div.flow.scroll");
    const derivation = element("div.derivation");
    const heading = element("div", element("h2", element("bdi", name)), element("p.note", kind));
    flow.dir = "auto";
    byId("columns").append(element("section.card", heading, summary, flow, derivation));
    return { summary, flow, derivation };
  });

  askForMerges = asker("/trace", byId("text-message"));
  const askForTokens = asker("/encode", byId("text-message"));
  const encode = async () => {
    const text = byId("text").value;
    const answer = await askForTokens({ text });
    if (!answer) return;
    encoded = { ...answer, text };
    byId("text-size").textContent = `${counted(answer.characters, "character")}, ${counted(answer.bytes, "byte")}`;
    columns.forEach(({ derivation }) => derivation.replaceChildren());
    drawTokens();
  };
  let timer;
  byId("text").oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(encode, TYPING_PAUSE_MILLISECONDS);
  };
  byId("faces").onchange = drawTokens;
  encode().then(() => encoded && pickWord(0));
}
