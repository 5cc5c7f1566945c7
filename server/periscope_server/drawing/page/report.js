// What the page says, and what its keys and buttons do.

const write = (id, ...content) => byId(id).replaceChildren(...content);
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

function placeOf({ start_line, end_line, page, location }) {
  const lines = start_line === end_line ? `line ${start_line}` : `lines ${start_line}–${end_line}`;
  return [page && `page ${page}`, location, lines].filter(Boolean).join(" · ");
}

function button(onclick, ...content) {
  return Object.assign(element("button", "", ...content), { onclick });
}

function makeCurrent(id, index) {
  byId(id).querySelectorAll("button").forEach((made, i) => (made.ariaCurrent = i === index));
}

/** A chunk's text, with the part that is a peak marked. Offsets count code points. */
function marked(passage, peak) {
  if (!peak) return [passage.text];
  const letters = Array.from(passage.text);
  const [start, end] = [peak.start_char, peak.end_char].map((at) => Math.max(at - passage.start_char, 0));
  const part = (from, to) => letters.slice(from, to).join("");
  return [part(0, start), element("mark", "", part(start, end)), part(end)];
}

class Report {
  constructor(summary) {
    this.summary = summary;
    this.heat = new HeatMap(summary, (chunk) => this.select(chunk));
    let first = 0;
    this.files = summary.files.map(([path, chunks]) => ({ path, chunks, first: (first += chunks) - chunks }));

    const ask = ({ question }, number) => button(() => this.ask(number), question);
    write("questions", ...summary.questions.map(ask));
    byId("questions").hidden = summary.questions.length === 1;
    write("low", `−${summary.limit}`);
    write("high", `+${summary.limit}`);
  }

  listen() {
    const { heat } = this;
    const keys = {
      ArrowLeft: () => this.select(heat.neighbour(-1, 0)),
      ArrowRight: () => this.select(heat.neighbour(1, 0)),
      ArrowUp: () => this.select(heat.neighbour(0, -1)),
      ArrowDown: () => this.select(heat.neighbour(0, 1)),
      "[": () => this.select(heat.chunk - 1),
      "]": () => this.select(heat.chunk + 1),
      Home: () => this.select(0),
      End: () => this.select(Infinity),
      n: () => this.visitPeak(this.peak + 1),
      p: () => this.visitPeak(this.peak - 1),
      "+": () => heat.magnify(2),
      "=": () => heat.magnify(2),
      "-": () => heat.magnify(1 / 2),
    };
    byId("map").onkeydown = (event) => {
      const shortcut = event.metaKey || event.ctrlKey !== event.altKey; // both at once are AltGr
      if (shortcut || !keys[event.key]) return;
      event.preventDefault();
      keys[event.key]();
    };
    byId("zoom-in").onclick = keys["+"];
    byId("zoom-out").onclick = keys["-"];
    byId("strip").onclick = ({ clientX }) => {
      const { left, width } = byId("strip").getBoundingClientRect();
      const { first, chunks } = this.file;
      this.select(first + clamp(Math.floor(((clientX - left) / width) * chunks), 0, chunks - 1));
    };
    dark.onchange = window.onresize = () => {
      heat.look();
      this.drawFile();
    };
    byId("map").focus({ preventScroll: true, focusVisible: false });
  }

  async ask(number) {
    this.asked = number;
    const map = await unpack(`map-${number}`);
    if (this.asked !== number) return;
    Object.assign(this, { map, file: null, peak: 0 });
    const { question, verdict, missing, note } = this.summary.questions[number];
    const unread = map.scores.filter((score) => score === null).length;
    const facts = [
      `${count(map.scores.length, "chunk")} in ${count(this.files.length, "file")}`,
      unread ? `${unread.toLocaleString("en")} unread` : "all read",
      this.summary.model,
    ];
    document.title = `${question} · Evidence map`;
    makeCurrent("questions", number);
    write("question", question);
    write("facts", facts.filter(Boolean).join(" · "));
    Object.assign(byId("verdict"), { textContent: verdict, className: verdict, hidden: false });
    const nowhere = missing.length ? `Nowhere in the text: ${missing.join(", ")}.` : "";
    write("note", [nowhere, note, this.summary.note].filter(Boolean).join(" "));
    this.explain();
    write("peaks", ...map.peaks.map((peak, rank) => this.peakItem(peak, rank)));
    byId("main").hidden = false;
    this.heat.open(map);
    this.select(map.peaks[0]?.chunk ?? 0);
  }

  explain() {
    const { probed, spans, peaks } = this.map;
    const edges = probed
      ? "Bars beside and below a grid are the scores of its local spans (rows) and strided spans (columns)."
      : "No spans were probed: bars beside and below a grid show the best chunk of each row and column.";
    write("edges", spans.length ? edges : "");
    write("local-name", probed ? "Local span" : "Best in row");
    write("strided-name", probed ? "Strided span" : "Best in column");
    const ranked = "Peaks are ranked on a scale of their own, not by their cells' colours.";
    write("peaks-note", peaks.length ? ranked : "This map has no peaks.");
  }

  peakItem(peak, rank) {
    const name = element("span", "where", peak.path.split(/[/\\]/).pop());
    const place = element("span", "quiet", placeOf({ ...peak, location: "" }));
    const item = button(() => this.visitPeak(rank), element("span", "rank", rank + 1), name, place);
    item.title = peak.path;
    return element("li", "", item);
  }

  visitPeak(rank) {
    const { peaks } = this.map;
    if (!peaks.length) return;
    rank = (rank + peaks.length) % peaks.length;
    this.select(peaks[rank].chunk, rank);
  }

  async select(chunk, rank) {
    const { map } = this;
    chunk = clamp(chunk, 0, map.scores.length - 1);
    rank ??= map.peaks.findIndex((peak) => peak.chunk === chunk);
    if (rank >= 0) this.peak = rank;
    this.heat.point(chunk);
    const file = this.files.findLast(({ first }) => first <= chunk);
    if (file !== this.file) this.drawFile((this.file = file));

    const passage = await passageOf(chunk, this.summary.block);
    if (map !== this.map || chunk !== this.heat.chunk) return;
    const share = `${((100 * (chunk - file.first + 0.5)) / file.chunks).toFixed(1)}%`;
    makeCurrent("peaks", rank);
    write("chunk", `Chunk ${chunk.toLocaleString("en")}`);
    Object.assign(byId("chunk-rank"), { textContent: `peak ${rank + 1}`, hidden: rank < 0 });
    write("path", passage.path);
    write("place", placeOf(passage));
    byId("needle").style.left = share;
    write("position", file.chunks === 1 ? "The whole file" : `${share} through the file`);
    write("score", signed(map.scores[chunk]));
    write("local", signed(map.spanScores[map.local[chunk]]));
    write("strided", signed(map.spanScores[map.strided[chunk]]));
    write("text", ...marked(passage, map.peaks[rank]));
    byId("text").scrollTop = (byId("text").querySelector("mark")?.offsetTop ?? 0) - 48;
  }

  drawFile({ first, chunks } = this.file) {
    drawStrip(this.map.scores.slice(first, first + chunks), this.summary);
    byId("ramp").style.background = `linear-gradient(to right, ${coloursOf(this.summary)})`;
  }
}

unpack("summary").then(async (summary) => {
  write("note", summary.note);
  byId("skipped").hidden = !summary.skipped.length;
  write("skipped-count", `${count(summary.skipped.length, "path")} skipped`);
  for (const { path, reason } of summary.skipped)
    byId("skipped-list").append(element("li", "", `${path}: ${reason}`));
  if (!summary.questions.length) return write("question", "There is no map to show.");
  const report = new Report(summary);
  await report.ask(0);
  report.listen();
});
