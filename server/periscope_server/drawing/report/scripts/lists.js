// The lists: questions, a question's passages, its files, the table of files by questions, and skipped files.

const FILE_STRIP_CELLS = 16;
const isNamed = (file, { value }) =>
  [file.name, ...file.copies].some((name) => name.toLowerCase().includes(value.trim().toLowerCase()));

function questionItem(question) {
  const gist = foreign("span", "gist", question.verdict === "found" ? question.marks[0]?.snippet : question.note);
  return link(address(question), "", verdictOf(question), foreign("span", "asked", question.text), gist);
}

function markItem(question, mark) {
  const name = files.length > 1 ? [element("bdi", "name", fileOf(mark.chunk).name), " · "] : [];
  const item = link(
    address(question, mark.chunk),
    kindOf(mark),
    badgeOf(mark),
    element("span", "where", ...name, element("bdi", "lines", linesOf(mark)), !mark.isEvidence && " · lead"),
    foreign("span", "gist", mark.snippet),
  );
  return element("li", "", item);
}

function namesOf(file) {
  const copies = file.copies.flatMap((name, i) => [i ? ", " : "Same as ", element("bdi", "name", name)]);
  return [element("bdi", "name", file.name), copies.length > 0 && element("span", "gist", ...copies)];
}

function fileItem(question, file) {
  const chunk = bestOf(question, file.first, file.end);
  const mark = question.markAt.get(chunk);
  const standing = element("span", "quiet", mark ? kindOf(mark) : relatedness(question.levels[chunk]));
  const name = link(address(question, chunk), "file", element("span", "", ...namesOf(file)), standing);
  return element("li", "", name, stripOf(question, file, FILE_STRIP_CELLS));
}

function tableRow(file) {
  const cells = questions.map((question) => {
    const chunk = bestOf(question, file.first, file.end);
    const mark = question.markAt.get(chunk);
    const quote = element("span", "gist", !mark.isEvidence && "Nearest: ", element("bdi", "", mark.snippet));
    const shown = mark.verdict === "absent" ? [] : [element("span", "lines", linesOf(mark)), quote];
    return element("td", "", link(address(question, chunk), kindOf(mark), verdictOf(mark), ...shown));
  });
  return element("tr", "", Object.assign(element("th", "", ...namesOf(file)), { scope: "row" }), ...cells);
}

/** A list of files that a search box narrows. Returns the function that gives it its files. */
function filtered(list, filterId) {
  let all;
  const show = (given = all) => list.show((all = given).filter((file) => isNamed(file, byId(filterId))));
  byId(filterId).oninput = () => show();
  byId(filterId).hidden = files.length <= list.first;
  return show;
}

class Lists {
  marks = new GrowingList("marks", "more-marks", 5, (mark) => markItem(this.question, mark));
  files = new GrowingList("files", "more-files", 6, (file) => fileItem(this.question, file));
  showFiles = filtered(this.files, "file-filter");
  rows = new GrowingList("rows", "more-rows", 12, tableRow);
  skipped = new GrowingList("skipped-list", "more-skipped", 20, ({ path, reason }) =>
    element("li", "", element("bdi", "name", path), `: ${reason}`),
  );

  constructor() {
    write("questions", ...questions.map(questionItem));
    byId("questions").hidden = questions.length === 1 || report.byFile;
    byId("passages").hidden = report.byFile;
    byId("ranking").hidden = files.length === 1;
    if (report.byFile) this.drawTable();
    this.skipped.show(report.skipped);
    write("skipped-count", `Skipped: ${count(report.skipped.length, "item")}`);
    Object.assign(byId("skipped"), { hidden: !report.skipped.length, open: report.skipped[0]?.unreadable });
  }

  drawTable() {
    const head = (question) =>
      element("th", "", link(address(question), "", foreign("span", "asked", question.text), verdictOf(question)));
    write("columns", element("tr", "", element("th", "", "File"), ...questions.map(head)));
    filtered(this.rows, "table-filter")(files);
    byId("overview").hidden = false;
  }

  show({ question, chunk, mark }) {
    if (question !== this.question) {
      this.question = question;
      write("marks-title", question.verdict === "found" ? "Passages, best first" : "Leads, not answers");
      this.marks.show(question.marks);
      this.showFiles(rankedFiles(question));
    }
    if (mark && !report.byFile) this.marks.grow(mark.rank + 1);
    for (const item of document.querySelectorAll("#marks a, #rows a, #files .file"))
      item.ariaCurrent = chunk !== undefined && item.hash === address(question, chunk);
    for (const item of byId("questions").children) item.ariaCurrent = item.hash === address(question);
    // On a phone the questions are a row that scrolls sideways.
    const { offsetLeft, offsetWidth } = byId("questions").children[question.number];
    byId("questions").scrollLeft = offsetLeft - (innerWidth - offsetWidth) / 2;
  }

  /** Paper has no buttons to press for more. */
  unfold() {
    if (report.byFile) this.rows.grow(Infinity);
    this.skipped.grow(report.skipped.filter((item) => item.unreadable).length);
  }
}
