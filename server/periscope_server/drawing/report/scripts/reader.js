// The open passage: what it is, where it is, its text, and the ways on from it.

const STRIP_CELL = 18; // pixels: room for a passage's number

/** A question's verdict and note, under the question. */
function answerOf(question, tag) {
  return [
    foreign(tag, "question", question.text),
    element("p", "ruling", verdictOf(question), element("span", "note", question.note)),
  ];
}

const verdictOf = ({ verdict, headline }) => element("span", `verdict ${verdict}`, headline);

class Reader {
  constructor() {
    byId("copy").onclick = () => this.copy();
  }

  async show(place) {
    this.place = place;
    const { question, file, chunk, mark } = place;
    const isOpen = chunk !== undefined;
    if (mark || question !== this.question) this.rank = mark?.rank ?? -1;
    this.question = question;
    this.aimSteps();

    const passage = isOpen && (mark ?? (await stored("chunk", chunk)));
    const around = passage && (await surroundings(file, passage));
    if (place !== this.place) return;
    const kind = mark ? kindOf(mark) : "plain";
    byId("reader").className = `card ${kind}`;
    byId("closed").hidden = isOpen;
    byId("opened").hidden = !isOpen;
    if (!isOpen) return write("standing", "Nothing to quote");

    const cited = passage ?? startOf(chunk);
    if (mark) write("standing", badgeOf(mark), standingOf(mark));
    else write("standing", `Other text: ${relatedness(question.levels[chunk])}`);
    write("citation", ...citationOf(file, cited));
    write("excerpt", excerptOf(file, cited, around, kind));
    write("copy", "Copy citation");
    byId("copy-by-hand").hidden = true;
    const quote = around && (file.form === "prose" ? `“${around.text}”` : around.text);
    this.citation = present([quote, `— ${citationParts(file, cited).join(", ")}`]).join("\n");
    this.drawStrip();
  }

  /** From other text, the way back is to the passage that was left. */
  aimSteps() {
    const { question, chunk, file, mark } = this.place;
    const toMark = (rank) => question.marks[rank] && address(question, question.marks[rank].chunk);
    aim("previous-mark", toMark(mark ? this.rank - 1 : this.rank));
    aim("next-mark", toMark(this.rank + 1));
    aim("nearest", toMark(0));
    aim("previous-chunk", chunk > file.first && address(question, chunk - 1));
    aim("next-chunk", chunk + 1 < file.end && address(question, chunk + 1));
  }

  drawStrip() {
    const { question, file, chunk } = this.place;
    const strip = stripOf(question, file, Math.floor(byId("position").clientWidth / STRIP_CELL));
    ring([...strip.children], chunk);
    write("position", file.end - file.first > 1 && strip);
  }

  async copy() {
    if (this.place.chunk === undefined) return;
    try {
      await navigator.clipboard.writeText(this.citation);
      write("copy", "Copied");
    } catch {
      // Browsers keep the clipboard from pages in some frames, and from any sent over plain HTTP.
      Object.assign(byId("copy-by-hand"), { value: this.citation, hidden: false }).select();
    }
  }

  /** Scroll to the passage, unless its start can be seen. */
  reveal() {
    const { top } = byId("reader").getBoundingClientRect();
    if (top < 0 || top > innerHeight / 2) byId("reader").scrollIntoView();
  }
}
