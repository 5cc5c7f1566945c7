// The heat map and the position strip, on canvas. Places are in cells until they are drawn.

const dark = matchMedia("(prefers-color-scheme: dark)");
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const signed = (score) =>
  score === null ? "unread" : `${score < 0 ? "−" : "+"}${Math.abs(score).toFixed(1)}`;
const rampOf = ({ ramps }) => ramps[dark.matches ? "dark" : "light"];
const coloursOf = (summary) => rampOf(summary).map((colour) => `rgb(${colour})`);
const LARGEST_CELL = 112;
const PADDING = 22; // pixels around the map, for the ranks of peaks at its border

/** Fills boxes by score on a canvas that it first fits to its element and clears. */
class Brush {
  constructor(canvas, summary) {
    this.density = devicePixelRatio;
    canvas.width = this.snap(canvas.clientWidth);
    canvas.height = this.snap(canvas.clientHeight);
    this.context = canvas.getContext("2d");
    this.limit = summary.limit;
    this.ramp = rampOf(summary);
    this.colours = coloursOf(summary);
    const style = getComputedStyle(canvas);
    const tile = new OffscreenCanvas(6, 6).getContext("2d");
    tile.fillStyle = style.getPropertyValue("--hatch");
    for (let i = 0; i < 6; i++) tile.fillRect(i, 5 - i, 1, 1);
    this.hatch = this.context.createPattern(tile.canvas, "repeat");
    this.context.font = `500 ${this.snap(12)}px ${style.fontFamily}`;
    this.context.textAlign = "center";
    this.context.textBaseline = "middle";
  }

  /** Boxes are [score, x, y, width, height]. Where several share a pixel, the best one shows. */
  fill(boxes) {
    const layers = Array.from({ length: this.ramp.length + 1 }, () => []);
    for (const box of boxes) layers[this.level(box[0]) + 1].push(box);
    layers.forEach((layer, index) => {
      this.context.fillStyle = this.colours[index - 1] ?? this.hatch;
      for (const box of layer) this.rectangle(box[1], box[2], box[3], box[4]);
    });
    for (const box of boxes) if (box[3] >= 36 && box[4] >= 20) this.label(...box);
  }

  level(score) {
    if (score === null) return -1;
    return Math.round(clamp((score / this.limit + 1) / 2, 0, 1) * (this.ramp.length - 1));
  }

  snap(length) {
    return Math.round(length * this.density);
  }

  rectangle(x, y, width, height) {
    const left = this.snap(x);
    const top = this.snap(y);
    this.context.fillRect(left, top, this.snap(x + width) - left || 1, this.snap(y + height) - top || 1);
  }

  label(score, x, y, width, height) {
    if (score === null) return;
    const [red, green, blue] = this.ramp[this.level(score)];
    this.context.fillStyle = 0.21 * red + 0.72 * green + 0.07 * blue > 118 ? "#000" : "#fff";
    this.context.fillText(signed(score), this.snap(x + width / 2), this.snap(y + height / 2));
  }
}

/** One map in a view that zooms and pans. `choose` is called with the chunk that was clicked. */
class HeatMap {
  constructor(summary, choose) {
    this.summary = summary;
    this.frame = byId("map");
    let press = null;
    this.frame.onpointerdown = (event) => {
      press = { x: event.clientX, y: event.clientY, centre: this.centre, dragged: false };
      this.frame.setPointerCapture(event.pointerId);
    };
    this.frame.onpointermove = (event) => {
      if (!press || this.zoom === 1) return;
      const moved = [event.clientX - press.x, event.clientY - press.y];
      press.dragged ||= Math.hypot(...moved) > 4;
      if (press.dragged) this.look(press.centre.map((at, axis) => at - moved[axis] / this.scale));
    };
    this.frame.onpointerup = (event) => {
      const { left, top } = this.frame.getBoundingClientRect();
      if (press && !press.dragged) choose(this.nearest(event.clientX - left, event.clientY - top));
      press = null;
    };
    this.frame.onpointercancel = () => (press = null);
  }

  open(map) {
    Object.assign(this, { map, zoom: 1, chunk: 0 });
    this.look([0, 0]);
  }

  get size() {
    return [this.frame.clientWidth, this.frame.clientHeight];
  }

  /** Draw the map around a place, as far as its borders allow. */
  look(centre = this.centre) {
    const { map } = this;
    const sheet = [map.width, map.height];
    const room = this.size.map((length) => length - 2 * PADDING);
    this.scale = Math.min(this.zoom * Math.min(room[0] / sheet[0], room[1] / sheet[1]), LARGEST_CELL);
    const reach = room.map((length, axis) => Math.min(length / this.scale, sheet[axis]) / 2);
    this.centre = centre.map((at, axis) => clamp(at, reach[axis], sheet[axis] - reach[axis]));
    this.origin = this.size.map((length, axis) => length / 2 - this.centre[axis] * this.scale);

    const [width, height] = this.size;
    const line = this.scale < 7 ? 0 : this.scale < 40 ? 1 : 3;
    const boxes = [];
    const add = (score, x, y, across, down) => {
      const [left, top] = this.onScreen(x, y);
      const [wide, tall] = [across * this.scale, down * this.scale];
      if (left < width && top < height && left + wide > 0 && top + tall > 0)
        boxes.push([score, left + line / 2, top + line / 2, wide - line, tall - line]);
    };
    map.scores.forEach((score, chunk) => add(score, map.x[chunk], map.y[chunk], 1, 1));
    map.spans.forEach((span, index) => add(map.spanScores[span], ...map.edges[index]));
    new Brush(byId("heat"), this.summary).fill(boxes);
    this.frame.classList.toggle("zoomed", this.zoom > 1);
    byId("zoom-out").ariaDisabled = this.zoom === 1;
    byId("zoom-in").ariaDisabled = this.scale === LARGEST_CELL;
    this.mark();
  }

  onScreen(x, y) {
    return [this.origin[0] + x * this.scale, this.origin[1] + y * this.scale];
  }

  middleOf(chunk) {
    return [this.map.x[chunk] + 0.5, this.map.y[chunk] + 0.5];
  }

  magnify(factor) {
    if (factor > 1 && this.scale === LARGEST_CELL) return;
    this.zoom = Math.max(this.zoom * factor, 1);
    this.look(this.middleOf(this.chunk));
  }

  /** Put the cursor on a chunk, and bring it into view. */
  point(chunk) {
    this.chunk = chunk;
    const place = this.onScreen(...this.middleOf(chunk));
    if (place.every((at, axis) => at > 0 && at < this.size[axis])) this.mark();
    else this.look(this.middleOf(chunk));
  }

  mark() {
    const at = (made, chunk, shift = 0) => {
      const [left, top] = this.onScreen(...this.middleOf(chunk));
      Object.assign(made.style, { left: `${left + shift}px`, top: `${top + shift}px` });
      return made;
    };
    const cursor = at(element("span", "cursor"), this.chunk);
    cursor.style.width = cursor.style.height = `${Math.max(this.scale - 2, 8)}px`;
    // A rank sits at the corner of a cell that shows its score, on a smaller cell, and beside a tiny one.
    const corner = (this.scale > 70 ? 17 : 5) - this.scale / 2;
    const shift = this.scale >= 36 ? corner : this.scale > 12 ? 0 : -11;
    const ranks = this.map.peaks.map(({ chunk }, i) => at(element("span", "rank", i + 1), chunk, shift));
    byId("marks").replaceChildren(cursor, ...ranks.reverse());
  }

  /** The chunk of least cost, given its offset from a place. The cursor's if all are infinite. */
  cheapest([x, y], cost) {
    let [best, least] = [this.chunk, Infinity];
    this.map.x.forEach((column, chunk) => {
      const price = cost(column + 0.5 - x, this.map.y[chunk] + 0.5 - y);
      if (price < least) [best, least] = [chunk, price];
    });
    return best;
  }

  nearest(...point) {
    return this.cheapest(point.map((at, axis) => (at - this.origin[axis]) / this.scale), Math.hypot);
  }

  /** The next chunk in a direction, across empty cells and gutters, in line if there is one. */
  neighbour(right, down) {
    return this.cheapest(this.middleOf(this.chunk), (x, y) => {
      const [ahead, aside] = [x * right + y * down, Math.abs(x * down + y * right)];
      return ahead > 0 ? ahead + aside * (this.map.width + this.map.height) : Infinity;
    });
  }
}

/** One file's scores in reading order, each pixel showing the best of its chunks. */
function drawStrip(scores, summary) {
  const canvas = byId("strip-heat");
  const best = Array(Math.min(scores.length, canvas.clientWidth)).fill(null);
  scores.forEach((score, chunk) => {
    const at = Math.floor((chunk * best.length) / scores.length);
    if (score !== null) best[at] = Math.max(score, best[at] ?? score);
  });
  const [width, height] = [canvas.clientWidth / best.length, canvas.clientHeight];
  const boxes = best.map((score, at) => [score, at * width, 0, width, height]);
  new Brush(canvas, summary).fill(boxes);
}
