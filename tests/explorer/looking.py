"""What a person sees in the browser."""

from uuid import uuid4

PHONE = {"width": 320, "height": 640}
LARGE_PHONE = {"width": 390, "height": 720}
LAPTOP = {"width": 1280, "height": 800}
MONITOR = {"width": 1920, "height": 1080}

# Whether a node's first line is in the window, with nothing clipping or covering it.
IS_SEEN = """node => {
  const { left, right, top, bottom } = node.getBoundingClientRect();
  const heights = [top + 2, Math.min(bottom, top + 40) - 2];
  return heights.every(y => node.contains(document.elementFromPoint((left + right) / 2, y)));
}"""

# WCAG's ratio, of the text's colour to all the backgrounds behind it painted in turn.
CONTRAST = """nodes => {
  const paint = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const luminanceAfter = (colour, opacity = 1) => {
    Object.assign(paint, { fillStyle: colour, globalAlpha: opacity }).fillRect(0, 0, 1, 1);
    const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map(v => ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const styles = node => (node ? [...styles(node.parentElement), getComputedStyle(node)] : []);
  return nodes.map(styles).map(layers => {
    const behind = layers.map(style => luminanceAfter(style.backgroundColor)).at(-1);
    const text = luminanceAfter(layers.at(-1).color, layers.reduce((all, style) => all * style.opacity, 1));
    return Math.max(text / behind, behind / text);
  });
}"""


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


def box(page, selector):
    return page.locator(selector).bounding_box()


def seen(page, selector):
    return page.locator(selector).evaluate_all(f"nodes => nodes.map({IS_SEEN})")


def contrast(page, selector):
    return min(page.locator(selector).evaluate_all(CONTRAST))


def from_the_left(page, selector):
    """The nodes' numbers in the document, in the order in which they stand on their one line."""
    lefts = page.locator(selector).evaluate_all("nodes => nodes.map(n => n.getBoundingClientRect().left)")
    return sorted(range(len(lefts)), key=lefts.__getitem__)


def visit(page, server_url, view="simulator"):
    page.goto(f"{server_url}?{uuid4()}#{view}")  # a new address, or the last test's page would stay


def open_html(page, html):
    page.goto("about:blank")
    page.set_content(html)


def open_file(page, path):
    page.context.set_offline(True)
    page.goto(path.as_uri())
