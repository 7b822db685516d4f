// Draws how one tokenizer arrived at the tokens of the picked word (see Player.trace).

function mergeTable(states) {
  const rows = states.map(({ rank, symbols, position, base, levels }) => {
    const items = symbols.map((label, at) => ({
      node: tokenElement(label, at === position ? "strong" : ""),
      level: levels[at],
    }));
    const name = element("td.rank.number", rank === null ? "start" : figure(rank));
    return element("tr", name, inReadingOrder(element("td.symbols"), base, items));
  });
  const head = tableHead(element("th.number", "Rank"), element("th", "Split after each merge"));
  return element("table.merges", head, element("tbody", rows));
}

function tokenTable(tokens, firstPlace) {
  const rows = tokens.map(({ label, id, bytes, level }, at) =>
    element(
      "tr",
      element("td.id.number", id),
      element("td.symbols", directed(tokenElement(label, hue(firstPlace + at)), level)),
      element("td.bytes", bytes),
    ),
  );
  const head = tableHead(element("th.number", "Id"), element("th", "Token"), element("th", "Bytes"));
  return element("table.result", head, element("tbody", rows));
}

function wordElements({ label, first, last, is_part, states, note }, allTokens) {
  const tokens = allTokens.slice(first, last + 1);
  if (!tokens.length) return [element("p.note", note)];
  const name = directed(tokenElement(label), states[0]?.base ?? tokens[0].level);
  return [
    element("h3", is_part ? "Part of a long word " : "The word ", name),
    element("p.note", note),
    ...(states.length ? [mergeTable(states)] : []),
    tokenTable(tokens, first),
  ];
}
