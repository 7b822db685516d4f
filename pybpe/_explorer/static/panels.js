// The simulator's three panels: the corpus, its most frequent pairs, and the rules so far.

const drawnRows = new WeakMap(); // for each row of the table, the {row, look} that it was drawn from

/** `ids` are the row's tokens after the next merge, whose own token is drawn as the pair that it joins. */
function wordRow({ label, count, base, levels }, ids, merge, fresh) {
  let position = 0;
  const items = ids.map((id) => {
    const level = levels[position];
    position += run.tokens[id].length;
    return { node: id === merge?.merged ? site(merge) : symbol(id, id === fresh ? "fresh" : ""), level };
  });
  const name = element("td.word", element("bdi", label));
  name.title = label;
  const split = inReadingOrder(element("td.split"), base, items);
  return element("tr", name, element("td.number", figure(count)), split);
}

/** A step changes few rows, and laying out the others again would make it slow. */
function drawWords({ merge, example }, fresh) {
  const body = byId("words").tBodies[0];
  const rows = [...run.rows, ...(example ? [example] : [])];
  rows.forEach((row, index) => {
    const ids = row.ids.flatMap((id) => partsAfter(step + 1, id));
    const look = `${ids} ${[merge?.merged, fresh].map((id) => (ids.includes(id) ? id : ""))}`;
    const old = body.rows[index];
    if (old && drawnRows.get(old)?.row === row && drawnRows.get(old).look === look) return;
    const node = wordRow(row, ids, merge, fresh);
    drawnRows.set(node, { row, look });
    if (old) old.replaceWith(node);
    else body.append(node);
  });
  while (body.rows.length > rows.length) body.deleteRow(-1);
  follow(byId("words-scroll"), body.querySelectorAll(".site"));
}

function drawWordsNote() {
  const sentences = [tokenElement(run.end_of_word), " marks the end of a word."];
  const inParts = run.rows.some((row) => row.is_part);
  byId("words").classList.toggle("in-parts", inParts);
  if (inParts) sentences.push(" Text without spaces is one long word, drawn in parts.");
  if (!run.is_whole) sentences.push(" All of the corpus is counted, but only some is drawn.");
  byId("words-note").replaceChildren(...sentences);
}

function drawPairs({ pairs, ties, merge }) {
  const rows = pairs.map((pair, place) => {
    const { left, right, count, level } = pair;
    const tied = ties.count > 1 && place < ties.count;
    const best = merge && place === 0;
    const tokens = best ? site(pair) : element("span", symbol(left), " ", symbol(right));
    const row = element(
      `tr.${hue(step)}.${best ? "best" : ""}.${tied ? "tied" : ""}`,
      element("td.pair", directed(tokens, level)),
      element("td.ids", `${left}, ${right}`),
      element("td.share", bar(count / pairs[0].count)),
      element("td.number", tied ? [element("span.tie", "tie"), " "] : [], figure(count)),
    );
    return pointsAt(row, [left, right]);
  });
  // A row that is replaced under the pointer never learns that the pointer left it.
  for (const token of document.querySelectorAll(".pointed")) token.classList.remove("pointed");
  byId("pairs").tBodies[0].replaceChildren(...rows);
  byId("no-pairs").hidden = pairs.length > 0;
}

function drawRules({ merge }) {
  const row = (rule, rank, name) =>
    element(
      `tr.${hue(rank)}`,
      element("td.rank", name),
      element("td.rule", ruleElement(rule)),
      element("td.number", figure(rule.count)),
    );
  const body = byId("rules").tBodies[0];
  while (body.rows.length > step) body.deleteRow(-1);
  for (let rank = body.rows.length; rank < step; rank++) {
    const rule = run.states[rank].merge;
    body.append(pointsAt(row(rule, rank, rank + 1), [rule.merged]));
  }
  byId("rules").tFoot.replaceChildren(...(merge ? [row(merge, step, "next")] : []));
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
