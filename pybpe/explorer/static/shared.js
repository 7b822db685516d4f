// What both views use. The page's scripts are joined into one module, this one first.

const HUES = 8;
const data = JSON.parse(document.getElementById("data").textContent);

const byId = (id) => document.getElementById(id);
const hue = (index) => `hue-${index % HUES}`;
const figure = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

/** An element, as in element("td.number", "9"). Strings become text nodes, never markup. */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  node.append(...children);
  return node;
}

function tokenElement(label, classes = "", tag = "span") {
  const parts = label.split(/( )/).map((part) => (part === " " ? element("span.space", " ") : part));
  return element(`${tag}.token.${classes}`, ...parts);
}

const operator = (sign) => element("span.operator", ` ${sign} `);
const spaced = (nodes) => nodes.flatMap((node) => [" ", node]).slice(1);
const tableHead = (...cells) => element("thead", element("tr", ...cells));

function tell(line, text, isError = false) {
  line.textContent = text;
  line.classList.toggle("error", isError);
}

/** A function that asks the server. It gives null if that failed, or if a later question overtook it. */
function asker(path, messageLine) {
  let latest = 0;
  return async (question) => {
    const turn = ++latest;
    const answer = await fetch(path, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(question),
    })
      .then((response) => response.json())
      .catch(() => ({ error: "the server does not answer; is pybpe explore still running?" }));
    if (turn !== latest) return null;
    const message = answer.error ?? "";
    tell(messageLine, message.charAt(0).toUpperCase() + message.slice(1), Boolean(message));
    return message ? null : answer;
  };
}
