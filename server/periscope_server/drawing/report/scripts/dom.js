// Making and filling elements. Strings only ever become text nodes.

const byId = (id) => document.getElementById(id);
const present = (children) => children.filter(Boolean);
const write = (id, ...children) => byId(id).replaceChildren(...present(children));
const numeral = (n) => n.toLocaleString("en");
const count = (n, noun) => `${numeral(n)} ${noun}${n === 1 ? "" : "s"}`;
const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...present(children));
  return made;
}

/** An element whose words are not ours, and so may run from right to left. */
const foreign = (tag, className, ...children) =>
  Object.assign(element(tag, className, ...children), { dir: "auto" });

const link = (href, className, ...children) =>
  Object.assign(element("a", className, ...children), { href });

/** Point a link somewhere, or switch it off. */
function aim(id, href) {
  if (href) byId(id).href = href;
  else byId(id).removeAttribute("href");
}

/** A list that starts short, and that a button makes longer. */
class GrowingList {
  static STEP = 100;

  constructor(id, buttonId, first, draw) {
    Object.assign(this, { list: byId(id), button: byId(buttonId), first, draw });
    this.button.onclick = () => {
      const before = this.list.children.length;
      this.grow(before + GrowingList.STEP);
      this.list.children[before].querySelector("a")?.focus({ preventScroll: true });
    };
  }

  show(items) {
    this.items = items;
    this.list.replaceChildren();
    this.grow(this.first);
  }

  grow(length) {
    for (const item of this.items.slice(this.list.children.length, length)) this.list.append(this.draw(item));
    const rest = this.items.length - this.list.children.length;
    const next = Math.min(rest, GrowingList.STEP);
    this.button.textContent = `Show ${next} more${rest > next ? ` of ${numeral(rest)}` : ""}`;
    this.button.hidden = !rest;
  }
}
