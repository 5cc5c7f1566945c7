// What is printed in place of the screen: every question, with its passages in full.

const PRINTED = { evidence: 10, leads: 2, stripCells: 40 };

function printedMarks({ verdict, marks }) {
  if (verdict === "found") return marks.filter((mark) => mark.isEvidence).slice(0, PRINTED.evidence);
  return verdict === "absent" ? [] : marks.slice(0, PRINTED.leads);
}

const sectionOf = (standing, citation, excerpt) =>
  element("section", "", element("h3", "", ...standing), element("p", "citation", ...citation), excerpt);

async function printedPassage(mark) {
  const [file, kind] = [fileOf(mark.chunk), kindOf(mark)];
  const excerpt = excerptOf(file, mark, await surroundings(file, mark), kind);
  return sectionOf([badgeOf(mark), standingOf(mark)], citationOf(file, mark), excerpt);
}

async function printedQuestion(question) {
  const marks = printedMarks(question);
  const more = question.marks.filter((mark) => mark.isEvidence).length - marks.length;
  return element(
    "article",
    "",
    element(
      "header",
      "",
      ...answerOf(question, "h2"),
      files.length === 1 && stripOf(question, files[0], PRINTED.stripCells),
      element("p", "quiet", question.reading),
    ),
    ...(await Promise.all(marks.map(printedPassage))),
    more > 0 && element("p", "quiet", `Not printed: ${count(more, "more passage")} of evidence.`),
  );
}

/** The passage that is open joins its question, unless it is there already. */
function printOpenPassage({ question, chunk, mark }) {
  byId("also-printed")?.remove();
  if (chunk === undefined || printedMarks(question).includes(mark)) return;
  const copy = (id) => [...byId(id).cloneNode(true).childNodes];
  const section = sectionOf(copy("standing"), copy("citation"), ...copy("excerpt"));
  byId("paper").children[question.number]?.append(Object.assign(section, { id: "also-printed" }));
}

/** Done beforehand, as a browser does not wait for text to inflate once it is asked to print. */
async function preparePaper() {
  write("paper", ...(await Promise.all(questions.map(printedQuestion))));
}
