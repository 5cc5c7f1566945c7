// Maps and strips. Each cell is a link to the one chunk whose colour or number it shows.

const MOST_ROWS = 12;
const ZOOM_STEP = 4;

/** So many runs of chunks, as even as they can be; or one for each chunk, if that is fewer. */
function runs(first, end, most) {
  const number = Math.min(end - first, most);
  const edge = (n) => first + Math.floor((n * (end - first)) / number);
  return range(0, number).map((n) => [edge(n), edge(n + 1)]);
}

/** A run cut so that no two passages share a cell. */
function apart(question, [first, end]) {
  const edges = [first, ...range(first, end).filter((chunk) => question.markAt.has(chunk)).slice(1), end];
  return edges.slice(1).map((edge, i) => [edges[i], edge]);
}

function cellOf(question, [first, end]) {
  const chunk = bestOf(question, first, end);
  const [mark, level] = [question.markAt.get(chunk), question.levels[chunk]];
  const cell = link(address(question, chunk), "cell");
  if (mark) cell.append(badgeOf(mark));
  if (level !== UNREAD) cell.style.setProperty("--heat", level / (report.levelCount - 1));
  cell.classList.toggle("unread", !mark && question.levels.slice(first, end).includes(UNREAD));
  cell.title = cell.ariaLabel = `${linesOf(mark ?? startOf(chunk))}: ${mark ? standingOf(mark) : relatedness(level)}`;
  cell.tabIndex = -1;
  return Object.assign(cell, { first, end });
}

/** Ring the cell that holds a chunk, and return it. */
function ring(cells, chunk) {
  for (const cell of cells) cell.ariaCurrent = cell.first <= chunk && chunk < cell.end;
  return cells.find((cell) => cell.ariaCurrent === "true");
}

/** A file from its start to its end, in one row. The keyboard has the map instead. */
function stripOf(question, file, cells) {
  const strip = element("div", "strip", ...runs(file.first, file.end, cells).map((run) => cellOf(question, run)));
  strip.ariaHidden = true;
  return strip;
}

/** The open file in rows of cells, in reading order. */
class FileMap {
  frame = byId("map");
  cells = [];

  show(place) {
    const { question, file, chunk } = place;
    const isNew = file !== this.place?.file || question !== this.place.question;
    this.place = place;
    if (isNew) this.zoom = 0;
    if (isNew || chunk < this.first || chunk >= this.end) this.draw();
    else this.point();
  }

  magnify(steps) {
    if (steps > 0 ? !this.isPooled : !this.zoom) return;
    this.zoom += steps;
    this.draw();
  }

  draw() {
    const { question, file, chunk = file.first } = this.place;
    const hadFocus = this.frame.contains(document.activeElement);
    this.columns = Number(getComputedStyle(this.frame).getPropertyValue("--columns"));
    const [room, all] = [this.columns * MOST_ROWS, file.end - file.first];
    const length = Math.min(Math.max(Math.ceil(all / ZOOM_STEP ** this.zoom), room), all);
    this.first = Math.min(Math.max(chunk - (length >> 1), file.first), file.end - length);
    this.end = this.first + length;
    this.isPooled = length > room;
    const own = runs(this.first, this.end, room).flatMap((run) => apart(question, run));
    this.cells = own.map((run) => cellOf(question, run));
    const labelled = (cell, i) => (i % this.columns ? [cell] : [FileMap.label(cell.first), cell]);
    this.frame.replaceChildren(...this.cells.flatMap(labelled));

    const part = length < all ? `, lines ${report.lines[this.first]} to ${report.lines[this.end - 1]}` : "";
    const pooling = this.isPooled ? " Each square opens the best of its stretch." : "";
    write("map-caption", element("bdi", "name", file.name), `${part}, in reading order.${pooling}`);
    byId("zoom-in").ariaDisabled = !this.isPooled;
    byId("zoom-out").ariaDisabled = !this.zoom;
    byId("zoom-in").hidden = byId("zoom-out").hidden = all <= room;
    this.point(hadFocus);
  }

  static label(chunk) {
    const page = report.pages[chunk];
    return element("span", "axis", page ? `page ${page}` : `line ${report.lines[chunk]}`);
  }

  /** The open passage's cell is the map's one tab stop. */
  point(hasFocus = this.frame.contains(document.activeElement)) {
    this.current = ring(this.cells, this.place.chunk) ?? this.cells[0];
    for (const cell of this.cells) cell.tabIndex = cell === this.current ? 0 : -1;
    if (hasFocus) this.current.focus({ preventScroll: true });
  }

  /** The address of the cell so far to the right of the current one, and so far below. */
  beside(right, down) {
    return this.cells[this.cells.indexOf(this.current) + right + down * this.columns]?.hash;
  }
}
