// Draws what the server's tokenizers make of the text (see playground.py).

const TYPING_PAUSE_MILLISECONDS = 60;
const askForTokens = asker("/encode");
const askForMerges = asker("/trace");

let encoded = null; // the server's answer, with the text that it is for; null if there is none
let columns; // one {card, flow, derivation} a tokenizer

/** A tokenizer that loses text gets no bar and no ratio, since both would flatter it. */
function scoreCells({ tokens, round_trips, lost_rate, loses_text }, most) {
  const count = element("td.number.count", loses_text ? `(${figure(tokens.length)})` : figure(tokens.length));
  if (loses_text) {
    const loss = element("td.error", `loses ${(100 * lost_rate).toFixed(1)}% of the text`);
    loss.colSpan = 3;
    return [count, loss];
  }
  return [
    count,
    element("td.share", bar(tokens.length / most)),
    element("td.number", tokens.length ? (encoded.bytes / tokens.length).toFixed(2) : "–"),
    element("td.number", round_trips ? "exact" : "changed"),
  ];
}

function drawScores() {
  const kept = encoded?.results.filter((result) => !result.loses_text) ?? [];
  const most = Math.max(1, ...kept.map(({ tokens }) => tokens.length));
  const rows = data.tokenizers.map(({ name }, index) => {
    const cells = encoded ? scoreCells(encoded.results[index], most) : element("td.number.count", "–");
    return element("tr", element("td.name", element("bdi", name)), cells);
  });
  byId("scores").tBodies[0].replaceChildren(...rows);
  const size = encoded && `${counted(encoded.characters, "character")}, ${counted(encoded.bytes, "byte")}`;
  byId("text-size").textContent = size;
}

function lineElements({ tokens, lines }, card) {
  const showsBytes = byId("faces").querySelector(":checked").value === "bytes";
  const items = tokens.map(({ id, label, bytes, level, position }, place) => {
    const node = tokenElement(showsBytes ? "" : label, hue(place), "button");
    node.append(showsBytes ? bytes : "", element("small", id));
    node.title = `id ${id}, bytes ${bytes}`;
    node.onclick = () => pickWord(position).then(() => card.scrollIntoView({ block: "nearest" }));
    return { node, level: showsBytes ? 0 : level };
  });
  let end = 0;
  return lines.map(({ base, count }) => {
    end += count;
    return inReadingOrder(element("div.line"), showsBytes ? 0 : base, items.slice(end - count, end), "");
  });
}

function drawTokens() {
  columns.forEach(({ card, flow }, index) => {
    flow.replaceChildren(...(encoded ? lineElements(encoded.results[index], card) : []));
  });
  markPicked();
}

function markPicked() {
  columns.forEach(({ flow }, index) => {
    const { first, last } = encoded?.words?.[index] ?? {};
    flow.querySelectorAll(".token").forEach((node, place) => {
      node.classList.toggle("strong", first <= place && place <= last);
    });
    follow(flow, flow.querySelectorAll(".strong"));
  });
}

async function pickWord(position) {
  const asked = encoded;
  const answer = await askForMerges({ text: asked.text, position });
  if (!answer || asked !== encoded) return;
  encoded.words = answer.words;
  columns.forEach(({ derivation }, index) => {
    if (answer.error) derivation.replaceChildren(element("p.message.error", answer.error));
    else derivation.replaceChildren(...wordElements(answer.words[index], encoded.results[index].tokens));
    derivation.scrollTop = 0;
  });
  markPicked();
}

/** Picks the word that ends before the caret, or else the first. Positions count code points. */
function pickWordAtCaret() {
  const before = encoded.text.slice(0, byId("text").selectionStart).trimEnd();
  pickWord(before ? [...before].length - 1 : Math.max(0, encoded.text.search(/\S/)));
}

async function encode() {
  const text = byId("text").value;
  const answer = await askForTokens({ text });
  if (!answer || text !== byId("text").value) return; // a later call follows
  const isSameServer = answer.error || JSON.stringify(answer.tokenizers) === JSON.stringify(data.tokenizers);
  if (!isSameServer) return location.reload();
  encoded = answer.error ? null : { ...answer, text };
  tell(byId("text-message"), answer.error ?? "", Boolean(answer.error));
  byId("playground-view").ariaBusy = false;
  columns.forEach(({ derivation }) => derivation.replaceChildren());
  drawScores();
  drawTokens();
  if (encoded && text) pickWordAtCaret();
}

function startPlayground() {
  byId("no-tokenizers").hidden = data.tokenizers.length > 0;
  byId("typing").hidden = byId("legend").hidden = data.tokenizers.length === 0;
  if (!data.tokenizers.length) return;

  columns = data.tokenizers.map(({ name, kind }) => {
    const [flow, derivation] = [element("div.flow.scroll"), element("div.derivation.scroll")];
    const heading = element("div.heading", element("h2", element("bdi", name)), element("p.note", kind));
    const card = byId("columns").appendChild(element("section.card", heading, flow, derivation));
    return { card, flow, derivation };
  });

  let timer;
  byId("text").oninput = () => {
    byId("playground-view").ariaBusy = true;
    clearTimeout(timer);
    timer = setTimeout(encode, TYPING_PAUSE_MILLISECONDS);
  };
  byId("faces").onchange = drawTokens;
  keepOverReload(byId("text"));
  byId("text").setSelectionRange(0, 0);
  encode();
}
